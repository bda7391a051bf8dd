"""IBM's two layouts that keep alignments in comment lines, not as ``~N`` markers."""

import re
from typing import Any

import penman
from penman.models.amr import model as amr_model

from finflag.amr.graph import Edge, Node, SentenceGraph
from finflag.errors import InputError

_PAIR = re.compile(r"(\S+)~(\d+)(?:,\d+)*")


def _constants(tree: penman.Tree) -> list[tuple[list[Any], int]]:
    """Where each constant is, in the order of the text: a node's branches, and a place in them."""
    variables = {variable for variable, _ in tree.nodes()}
    found = []

    def visit(branches: list[Any]) -> None:
        for place, (role, target) in enumerate(branches):
            if isinstance(target, tuple):
                visit(target[1])
            elif target and role != "/" and target not in variables:
                found.append((branches, place))

    visit(tree.node[1])
    return found


def mark_from_line(tree: penman.Tree) -> None:
    """Turn ``# ::alignments r~0 0~2`` into markers. Constants are numbered by their unquoted text."""
    words = dict(_PAIR.findall(tree.metadata.get("alignments", "")))
    if not words:
        return
    constants = sorted(_constants(tree), key=lambda each: each[0][each[1]][1].strip('"'))
    places = {str(number): place for number, place in enumerate(constants)}
    places |= {variable: (branches, 0) for variable, branches in tree.nodes() if branches}
    for name in words.keys() & places.keys():
        branches, place = places[name]
        role, target = branches[place]
        if isinstance(target, str) and not re.search(r"~\d+(,\d+)*$", target):
            branches[place] = role, f"{target}~{words[name]}"


def from_node_lines(text: str, written: SentenceGraph) -> SentenceGraph | None:
    """The graph in JAMR's ``# ::node``, ``# ::root`` and ``# ::edge`` lines, if ``text`` has them.

    Their ids need not be the variables of the ``written`` graph, which only tells the constants.
    """
    nodes, roots, edges = (
        [line.strip().split("\t") for line in re.findall(rf"^# ::{kind}\t(.*)", text, re.MULTILINE)]
        for kind in ("node", "root", "edge")
    )
    if not nodes:
        return None
    constants = {node.label.strip('"'): node.label for node in written.nodes if node.constant}
    graph = SentenceGraph(written.words)
    try:
        positions = {fields[0]: number for number, fields in enumerate(nodes)}
        for _, role, _, *ends in edges:
            source, target = (positions[end] for end in ends[:2])
            inverted = amr_model.is_role_inverted(f":{role}")
            graph.edges.append(Edge(target, role[:-3], source) if inverted else Edge(source, role, target))
        graph.root = positions[roots[0][0]] if roots else 0
        parents = {edge.source for edge in graph.edges} | {graph.root}
        for number, (_, label, *span) in enumerate(nodes):
            constant = None if number in parents else constants.get(label.strip('"'))
            anchor = int(span[0].partition("-")[0]) if span else None
            graph.add(Node(constant or label, anchor, constant is not None))
    except (KeyError, ValueError) as error:
        raise InputError(f"a '# ::node', '# ::root' or '# ::edge' line is broken: {error}") from error
    return graph
