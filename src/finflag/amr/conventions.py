"""AMR 2.0's comparisons and questions, rewritten as AMR 3.0 has them."""

from finflag.amr.graph import Edge, Node, SentenceGraph

_COMPARED_WITH = {"more": "ARG4", "less": "ARG4", "equal": "ARG4", "most": "ARG5", "least": "ARG5"}
_COMPARED_WITH |= {"too": "ARG4", "enough": "ARG4"}


def _lift_degree(graph: SentenceGraph, degree: Edge) -> None:
    """``(tall :domain boy :degree more)`` to ``(have-degree-91 :ARG1 boy :ARG2 tall :ARG3 more)``."""
    quality, amount = degree.source, graph.nodes[degree.target]
    frame = graph.add(Node("have-degree-91", amount.anchor))
    edges = [Edge(frame, "ARG2", quality), Edge(frame, "ARG3", degree.target)]
    bearers = []
    for edge in graph.edges:
        source, role, target = edge
        if edge == degree:
            continue
        if target == quality and role in ("mod", "manner"):
            bearers.append(source)
        elif source == quality and role == "domain":
            bearers.append(target)
        elif source == quality and role == "compared-to":
            edges.append(Edge(frame, _COMPARED_WITH[amount.label], target))
        else:
            edges.append(Edge(source, role, frame) if target == quality else edge)
    if not bearers:
        arguments = {role: target for source, role, target in graph.edges if source == quality}
        bearers = [arguments[role] for role in ("ARG1", "ARG0") if role in arguments][:1]
    graph.edges = edges + [Edge(frame, "ARG1", bearer) for bearer in bearers]
    graph.root = frame if graph.root == quality else graph.root


def to_amr3(graph: SentenceGraph) -> SentenceGraph:
    """A graph that follows AMR 3.0 already comes back as it is."""
    graph = SentenceGraph(graph.words, list(graph.nodes), list(graph.edges), graph.root)
    for number, (source, role, target) in enumerate(graph.edges):
        if role == "mode" and graph.nodes[target].label == "interrogative":
            graph.nodes[target] = Node("amr-unknown", graph.nodes[target].anchor)
            graph.edges[number] = Edge(source, "polarity", target)
    while degree := next(
        (
            edge
            for edge in graph.edges
            if edge.role == "degree" and graph.nodes[edge.target].label in _COMPARED_WITH
        ),
        None,
    ):
        _lift_degree(graph, degree)
    return graph
