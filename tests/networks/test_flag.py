import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pyg_reference import ReferenceNetwork, reference_inputs, reference_name
from samples import random_graph
from torch.nn import functional
from torch_geometric.explain.algorithm.utils import set_masks

from finflag.errors import InputError
from finflag.networks.flag import Architecture, FlagNetwork

INPUTS = 10


@pytest.fixture(scope="module", autouse=True)
def two_threads():
    """The kernel divides its work among threads, however few the tests are run with."""
    usual = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(usual)


def network_of(seed=0, **architecture):
    torch.manual_seed(seed)
    network = FlagNetwork(inputs=INPUTS, classes=3, architecture=Architecture(**architecture))
    for layer in network.layers:
        torch.nn.init.normal_(layer.bias, std=0.3)
    return network.eval()


def with_virtual_vectors(graph, random):
    virtual = graph.documents + len(graph.voices)
    rows = graph.vector_rows.copy()
    rows[:virtual] = len(graph.vectors) + np.arange(virtual)
    extra = random.standard_normal((virtual, INPUTS), np.float32)
    return dataclasses.replace(graph, vectors=np.vstack([graph.vectors, extra]), vector_rows=rows)


def close(ours, theirs):
    torch.testing.assert_close(ours, theirs.view_as(ours), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("layers", range(1, 7))
@pytest.mark.parametrize("virtual", [False, True])
@settings(max_examples=6)
@given(
    seed=st.integers(0, 999),
    documents=st.integers(1, 4),
    heads=st.sampled_from([1, 3, 4]),
    masked=st.booleans(),
)
def test_outputs_and_all_gradients_match_pyg(layers, virtual, seed, documents, heads, masked):
    random = np.random.default_rng(seed)
    graph = random_graph(random, documents, INPUTS)
    graph = with_virtual_vectors(graph, random) if virtual else graph
    vectors = torch.tensor(graph.vectors, requires_grad=True)
    graph = dataclasses.replace(graph, vectors=vectors)
    ours = network_of(seed, layers=layers, heads=heads, width=36)
    theirs = ReferenceNetwork(ours)
    mask = torch.nn.Parameter(torch.rand(len(graph.sources))) if masked else None
    inputs = reference_inputs(graph)
    if masked:
        set_masks(theirs, mask, inputs[1], apply_sigmoid=False)

    found, wanted = ours(graph, mask), theirs(*inputs)
    close(found, wanted)
    upstream, shared = torch.randn_like(found), [vectors, mask][: 1 + masked]
    names, parameters = zip(*ours.named_parameters(), strict=True)
    twins = [theirs.get_parameter(reference_name(name)) for name in names]
    our_gradients = torch.autograd.grad(found, [*parameters, *shared], upstream)
    their_gradients = torch.autograd.grad(wanted, [*twins, *shared], upstream)
    for pair in zip(our_gradients, their_gradients, strict=True):
        close(*pair)


def test_the_default_architecture_matches_a_plain_computation():
    graph = random_graph(np.random.default_rng(1), 3, INPUTS)
    plain = network_of(layers=3, heads=2, width=8)
    ours = network_of(layers=3, heads=2, width=8, standardise=True, activation=True, voices=True)
    ours.load_state_dict(plain.state_dict(), strict=False)
    ours.adapt(graph)
    theirs = ReferenceNetwork(plain)
    vectors, edges, documents = reference_inputs(graph)
    ours.voices.data.normal_()
    state = theirs.projection((vectors - torch.tensor(graph.vectors[1:].mean(0))) @ ours.whitening.T)
    around = 0, 0, documents, graph.nodes - documents - len(graph.voices)
    for layer, voices in zip(theirs.layers, ours.voices, strict=False):
        state = functional.elu(layer(state, edges) + functional.pad(voices[graph.voices], around))
    state = state * functional.pad(ours.gates[graph.voices], around, value=1)
    found, wanted = ours(graph), theirs.head(theirs.layers[-1](state, edges)[:documents])
    close(found, wanted)
    close(*(torch.autograd.grad(each.sum(), ours.voices)[0] for each in (found, wanted)))


def test_whitening_evens_out_a_dominant_direction():
    graph = random_graph(np.random.default_rng(1), 3, INPUTS)
    graph.vectors[1:] += 30 * graph.vectors[1:, :1]
    network = network_of(layers=1, heads=1, width=8, standardise=True)
    network.adapt(graph)
    before, after = (
        np.linalg.cond(np.cov(each))
        for each in (graph.vectors[1:].T, network.whitening.numpy() @ graph.vectors[1:].T)
    )
    assert after < before / 5


def test_one_layer_of_the_papers_network_cannot_see_the_words():
    scores = network_of(layers=1, heads=2, width=8)(random_graph(np.random.default_rng(0), 3, INPUTS))
    close(scores, scores[:1].repeat(3, 1))


def test_huge_attention_scores_stay_finite():
    graph = random_graph(np.random.default_rng(0), 2, INPUTS)
    graph.vectors[:] *= 1e4
    assert network_of(layers=3, heads=2, width=8)(graph).isfinite().all()


def test_the_width_must_divide_into_heads():
    with pytest.raises(InputError, match="multiple of the heads"):
        Architecture(width=10, heads=4)


def test_the_kernel_leaves_torchs_thread_count_alone():
    script = "from finflag.networks.gatv2 import _threads, torch; print(_threads(), torch.get_num_threads())"
    environment = os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "3"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"1", b"1"]
