"""How far a sentence's AMR says what a query's does: the same concepts, roles and polarity."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from finflag.amr.graph import SentenceGraph
from finflag.amr.lexicon import stem

# Word vectors put opposites side by side, and much of a call is about which way something moved.
_RISING = (
    "raise rise increase grow gain boost lift climb expand improve strengthen strong accelerate high up help"
)
_FALLING = (
    "cut lower reduce decrease decline fall drop shrink weaken weak soft slow decelerate low down lose hurt"
)
_DIRECTIONS = dict.fromkeys(_RISING.split(), 1) | dict.fromkeys(_FALLING.split(), -1)
_DENIALS = {"avoid", "deny", "fail", "prevent", "refuse", "rule-out", "lack"}
# Roles that carry a negation down to what they point at: "no plans to cut" denies the cut.
_SCOPE = {"ARG1", "ARG2", "purpose", "domain"}
_STRUCTURE = {"and", "or", "multi-sentence", "name", "thing", "person", "company", "country", "ever", "any"}
_PRONOUNS = {"we", "i", "it", "they", "you", "this", "that"}


@dataclass(frozen=True, kw_only=True)
class Weights:
    """What each finding adds to the cosine of the sentence vectors."""

    concepts: float = 0.4
    contradiction: float = -0.5
    swap: float = -0.5


class Meaning:
    """The content nodes of a graph, given a vector for each of its nodes."""

    def __init__(self, graph: SentenceGraph, vectors: np.ndarray) -> None:
        names = [stem(node.label).strip('"').lower() for node in graph.nodes]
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
        self.nodes = [node for node, name in enumerate(names) if name not in _STRUCTURE and name != "-"] or [
            graph.root
        ]
        self.names = np.array(names)[self.nodes]
        self.directions = np.array(
            [_DIRECTIONS.get(name.rpartition("-")[2], _DIRECTIONS.get(name, 0)) for name in self.names]
        )
        self.vectors = vectors[self.nodes] / np.linalg.norm(vectors[self.nodes], axis=1, keepdims=True).clip(
            1e-9
        )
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


def findings(query: Meaning, sentence: Meaning) -> dict[str, float]:
    """A figure from 0 to 1 for each of :class:`Weights`."""
    moves = np.outer(query.directions, sentence.directions)
    likeness = np.maximum((query.vectors @ sentence.vectors.T).clip(0), 0.9 * (moves > 0))
    likeness[query.names[:, None] == sentence.names] = 1
    # An opposite is matched too, where nothing agrees, so that it can be found out.
    asked, said = linear_sum_assignment(np.maximum(likeness, 0.7 * (moves < 0)), maximize=True)
    importance = np.array([0.25 if name in _PRONOUNS else 1 for name in query.names])
    concepts = float(importance[asked] @ likeness[asked, said] / importance.sum())
    telling = importance[asked] == importance[asked].max()
    denied = query.is_negated(asked[telling]) != sentence.is_negated(said[telling])
    return {
        "concepts": concepts,
        "contradiction": concepts * (denied or bool((moves[asked, said] < 0).any())),
        "swap": _swap(query, sentence, dict(zip(asked.tolist(), said.tolist(), strict=True)), likeness),
    }


def agreement(query: Meaning, sentence: Meaning, weights: Weights) -> float:
    return sum(getattr(weights, name) * value for name, value in findings(query, sentence).items())
