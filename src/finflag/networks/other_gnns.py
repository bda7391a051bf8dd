"""The FLAG network with PyG's GAT, GCN, GGNN or PNA layers in place of GATv2: the paper's Table IX."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv, GatedGraphConv, GCNConv, PNAConv

from finflag.graphs.document_graph import DocumentGraph
from finflag.networks.flag import Architecture, FlagNetwork


def _step(layer: Any, sent: Tensor, own: Tensor, ends: Tensor, starts: Tensor) -> Tensor:
    """The new states of ``own``. GGNN's and PNA's ``forward`` would also update the nodes that only send."""
    size = len(sent), len(own)
    match layer:
        case GatedGraphConv():
            heard = layer.propagate(ends, x=sent @ layer.weight[0], edge_weight=None, size=size)
            return layer.rnn(heard, own)
        case PNAConv():
            heard = layer.propagate(ends, x=(sent[:, None], own[:, None]), edge_attr=None, size=size)
            return layer.lin(layer.post_nns[0](torch.cat([own, heard[:, 0]], 1)))
        case GCNConv():  # It weighs an edge by its ends' degrees in the whole graph, not in this part.
            return layer(sent, ends, starts.diff().rsqrt()[ends].prod(0))[: len(own)]
    return layer(sent, ends)[: len(own)]


class PygNetwork(FlagNetwork):
    """As in FLAG, each layer is given only the nodes and edges that can still reach a document node."""

    def __init__(self, *, layer: str, inputs: int, classes: int, architecture: Architecture) -> None:
        self.kind = layer
        super().__init__(inputs=inputs, classes=classes, architecture=architecture)

    def _new_layers(self) -> list[nn.Module]:
        width, heads, layers = self.architecture.width, self.architecture.heads, self.architecture.layers
        if self.kind == "ggnn":  # Every step shares the weights, and takes a mean, as in StockGNN.
            return [GatedGraphConv(width, 1, aggr="mean")] * layers
        aggregators, scalers = ["mean", "min", "max", "std"], ["identity", "amplification", "attenuation"]
        new = {
            "gat": lambda: GATConv(width, width // heads, heads, add_self_loops=False),
            "gcn": lambda: GCNConv(width, width, normalize=False),
            "pna": lambda: PNAConv(width, width, aggregators, scalers, deg=torch.ones(2)),
        }[self.kind]
        return [new() for _ in range(layers)]

    def adapt(self, sample: DocumentGraph) -> None:
        super().adapt(sample)
        for layer in self.layers:
            if isinstance(layer, PNAConv):  # Its scalers compare a node's degree with the usual one.
                layer.aggr_module.avg_deg_log.fill_(np.log1p(np.diff(sample.starts)).mean())

    def embed(self, graph: DocumentGraph, edge_mask: Tensor | None = None) -> Tensor:
        """Always in floats: in bfloat16, PNA's deviations would be mostly error."""
        graph = graph.to(self.centre.device)
        assert graph.placed and edge_mask is None
        state = functional.linear(graph.vectors, *self._input_map()).index_select(0, graph.placed.vector_rows)
        for number, (layer, wiring) in enumerate(zip(self.layers, self.wirings(graph), strict=True)):
            if number:
                state = self._between(state.clone(), graph.placed, number - 1)
            sent = state[: len(wiring.rows)]
            state = _step(layer, sent, sent[: wiring.nodes], wiring.ends, graph.placed.starts)
        return state
