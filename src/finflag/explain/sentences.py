"""An attribution laid back onto a document's sentences and their AMR graphs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from finflag.amr.graph import SentenceGraph
from finflag.documents.document import Document, Role, Section
from finflag.explain.attribution import Attribution
from finflag.graphs.analysis import Analysis
from finflag.graphs.document_graph import DocumentGraph

_PARTS_SHOWN = 4


@dataclass(frozen=True, kw_only=True)
class ScoredSentence:
    text: str
    speaker: str | None
    role: Role
    section: Section
    score: float
    graph: SentenceGraph
    node_scores: list[float]
    edge_scores: list[float]

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("text", "speaker", "role", "section", "score")}

    def _strongest(self, scores: list[float]) -> list[int]:
        """Those that push the way that the sentence does."""
        pushes = np.sign(self.score) * np.array(scores)
        return [
            each for each in np.argsort(-pushes, kind="stable")[:_PARTS_SHOWN].tolist() if pushes[each] > 0
        ]

    def parts(self) -> dict[str, list[dict[str, Any]]]:
        """The concepts and relations that mattered most."""
        nodes, edges = self.graph.nodes, self.graph.edges
        concepts = [
            {
                "concept": nodes[each].label,
                "word": self.graph.words[nodes[each].anchor or 0],
                "score": self.node_scores[each],
            }
            for each in self._strongest(self.node_scores)
        ]
        relations = [
            {
                "source": nodes[edges[each].source].label,
                "role": edges[each].role,
                "target": nodes[edges[each].target].label,
                "score": self.edge_scores[each],
            }
            for each in self._strongest(self.edge_scores)
        ]
        return {"concepts": concepts, "relations": relations}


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
