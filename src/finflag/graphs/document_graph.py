"""Sentence graphs joined into document graphs, as in section III-B of the paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, get_args

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from finflag.devices import CPU, sent
from finflag.documents.document import Document, Role, Section
from finflag.graphs.analysis import Analysis, Quantised

# Saved models hold a vector for each, in this order.
VOICES = {voice: number for number, voice in enumerate(product(get_args(Role), get_args(Section)))}
PARTS = 3


def part_of(role: Role, section: Section) -> int:
    """Prepared remarks, answers, or analysts' questions. The operator's words belong to none."""
    return PARTS if role == "operator" else 2 if role == "analyst" else int(section == "qa")


VOICE_PARTS = np.array([part_of(*voice) for voice in VOICES])


def voices_of(document: Document) -> np.ndarray:
    """Each sentence's role and section, as one number."""
    return np.array([VOICES[each.turn.role, each.turn.section] for each in document.sentences], np.uint8)


@dataclass(frozen=True)
class PlacedGraph:
    """A document graph's whole numbers, as tensors on a device."""

    documents: int
    voices: Tensor
    starts: Tensor
    sources: Tensor
    vector_rows: Tensor

    @cached_property
    def ends(self) -> Tensor:
        """[2, edges]: each edge's source and target."""
        targets = torch.repeat_interleave(self.starts.diff(), output_size=len(self.sources))
        return torch.stack([self.sources, targets]).long()


@dataclass(frozen=True, kw_only=True)
class DocumentGraph:
    """One document or a batch. Nodes are ordered documents, sentences, concepts, across the whole batch.

    The edges into node ``i`` come from ``sources[starts[i]:starts[i + 1]]``, in order. Every edge is there in
    both directions, once, and every node has a self loop.
    """

    documents: int
    voices: np.ndarray  # [sentences]
    starts: np.ndarray  # [nodes + 1]
    sources: np.ndarray  # [edges]
    vectors: Any  # An array or tensor, [1 + distinct words, width]: first the virtual nodes' zero vector
    vector_rows: np.ndarray  # [nodes]: nodes on the same word share a row of vectors
    placed: PlacedGraph | None = None

    def to(self, device: torch.device) -> DocumentGraph:
        """Ready for a network on the device. One that was placed before is not copied again."""
        numbers = self.voices, self.starts, self.sources, self.vector_rows
        placed = self.placed or PlacedGraph(self.documents, *(sent(each, device) for each in numbers))
        return replace(self, vectors=sent(self.vectors, device), placed=placed)

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1

    @property
    def edges(self) -> int:
        """Directed edges, not counting self loops."""
        return len(self.sources) - self.nodes

    def reach(self, hops: int) -> list[int]:
        """How many leading nodes hold everything within 0, 1, ... ``hops`` edges of the document nodes."""
        counts = [self.documents]
        for _ in range(hops):
            counts.append(int(self.sources[: self.starts[counts[-1]]].max()) + 1)
        return counts


def _vectors(analyses: Sequence[Analysis], device: torch.device) -> np.ndarray | Tensor:
    """They travel to a GPU in 8 bits."""
    parts = [Quantised(each.word_vectors, each.word_scales) for each in analyses]
    parts.insert(0, Quantised(*(np.zeros_like(each[:1]) for each in parts[0])))
    whole = Quantised(*map(np.concatenate, zip(*parts, strict=True)))
    if device.type == "cpu":
        return whole.floats()
    return sent(whole.integers, device) * sent(whole.scales, device)[:, None]


def build_graph(
    analyses: Sequence[Analysis],
    voices: Sequence[np.ndarray],
    *,
    amr_edges: bool = True,
    device: torch.device = CPU,
) -> DocumentGraph:
    """Join each sentence node to its concepts, to the next sentence node, and to its document node."""
    sentence_counts = [len(analysis.roots) for analysis in analyses]
    next_sentence = len(analyses)
    next_concept = next_sentence + sum(sentence_counts)
    next_row = 1
    pairs, rows = [], [np.zeros(next_concept, np.int64)]
    for document, (analysis, count) in enumerate(zip(analyses, sentence_counts, strict=True)):
        sentences = next_sentence + np.arange(count)
        concepts = next_concept + np.arange(len(analysis.node_words))
        pairs += [
            np.stack([np.full(count, document), sentences]),
            np.stack([sentences[:-1], sentences[1:]]),
            np.stack([np.repeat(sentences, np.diff(analysis.node_starts)), concepts]),
            concepts[analysis.edges[: None if amr_edges else 0]].T,
        ]
        rows.append(next_row + np.unique(analysis.node_words, return_inverse=True)[1])
        next_sentence, next_concept = next_sentence + count, next_concept + len(concepts)
        next_row += len(analysis.word_scales)
    one_way = np.hstack(pairs)
    edges = np.hstack([one_way, one_way[::-1], np.tile(np.arange(next_concept), (2, 1))])
    adjacency = sparse.csr_array((np.ones(edges.shape[1], bool), tuple(edges)))  # Parallel edges collapse.
    return DocumentGraph(
        documents=len(analyses),
        voices=np.concatenate(voices).astype(np.int32),
        starts=adjacency.indptr.astype(np.int32),
        sources=adjacency.indices.astype(np.int32),
        vectors=_vectors(analyses, device),
        vector_rows=np.concatenate(rows).astype(np.int32),
    )
