import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pyg_reference import reference_inputs
from samples import random_graph
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from finflag.networks import flag, gatv2
from finflag.networks.flag import Architecture, FlagNetwork
from finflag.networks.other_gnns import PygNetwork


@settings(max_examples=15)
@given(seed=st.integers(0, 999), documents=st.integers(1, 4), layers=st.integers(1, 5), extras=st.booleans())
def test_the_plain_path_equals_the_fused_kernel(seed, documents, layers, extras):
    graph = random_graph(np.random.default_rng(seed), documents, 10)
    torch.manual_seed(seed)
    shape = Architecture(
        layers=layers, heads=3, width=12, standardise=extras, activation=extras, voices=extras and layers > 1
    )
    network, mask = (
        FlagNetwork(inputs=10, classes=2, architecture=shape),
        torch.rand(len(graph.sources), requires_grad=True),
    )

    def run():
        scores = network(graph, mask)
        return scores, *torch.autograd.grad(scores.square().sum(), [mask, *network.parameters()])

    fused = run()
    with torch.no_grad():
        torch.testing.assert_close(network(graph, mask), fused[0])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gatv2, "has_kernel", lambda device: False)
        torch.testing.assert_close(run(), fused, atol=1e-5, rtol=1e-4)
        patch.setattr(flag, "fast_products", lambda device, wanted: torch.autocast("cpu", torch.bfloat16))
        patch.setattr(gatv2, "affine", torch.nn.functional.linear)
        mixed = network(graph, mask)
        mixed.sum().backward()
        torch.testing.assert_close(mixed, fused[0], atol=0.05, rtol=0.05)


@pytest.mark.parametrize("layer", ["gat", "gcn", "ggnn", "pna"])
def test_pruning_changes_nothing_in_pygs_layers(layer):
    graph = random_graph(np.random.default_rng(0), 3, 10)
    torch.manual_seed(0)
    network = PygNetwork(layer=layer, inputs=10, classes=2, architecture=Architecture(heads=2, width=8))
    network.adapt(graph)
    vectors, edges, documents = reference_inputs(graph)
    state = network.projection(vectors)
    for each in network.layers:
        state = each(state, *gcn_norm(edges, add_self_loops=False)) if layer == "gcn" else each(state, edges)
    torch.testing.assert_close(network(graph), network.head(state[:documents]), atol=1e-5, rtol=1e-4)
