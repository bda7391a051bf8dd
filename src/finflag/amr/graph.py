"""The meaning of one sentence."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Node(NamedTuple):
    """A concept (``grow-01``) or a constant (``-``, ``3.5``, ``"Europe"``), and the word it stands on."""

    label: str
    anchor: int | None
    constant: bool = False


class Edge(NamedTuple):
    """A role, never inverted and without its colon, between two nodes given by position."""

    source: int
    role: str
    target: int


@dataclass
class SentenceGraph:
    words: list[str]
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    root: int = 0

    @property
    def aligned(self) -> bool:
        return all(node.anchor is not None for node in self.nodes)

    @property
    def anchors(self) -> list[int]:
        """Each node's word, in a graph that is aligned."""
        return [node.anchor for node in self.nodes if node.anchor is not None]

    def add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def attach(self, parent: int, role: str, node: Node) -> int:
        child = self.add(node)
        self.edges.append(Edge(parent, role, child))
        return child
