"""Finding the word that each node of a graph stands on.

An alignment is scored by how well each word fits its node, how usual the distance along each edge is, and
how few unconnected nodes share a word. The first two are counted in graphs that came aligned.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from finflag.amr.annealing import anneal
from finflag.amr.graph import Edge, SentenceGraph
from finflag.amr.lexicon import Lexicon, lemma, stem
from finflag.amr.numbers import value_of

_STEPS = np.array([-16, -8, -4, -2, -1, 0, 1, 2, 3, 5, 9, 17])
_WIDTHS = np.diff(_STEPS, prepend=-48, append=49)
_USES_OF_A_LINK = 12
_CROWDING, _TWIN_CROWDING = 3.0, 9.0


def _label(graph: SentenceGraph) -> list[str]:
    """A named thing stands on its name, whatever kind of thing it is."""
    named = {edge.source for edge in graph.edges if edge.role == "name"}
    return ["<named>" if index in named else node.label for index, node in enumerate(graph.nodes)]


def _links(edge: Edge, labels: list[str]) -> tuple[str, str, str]:
    """The edge's role alone, with its source, and with its target."""
    role = re.sub(r"^(op|snt)(?!1$)\d+$", r"\g<1>2", edge.role)
    return role, f"{labels[edge.source]} :{role}", f":{role} {labels[edge.target]}"


@dataclass(frozen=True, kw_only=True)
class AlignmentCounts:
    words: dict[str, float]  # word -> its share of all words
    pairs: dict[str, dict[str, int]]  # label -> word -> count; "" counts the words seen only once
    distances: dict[str, list[int]]  # link -> count for each step of distance

    @classmethod
    def of(cls, graphs: Iterable[SentenceGraph]) -> AlignmentCounts:
        words: Counter[str] = Counter()
        pairs: dict[str, Counter[str]] = defaultdict(Counter)
        distances: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(_WIDTHS), int))
        for graph in graphs:
            lower, labels, anchors = [word.lower() for word in graph.words], _label(graph), graph.anchors
            words.update(lower)
            for label, anchor in zip(labels, anchors, strict=True):
                pairs[label][lower[anchor]] += 1
            for edge in graph.edges:
                step = np.searchsorted(_STEPS, anchors[edge.target] - anchors[edge.source], "right")
                for link in _links(edge, labels):
                    distances[link][step] += 1
        total = words.total()
        return cls(
            words={word: round(count / total, 7) for word, count in words.items() if count > 2},
            pairs={
                label: {word: count for word, count in counts.items() if count > 1}
                | {"": sum(count == 1 for count in counts.values())}
                for label, counts in pairs.items()
                if counts.total() > 2
            },
            distances={link: row.tolist() for link, row in distances.items() if row.sum() >= _USES_OF_A_LINK},
        )


class Aligner:
    def __init__(self, counts: AlignmentCounts, lexicon: Lexicon) -> None:
        self.counts = counts
        self._lexicon = lexicon
        self._fit = lru_cache(1 << 20)(self._fit_of)
        self._forms = lru_cache(1 << 16)(self._forms_of)
        self._distance = lru_cache(1 << 16)(self._distance_of)

    def _forms_of(self, word: str) -> set[str]:
        tables = self._lexicon.concepts, self._lexicon.names
        forms = (
            word,
            lemma(word),
            value_of(word),
            self._lexicon.frame(word),
            *(each.get(word) for each in tables),
        )
        return {stem(form) for form in forms if form} | {word.strip(".,;:!?\"'()")}

    def _likeness(self, label: str, word: str) -> float:
        root, forms = stem(label), self._forms(word)
        if root in forms:
            return 1.0
        if root[:1].isdigit():  # 2500000000 stands on "2.5".
            return 0.3 * (root.replace(".", "").strip("0") == re.sub(r"\D", "", word).strip("0") != "")
        first, *others = root.split("-")
        if first in forms or not forms.isdisjoint(others):
            return 0.3 if first in forms else 0.02
        shared = len(os.path.commonprefix([root, word]))  # noqa: RUF071 (words, not paths)
        if shared >= max(3, min(5, len(root) - 1)) or (len(root) > 3 and root[:-1] in word):
            return 0.1
        return 0.002 * (shared >= 3)

    def _fit_of(self, label: str, word: str) -> float:
        """Up to a constant for each label: the log of P(word | label) / P(word)."""
        seen = self.counts.pairs.get(label, {})
        support = seen.get(word, 0) + 2 * self._likeness(label, word)
        return float(np.log(support / self.counts.words.get(word, 1e-5) + seen.get("", 0) + 0.05))

    def _distance_of(self, links: tuple[str, str, str]) -> np.ndarray:
        role, source, target = (np.array(self.counts.distances.get(link, 0)) for link in links)
        usual = role + 0.2 * np.ones(len(_WIDTHS))
        counts = source + target + 8 * usual / usual.sum()
        return np.log(counts / counts.sum() / _WIDTHS)

    def align(self, graph: SentenceGraph) -> SentenceGraph:
        """The graph with a word for every node. Nodes that have one keep it."""
        if graph.aligned:
            return graph
        words, labels = [word.lower() for word in graph.words], _label(graph)
        fits = np.array([[self._fit(label, word) for word in words] for label in labels])
        for row, node in zip(fits, graph.nodes, strict=True):
            if node.anchor is not None:
                row[np.arange(len(words)) != node.anchor] = -1e6
        edges = [edge for edge in graph.edges if edge.source != edge.target]
        ends = np.array([(edge.source, edge.target) for edge in edges], np.int64).reshape(-1, 2)
        by_step = np.array([self._distance(_links(edge, labels)) for edge in edges]).reshape(-1, len(_WIDTHS))
        distances = by_step[:, np.searchsorted(_STEPS, np.arange(1 - len(words), len(words)), "right")]
        anchors = anneal(fits, ends, np.ascontiguousarray(distances), _crowding(labels, ends)).tolist()
        nodes = [node._replace(anchor=anchor) for node, anchor in zip(graph.nodes, anchors, strict=True)]
        return SentenceGraph(graph.words, nodes, graph.edges, graph.root)


def _crowding(labels: list[str], ends: np.ndarray) -> np.ndarray:
    """The cost of two nodes on one word: none for neighbours, and most for two of one concept."""
    near = np.eye(len(labels))
    near[ends[:, 0], ends[:, 1]] = near[ends[:, 1], ends[:, 0]] = 1
    costs = _CROWDING * (1 - near) * np.where(near @ near > 0, 0.3, 1)
    costs[np.equal.outer(labels, labels)] = _TWIN_CROWDING
    np.fill_diagonal(costs, 0)
    return costs
