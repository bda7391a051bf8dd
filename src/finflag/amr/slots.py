"""A graph as the parser's network sees it: up to four labels a word, and roles without their numbers.

A name's strings hang straight from the named thing, so that the ``name`` node between them is built by
rule and is always well formed.
"""

import re
from collections import defaultdict

from finflag.amr.graph import Edge, Node, SentenceGraph
from finflag.amr.lexicon import Lexicon

SLOTS = 4
_NUMBERED = re.compile(r"^(op|snt)\d+$")


def to_slots(graph: SentenceGraph, lexicon: Lexicon) -> SentenceGraph:
    """The same graph with labels for concepts, ordered by word, less what no label can express.

    The root is -1 where it was lost.
    """
    named = {e.target: e.source for e in graph.edges if e.role == "name" and graph.nodes[e.target].label == "name"}
    by_word = defaultdict(list)
    for index, node in enumerate(graph.nodes):
        if node.anchor is not None and index not in named:
            label = lexicon.label(node, graph.words[node.anchor])
            if label:
                by_word[node.anchor].append(("<" not in label, label, index))
    result = SentenceGraph(graph.words)
    positions = {}
    for anchor, entries in sorted(by_word.items()):
        for _, label, index in sorted(entries)[:SLOTS]:
            positions[index] = result.add(Node(label, anchor, graph.nodes[index].constant))
    for source, role, target in graph.edges:
        if source in named and _NUMBERED.match(role):
            source, role = named[source], "name"
        # IBM's parser ties loose pieces on with :rel, which is no AMR role.
        if source in positions and target in positions and source != target and role != "rel":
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
