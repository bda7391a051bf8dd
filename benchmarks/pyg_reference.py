"""The FLAG network in PyG's layers, with nothing pruned or folded: what tests and benchmarks compare with."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.nn import GATv2Conv

from finflag.graphs.document_graph import DocumentGraph
from finflag.networks.flag import FlagNetwork

_NAMES = {"source.": "lin_l.", "target.": "lin_r.", "attention": "att"}


def reference_name(name: str) -> str:
    """What a parameter of the FLAG network is called here."""
    for ours, theirs in _NAMES.items():
        name = name.replace(ours, theirs)
    return name


def reference_inputs(graph: DocumentGraph) -> tuple[Tensor, Tensor, int]:
    """Node vectors, edges with their self loops, and the number of documents."""
    targets = np.repeat(np.arange(graph.nodes), np.diff(graph.starts))
    edges = torch.from_numpy(np.stack([graph.sources, targets]).astype(np.int64))
    vectors = torch.as_tensor(graph.vectors)[graph.vector_rows]
    return vectors, edges.to(vectors.device), graph.documents


class ReferenceNetwork(nn.Module):
    """Starts from a copy of the weights of a network with the paper's architecture, of any size."""

    def __init__(self, network: FlagNetwork) -> None:
        super().__init__()
        width, heads = network.architecture.width, network.architecture.heads
        self.projection = copy.deepcopy(network.projection)
        self.layers = nn.ModuleList(
            GATv2Conv(width, width // heads, heads, add_self_loops=False) for _ in network.layers
        )
        self.head = copy.deepcopy(network.head)
        for name, weight in network.named_parameters():
            theirs = self.get_parameter(reference_name(name))
            theirs.data.copy_(weight.view_as(theirs))

    def forward(self, vectors: Tensor, edges: Tensor, documents: int) -> Tensor:
        state = self.projection(vectors)
        for layer in self.layers:
            state = layer(state, edges)
        return self.head(state[:documents])


def pyg_edge_mask(network: ReferenceNetwork, graph: DocumentGraph, *, steps: int) -> np.ndarray:
    """What PyG's GNNExplainer finds, on its defaults, with an edge mask and a feature mask."""
    vectors, edges, documents = reference_inputs(graph)
    explainer = Explainer(
        network.requires_grad_(False),
        GNNExplainer(epochs=steps),
        explanation_type="model",
        node_mask_type="common_attributes",
        edge_mask_type="object",
        model_config={"mode": "multiclass_classification", "task_level": "graph", "return_type": "raw"},
    )
    return explainer(vectors, edges, documents=documents).edge_mask.numpy()
