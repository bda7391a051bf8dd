"""An attribution laid back onto a document's sentences and their AMR graphs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from finflag.amr.graph import SentenceGraph
from finflag.documents.document import Document, Role, Section
from finflag.explain.attribution import Attribution
from finflag.graphs.analysis import Analysis
from finflag.graphs.document_graph import DocumentGraph

_PARTS_SHOWN = 4
_NEGLIGIBLE = 0.1  # of the sentence's strongest concept


@dataclass(frozen=True, kw_only=True)
class ScoredSentence:
    text: str
    speaker: str | None
    role: Role
    section: Section
    score: float
    graph: SentenceGraph = field(repr=False)
    node_scores: list[float] = field(repr=False)
    edge_scores: list[float] = field(repr=False)

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("text", "speaker", "role", "section", "score")}

    def parts(self) -> dict[str, list[dict[str, Any]]]:
        """The concepts and relations that push hardest the way that the sentence does.

        Concepts on one word count as one. A relation scores its own push, and that of its weaker end.
        """
        nodes, way = self.graph.nodes, np.sign(self.score)
        words = np.bincount(self.graph.anchors, self.node_scores).tolist()
        ends = [words[anchor] for anchor in self.graph.anchors]
        concepts = {
            node.anchor: {"concept": node.label, "word": self.graph.words[node.anchor or 0], "score": score}
            for node, score in zip(nodes[::-1], ends[::-1], strict=True)
        }
        relations = [
            {
                "source": nodes[source].label,
                "role": role,
                "target": nodes[target].label,
                "score": own + min(ends[source], ends[target], key=lambda each: way * each),
            }
            for (source, role, target), own in zip(self.graph.edges, self.edge_scores, strict=True)
            if nodes[source].anchor != nodes[target].anchor or role == "polarity"
        ]
        least = _NEGLIGIBLE * max(map(abs, words))

        def notable(parts: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
            ordered = sorted(parts, key=lambda part: -way * part["score"])
            return [part for part in ordered[:_PARTS_SHOWN] if way * part["score"] > least]

        return {"concepts": notable(concepts.values()), "relations": notable(relations)}

    def named_parts(self) -> tuple[list[str], list[str]]:
        """For people to read: a concept has its word beside it, where that is not plain from its name."""
        parts = self.parts()
        concepts = [
            each["concept"]
            + f" “{each['word']}”" * (each["word"][:3].lower() != each["concept"].strip('"')[:3].lower())
            for each in parts["concepts"]
        ]
        relations = ["{source} :{role} {target}".format(**each) for each in parts["relations"]]
        return list(dict.fromkeys(concepts)), list(dict.fromkeys(relations))


def scored_sentences(
    document: Document, analysis: Analysis, graph: DocumentGraph, attribution: Attribution
) -> list[ScoredSentence]:
    by_ends = sparse.csr_array((attribution.edges, graph.sources, graph.starts))
    sources, targets = analysis.edges.T.astype(int) + 1 + len(graph.voices)
    # A relation's messages run both ways.
    relations = (by_ends + by_ends.T)[sources, targets] if len(sources) else np.zeros(0)
    nodes, edges = (
        np.split(attribution.concepts, analysis.node_starts[1:]),
        np.split(relations, analysis.edge_starts[1:]),
    )
    return [
        ScoredSentence(
            text=sentence.text,
            speaker=sentence.turn.speaker,
            role=sentence.turn.role,
            section=sentence.turn.section,
            score=float(attribution.sentences[number]),
            graph=analysis.sentence_graph(number, sentence.text),
            node_scores=nodes[number].tolist(),
            edge_scores=edges[number].tolist(),
        )
        for number, sentence in enumerate(document.sentences)
    ]


def strongest(sentences: list[ScoredSentence], direction: int, count: int) -> list[int]:
    """The positions of the sentences that push hardest in ``direction``, which is 1 or -1."""
    order = sorted(range(len(sentences)), key=lambda number: -direction * sentences[number].score)
    return [number for number in order[:count] if direction * sentences[number].score > 0]
