"""Sentence graphs to and from PENMAN notation, with ``~N`` alignments."""

import re
from collections import Counter, deque
from typing import Any

import penman
from penman.models.amr import model as amr_model

from finflag.amr.graph import Edge, Node, SentenceGraph
from finflag.amr.layouts import from_node_lines, mark_from_line
from finflag.documents.words import split_words
from finflag.errors import InputError

_ALIGNED = re.compile(r"(.*?)(?:~(?:[a-z]\.?)?(\d+)(?:,\d+)*)?", re.DOTALL)
_NOT_IN_SYMBOL = re.compile(r'[\s"()/:~#\\]+')
_NOT_STRUCTURE = re.compile(r'^\s*#.*|"(?:[^"\\\n]|\\.)*"', re.MULTILINE)
_JOINER = "\u2060"  # Keeps "::" in a sentence from starting a metadata field.


def symbol(text: str) -> str:
    """``text`` as a concept that PENMAN can hold."""
    return _NOT_IN_SYMBOL.sub("-", text).strip("-") or "thing"


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _layout(graph: SentenceGraph) -> list[list[tuple[str, int, bool]]]:
    """For each node, its (role, neighbour, whether the neighbour is written out there).

    A role is inverted only to reach a node that no forward edge reaches.
    """
    touching: list[list[int]] = [[] for _ in graph.nodes]
    for number, edge in enumerate(graph.edges):
        touching[edge.source].append(number)
        touching[edge.target].append(number)
    branches: list[list[tuple[str, int, bool]]] = [[] for _ in graph.nodes]
    placed, written = {graph.root}, set()
    forward: deque[int] = deque()
    backward: deque[int] = deque()

    def visit(node: int) -> None:
        for number in touching[node]:
            (forward if graph.edges[number].source == node else backward).append(number)

    visit(graph.root)
    while forward or backward:
        number = (forward or backward).popleft()
        if number in written:
            continue
        written.add(number)
        near, role, far = graph.edges[number]
        if near not in placed:
            near, role, far = far, f"{role}-of", near
        branches[near].append((role, far, far not in placed))
        if far not in placed:
            placed.add(far)
            visit(far)
    return branches


def _role_order(branch: tuple[str, int, bool]) -> tuple[bool, str, int]:
    name = branch[0].rstrip("0123456789")
    return name.endswith("-of"), name, int(branch[0][len(name) :] or 0)


def encode(graph: SentenceGraph, *, text: str | None = None, bare: bool = False) -> str:
    """PENMAN with ``# ::snt``, ``# ::tok`` and alignments; ``bare`` gives the graph alone, on one line."""
    used: Counter[str] = Counter()
    variables = []
    for node in graph.nodes:
        letter = node.label[0] if "a" <= node.label[0] <= "z" else "x"
        used[letter] += not node.constant
        variables.append(letter + (str(used[letter]) if used[letter] > 1 else ""))
    branches = _layout(graph)

    def write(index: int) -> Any:
        label, anchor, constant = graph.nodes[index]
        label += "" if bare or anchor is None else f"~{anchor}"
        if constant:
            return label
        ordered = sorted(branches[index], key=_role_order)
        roles = [(f":{role}", write(far) if new else variables[far]) for role, far, new in ordered]
        return variables[index], [("/", label), *roles]

    if bare:
        return penman.format(penman.Tree(write(graph.root)), indent=None)
    tokens = " ".join(graph.words)
    fields = {"snt": " ".join((text or tokens).split()), "tok": tokens}
    metadata = {key: re.sub(":(?=:)", f":{_JOINER}", value) for key, value in fields.items()}
    return penman.format(penman.Tree(write(graph.root), metadata), indent=4)


def _unmark(atom: str) -> tuple[str, int | None]:
    label, anchor = _ALIGNED.fullmatch(atom).groups()  # type: ignore[union-attr]
    return label, None if anchor is None else int(anchor)


def decode(text: str) -> SentenceGraph:
    """Read one graph. ``:wiki`` links are dropped, and a node that is not aligned has no anchor."""
    tree = penman.parse(text)
    structure = _NOT_STRUCTURE.sub("", text)
    if not len(tree.nodes()) == structure.count("(") == structure.count(")"):
        raise InputError("the brackets do not make one graph")
    mark_from_line(tree)
    tokens = tree.metadata.get("tok", "").replace(f":{_JOINER}", ":").split()
    graph = SentenceGraph(tokens or split_words(tree.metadata.get("snt", "")))
    positions = {}
    for variable, branches in tree.nodes():
        concept = next((target for role, target in branches if role == "/"), None)
        if not isinstance(concept, str):
            raise InputError(f"{variable} has no concept")
        if variable not in positions:
            positions[variable] = graph.add(Node(*_unmark(concept)))
    for variable, branches in tree.nodes():
        for role, target in branches:
            role = _unmark(role)[0]
            if role in ("/", ":wiki") or target is None:
                continue
            label, anchor = _unmark(target if isinstance(target, str) else target[0] or "")
            if label not in positions:
                graph.attach(positions[variable], role[1:], Node(label, anchor, constant=True))
            elif amr_model.is_role_inverted(role):
                graph.edges.append(Edge(positions[label], role[1:-3], positions[variable]))
            else:
                graph.edges.append(Edge(positions[variable], role[1:], positions[label]))
    graph = from_node_lines(text, graph) or graph
    if not graph.nodes:
        raise InputError("the graph is empty")
    if any(node.anchor is not None and node.anchor >= len(graph.words) for node in graph.nodes):
        raise InputError("an alignment points past the last word")
    return graph
