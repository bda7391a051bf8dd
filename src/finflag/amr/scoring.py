"""How close parses are to reference graphs of the same words."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

from finflag.amr.graph import SentenceGraph
from finflag.amr.notation import encode
from finflag.extras import require

Graphs = Sequence[SentenceGraph]


def _f1(found: Graphs, wanted: Graphs, items: Callable[[SentenceGraph], Iterable[Hashable]]) -> float:
    shared = total = 0
    for pair in zip(found, wanted, strict=True):
        ours, theirs = (Counter(items(graph)) for graph in pair)
        shared += (ours & theirs).total()
        total += ours.total() + theirs.total()
    return 200 * shared / max(total, 1)


def _word_pairs(graph: SentenceGraph) -> set[frozenset[int | None]]:
    pairs = (
        frozenset((graph.nodes[edge.source].anchor, graph.nodes[edge.target].anchor)) for edge in graph.edges
    )
    return {pair for pair in pairs if len(pair) == 2 and None not in pair}


def edge_f1(found: Graphs, wanted: Graphs) -> float:
    """F1 over the unordered pairs of distinct words that an edge joins: all of the AMR that FLAG sees."""
    return _f1(found, wanted, _word_pairs)


def triple_f1(found: Graphs, wanted: Graphs) -> float:
    """F1 over concepts and (concept, role, concept): a quick, stricter stand-in for Smatch."""

    def triples(graph: SentenceGraph) -> list[Hashable]:
        labels = [node.label for node in graph.nodes]
        return [*labels, *((labels[source], role, labels[target]) for source, role, target in graph.edges)]

    return _f1(found, wanted, triples)


def smatch_f1(found: Graphs, wanted: Graphs) -> float:
    """Smatch over all graphs together, without alignments or ``:wiki``."""
    require("smatch", "Smatch")
    import smatch

    shared = total = 0
    state = random.getstate()  # smatch reseeds the global generator.
    for ours, theirs in zip(found, wanted, strict=True):
        matched, *counts = smatch.get_amr_match(encode(ours, bare=True), encode(theirs, bare=True))
        smatch.match_triple_dict.clear()
        shared, total = shared + matched, total + sum(counts)
    random.setstate(state)
    return 200 * shared / max(total, 1)
