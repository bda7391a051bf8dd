"""A graph as the parser's network sees it: up to four labels a word, and roles without their numbers.

What is built by rule is left out. A name's strings hang straight from the named thing, and a number or date
is its head alone, in the first slot of its word.
"""

import re
from collections import Counter, defaultdict

from finflag.amr.entities import Entity, find_entities
from finflag.amr.graph import Edge, Node, SentenceGraph
from finflag.amr.lexicon import Lexicon

SLOTS = 4
_NEEDS_TWO_EDGES = ("-91", "-quantity", "-interval", "ordinal-entity", "percentage-entity")
_NUMBERED = re.compile(r"^(op|snt)\d+$")


def head_label(entity: Entity) -> str:
    return "=<number>" if entity.head.constant else entity.head.label


def _built_by(entity: Entity, graph: SentenceGraph, anchors: list[int]) -> set[int]:
    """The nodes of a graph that the rule would build, with a head that was aligned beside its words."""
    built = SentenceGraph(graph.words, [entity.head])
    entity.expand(built, 0)
    concepts = {node.label for node in built.nodes}
    nodes = {
        index
        for index, node in enumerate(graph.nodes)
        if entity.start <= anchors[index] < entity.end and (node.label in concepts or node.label[0].isdigit())
    }
    heads = (edge.source for edge in graph.edges if edge.target in nodes)
    return nodes | {index for index in heads if graph.nodes[index].label == entity.head.label}


def to_slots(graph: SentenceGraph, lexicon: Lexicon) -> SentenceGraph:
    """The same graph with labels for concepts, ordered by word, less what no label can express.

    The root is -1 where it was lost.
    """
    named = {
        e.target: e.source for e in graph.edges if e.role == "name" and graph.nodes[e.target].label == "name"
    }
    anchors, done = graph.anchors, set(named)
    by_word: dict[int, list[tuple[int, str, list[int]]]] = defaultdict(list)
    moved: dict[int, int] = {}
    for entity in find_entities(graph.words):
        members = _built_by(entity, graph, anchors) - done
        by_word[entity.anchor].append((0, head_label(entity), sorted(members)))
        moved |= dict.fromkeys(range(entity.start, entity.end), entity.anchor)
        done |= members
    for index, (node, anchor) in enumerate(zip(graph.nodes, anchors, strict=True)):
        anchor = moved.get(anchor, anchor)
        if index not in done and (label := lexicon.label(node, graph.words[anchor])):
            by_word[anchor].append((1 + ("<" not in label), label, [index]))
    result = SentenceGraph(graph.words)
    positions: dict[int, int] = {}
    for anchor, entries in sorted(by_word.items()):
        for _, label, indices in sorted(entries)[:SLOTS]:
            positions |= dict.fromkeys(indices, result.add(Node(label, anchor, label.startswith("="))))
    pairs = set()
    for source, role, target in graph.edges:
        if source in named and _NUMBERED.match(role):
            source, role = named[source], "name"
        pair = frozenset(positions[end] for end in (source, target) if end in positions)
        # IBM's parser ties loose pieces on with :rel, which is no AMR role.
        if len(pair) == 2 and pair not in pairs and role != "rel":
            pairs.add(pair)
            result.edges.append(Edge(positions[source], _NUMBERED.sub(r"\1", role), positions[target]))
    result.root = positions.get(graph.root, -1)
    return result


def restore_roles(graph: SentenceGraph) -> None:
    """Put ``name`` nodes back, and number ``:op`` and ``:snt`` roles in the order of the words."""
    edges, graph.edges = sorted(graph.edges, key=lambda edge: graph.nodes[edge.target].anchor or 0), []
    names: dict[int, int] = {}
    counts: dict[tuple[int, str], int] = defaultdict(int)
    for source, role, target in edges:
        if role == "name" and graph.nodes[target].constant:
            if source not in names:
                names[source] = graph.attach(source, "name", Node("name", graph.nodes[target].anchor))
            source, role = names[source], "op"
        if role in ("op", "snt"):
            counts[source, role] += 1
            role += str(counts[source, role])
        graph.edges.append(Edge(source, role, target))


def prune(graph: SentenceGraph) -> None:
    """Remove leaves that say nothing: an unfilled ``include-91``, or a second ``:polarity -`` on one node."""
    degrees = Counter(end for source, _, target in graph.edges for end in (source, target))
    firsts = {(s, role, graph.nodes[t].label): t for s, role, t in reversed(graph.edges)}.values()
    kept = [
        index
        for index, (label, _, constant) in enumerate(graph.nodes)
        if degrees[index] > 1
        or index == graph.root
        or (index in firsts if constant else not label.endswith(_NEEDS_TWO_EDGES))
    ]
    places = {index: place for place, index in enumerate(kept)}
    graph.nodes, graph.root = [graph.nodes[index] for index in kept], places[graph.root]
    graph.edges = [
        Edge(places[s], role, places[t]) for s, role, t in graph.edges if s in places and t in places
    ]
