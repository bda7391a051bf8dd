"""How far a sentence's AMR says what a query's does: the same concepts, roles and polarity."""

import re
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from finflag.amr.graph import SentenceGraph
from finflag.amr.lexicon import stem

# Word vectors put opposites side by side, and much of a call is about which way something moved.
_RISING = """raise rise increase grow gain boost lift climb expand improve strengthen strong accelerate
high up upward upgrade jump surge help"""
_FALLING = """cut lower reduce decrease decline fall drop shrink weaken weak soft slow decelerate low down
downward downgrade slash deteriorate lose hurt"""
_DIRECTIONS = dict.fromkeys(_RISING.split(), 1) | dict.fromkeys(_FALLING.split(), -1)
_DENIALS = {"avoid", "deny", "fail", "prevent", "refuse", "rule-out", "lack", "stop", "cease"}
# Roles that carry a negation down to what they point at: "no plans to cut" denies the cut.
_SCOPE = {"ARG1", "ARG2", "purpose", "domain"}
_LISTS = {"and", "or", "multi-sentence", "contrast"}
_STRUCTURE = {*_LISTS, "name", "thing", "person", "company", "country", "ever", "any"}
_UNRELATED = 0.3  # The cosine of two words' vectors that have nothing in common.
_ALIKE = 0.5  # The likeness, from 0 to 1, of two concepts that mean about the same.
_PRONOUNS = {"we", "i", "it", "they", "you", "this", "that"}


# What each finding adds to the cosine of the sentence vectors.
_WEIGHTS = {"concepts": 0.4, "relations": 0.3, "contradiction": -1.1, "swap": -0.8}


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


class Meaning:
    """The content nodes of a graph, given a vector for each of its nodes."""

    def __init__(self, graph: SentenceGraph, vectors: np.ndarray) -> None:
        names = [stem(node.label).strip('"').lower() for node in graph.nodes]
        self._names, self._links = names, [(source, target) for source, _, target in graph.edges]
        self._children: list[list[tuple[str, int]]] = [[] for _ in names]
        for source, role, target in graph.edges:
            # "Supplier" is a person who supplies: what makes it that person belongs under it.
            if names[target] in _STRUCTURE and graph.nodes[source].anchor == graph.nodes[target].anchor:
                source, role, target = target, "mod", source
            self._children[source].append((role, target))
        denying = {
            source for source, role, target in graph.edges if role == "polarity" and names[target] == "-"
        }
        denying |= {node for node, name in enumerate(names) if name in _DENIALS}
        denying |= {source for source, _, target in graph.edges if names[target] == "no-longer"}
        self.nodes = [node for node, name in enumerate(names) if name not in _STRUCTURE and name != "-"] or [
            graph.root
        ]
        self.names = np.array(names)[self.nodes]
        self.head = self.nodes.index(graph.root) if graph.root in self.nodes else None
        self.directions = np.array(
            [_DIRECTIONS.get(name.rpartition("-")[2], _DIRECTIONS.get(name, 0)) for name in self.names]
        )
        self.vectors = unit_vectors(vectors[self.nodes])
        self._scopes = [{node, *self._below(node, _SCOPE)} for node in denying]

    def _below(self, top: int, roles: set[str] | None = None) -> dict[int, str]:
        """Each node under ``top``, with the role by which the shortest way to it starts."""
        found, queue = {top: ""}, [top]
        for node in queue:
            for role, child in self._children[node]:
                if child not in found and (roles is None or role in roles):
                    found[child] = found[node] or role
                    queue.append(child)
        return found

    def _neighbours(self, node: int) -> set[int]:
        return {end for ends in self._links if node in ends for end in ends} - {node}

    def near(self, place: int) -> dict[int, int]:
        """The content nodes within two edges, whichever way those point, and how many edges away.

        Two clauses are not joined by sharing a pronoun or a list.
        """
        start = self.nodes[place]
        distances = dict.fromkeys(self._neighbours(start), 1)
        for middle in [node for node in distances if self._names[node] not in _PRONOUNS]:
            members = {child for _, child in self._children[middle] if self._names[middle] in _LISTS}
            beyond = self._neighbours(middle) - {start} - (members if start in members else set())
            distances = dict.fromkeys(beyond, 2) | distances
        return {other: distances[node] for other, node in enumerate(self.nodes) if node in distances}

    def movement(self, place: int) -> int:
        """Which way the nearest words of rising and falling say that a concept went, or 0."""
        if self.directions[place] or self.names[place] in _PRONOUNS:
            return 0
        moving = {other: edges for other, edges in self.near(place).items() if self.directions[other]}
        nearest = [other for other, edges in moving.items() if edges == min(moving.values())]
        return int(np.sign(self.directions[nearest].sum()))

    def importance(self) -> np.ndarray:
        return np.array([0.25 if name in _PRONOUNS else 1 for name in self.names])

    def spellings(self) -> list[str]:
        """For each concept but pronouns, a pattern for the words that may stand for it."""
        patterns = []
        for name, direction in zip(self.names.tolist(), self.directions, strict=True):
            words = [name.partition("-")[0], *(word for word, way in _DIRECTIONS.items() if way == direction)]
            starts = (re.escape(word.rstrip("ey") or word) + r"\b" * (len(word) < 3) for word in words)
            patterns += [rf"(?i)\b(?:{'|'.join(starts)})"] * (name not in _PRONOUNS)
        return patterns

    def is_negated(self, places: np.ndarray) -> bool:
        """Whether an odd number of denials reach these content nodes."""
        nodes = {self.nodes[place] for place in places}
        return sum(not nodes.isdisjoint(scope) for scope in self._scopes) % 2 == 1

    def arguments(self, place: int) -> dict[int, str]:
        """The content nodes under a predicate's numbered arguments."""
        below = self._below(self.nodes[place])
        return {
            other: below[node]
            for other, node in enumerate(self.nodes)
            if below.get(node, "").startswith("ARG")
        }


def _swap(query: Meaning, sentence: Meaning, partners: dict[int, int], likeness: np.ndarray) -> float:
    """How surely two arguments of one predicate have changed places."""
    surest = 0.0
    for predicate, partner in partners.items():
        asked, said = query.arguments(predicate), sentence.arguments(partner)
        shared = [each for each in asked if partners.get(each) in said]
        for first, second in combinations(shared, 2):
            roles = [(asked[each], said[partners[each]]) for each in (first, second)]
            if (roles[0][0] < roles[1][0] and roles[0][1] > roles[1][1]) or (
                roles[0][0] > roles[1][0] and roles[0][1] < roles[1][1]
            ):
                surest = max(
                    surest, min(likeness[each, partners[each]] for each in (predicate, first, second))
                )
    return surest


def _relations(query: Meaning, sentence: Meaning, partners: dict[int, int], likeness: np.ndarray) -> float:
    """How well the concepts that belong together in the query do so in the sentence."""
    importance, kept, total = query.importance(), 0.0, 0.0
    for first in range(len(query.nodes)):
        neighbours = sentence.near(partners[first]) if first in partners else {}
        for second in query.near(first):
            total += (weight := importance[first] * importance[second])
            if partners.get(second) in neighbours:
                kept += weight * likeness[first, partners[first]] * likeness[second, partners[second]]
    return kept / total if total else 0.0


def findings(query: Meaning, sentence: Meaning) -> dict[str, float]:
    """A figure from 0 to 1 for each of ``_WEIGHTS``."""
    moves = np.outer(query.directions, sentence.directions)
    likeness = np.maximum(
        ((query.vectors @ sentence.vectors.T - _UNRELATED) / (1 - _UNRELATED)).clip(0), 0.9 * (moves > 0)
    )
    likeness[query.names[:, None] == sentence.names] = 1
    # An opposite is matched too, where nothing agrees, so that it can be found out.
    asked, said = linear_sum_assignment(np.maximum(likeness, 0.7 * (moves < 0)), maximize=True)
    importance = query.importance()
    partners = dict(zip(asked.tolist(), said.tolist(), strict=True))
    concepts = float(importance[asked] @ likeness[asked, said] / importance.sum())
    relations = _relations(query, sentence, partners, likeness)
    telling = importance[asked] == importance[asked].max()
    denied = query.is_negated(asked[telling]) != sentence.is_negated(said[telling])
    # Nothing is denied by a sentence that does not speak of it.
    spoken_of = 1.0 if query.head is None else min(float(likeness[query.head].max()) / _ALIKE, 1)
    reversed_ = (moves[asked, said] < 0).any() or any(
        likeness[pair] > _ALIKE and query.movement(pair[0]) * sentence.movement(pair[1]) < 0
        for pair in partners.items()
    )
    return {
        "concepts": concepts,
        "relations": relations,
        "contradiction": (concepts + relations) / 2 * (1 if reversed_ else denied * spoken_of),
        "swap": _swap(query, sentence, partners, likeness),
    }


def agreement(query: Meaning, sentence: Meaning) -> float:
    return sum(_WEIGHTS[name] * value for name, value in findings(query, sentence).items())
