"""What the parser's network is trained to predict, and the loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from finflag.amr.entities import find_entities
from finflag.amr.graph import SentenceGraph
from finflag.amr.network import ParserNetwork, edge_log_probabilities, pad
from finflag.amr.parser import Parser
from finflag.amr.slots import SLOTS


@dataclass(frozen=True, slots=True)
class Example:
    features: Tensor  # [words, ...]
    shapes: Tensor  # [words]
    tags: Tensor  # [words, slots]
    edges: Tensor  # [edges, 3]: source, target, role
    root: int

    @classmethod
    def of(cls, slots: SentenceGraph, features: Tensor, parser: Parser) -> Example:
        tags = np.zeros((len(slots.words), SLOTS), np.int64)
        for label, anchor, _ in slots.nodes:
            tags[anchor, np.count_nonzero(tags[anchor])] = parser.label_number(label)
        edges = [
            (source, target, parser.roles.index(role))
            for source, role, target in slots.edges
            if role in parser.roles
        ]
        table = torch.tensor(edges, dtype=torch.long).reshape(-1, 3)
        shapes = torch.tensor(parser.shapes(slots.words, find_entities(slots.words)))
        return cls(features, shapes, torch.from_numpy(tags), table, slots.root)


def parse_loss(network: ParserNetwork, batch: Sequence[Example]) -> Tensor:
    """The summed negative log-likelihood of tags, edges, roles and roots."""
    lengths = torch.tensor([len(example.tags) for example in batch])
    features, shapes = (
        pad([example.features for example in batch]),
        pad([example.shapes for example in batch]),
    )
    tagging, state = network.read(features, shapes, lengths)
    tags = pad([example.tags for example in batch])

    real = torch.arange(tags.shape[1]) < lengths[:, None]
    words, wanted, loss = tagging[real], tags[real], torch.zeros(())
    for slot in range(SLOTS):
        scores = network.tag(words, wanted[:, :slot])
        loss = loss + functional.cross_entropy(scores, wanted[:, slot], reduction="sum", label_smoothing=0.02)
        filled = wanted[:, slot] > 0
        words, wanted = words[filled], wanted[filled]

    anchors = pad([example.tags.nonzero()[:, 0] for example in batch])
    labels = pad([example.tags[example.tags > 0] for example in batch])
    nodes = network.nodes(state, tags, anchors, labels)
    scores, roots = network.link(nodes, anchors)
    edges = torch.cat([functional.pad(example.edges, (1, 0), value=row) for row, example in enumerate(batch)])
    sentence, source, target, role = edges.unbind(1)
    unlinked = ((labels > 0)[:, :, None] & (labels > 0)[:, None, :]).triu(1)
    unlinked[sentence, source, target] = unlinked[sentence, target, source] = False
    present, absent = edge_log_probabilities(scores)
    loss = loss - present[sentence, source, target].sum() - (absent * unlinked).sum()
    loss = loss + functional.cross_entropy(
        network.name_roles(nodes, anchors, edges[:, :3]), role, reduction="sum"
    )
    root = torch.tensor([example.root for example in batch])
    roots = roots.masked_fill(labels == 0, -torch.inf)
    return loss + functional.cross_entropy(roots, root, ignore_index=-1, reduction="sum")
