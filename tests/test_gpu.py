"""Everything that a CUDA GPU runs, against the CPU."""

import copy

import numpy as np
import planted
import pytest
import torch
from samples import analyse, random_graph, random_sentence

from finflag import FlagClassifier
from finflag.explain.attribution import METHODS
from finflag.graphs.document_graph import build_graph
from finflag.networks.flag import Architecture, FlagNetwork
from finflag.study.made_up import SAMPLE_CALL

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")

SHAPES = [
    Architecture(),
    Architecture(layers=3, heads=2, width=32, standardise=True, activation=True, voices=True),
    Architecture(layers=5, heads=3, width=15),
    Architecture(layers=1, heads=1, width=600),
]


def long_graph(random):
    sentences = [[random_sentence(random) for _ in range(count)] for count in (300, 1, 70)]
    voices = [np.zeros(len(each)) for each in sentences]
    return build_graph([analyse(each, random, 10) for each in sentences], voices)


def scores_and_gradients(network, graph, mask):
    mask = mask.to(network.centre.device, copy=True).requires_grad_()
    scores = network(graph, mask)
    gradients = torch.autograd.grad(scores.square().sum(), [mask, *network.parameters()])
    return [each.cpu() for each in (scores, *gradients)]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_network_equals_the_cpus_with_all_gradients(shape):
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    network = FlagNetwork(inputs=10, classes=2, architecture=shape).eval()
    on_gpu = copy.deepcopy(network).cuda()
    for graph in (long_graph(random), random_graph(random, 1, 10)):
        mask = 0.5 + torch.rand(len(graph.sources))
        wanted = scores_and_gradients(network, graph, mask)
        torch.testing.assert_close(
            scores_and_gradients(on_gpu.eval(), graph, mask), wanted, atol=2e-5, rtol=1e-3
        )
        mixed = scores_and_gradients(on_gpu.train(), graph, mask)
        found, exact = (torch.cat([part.flatten() for part in each]) for each in (mixed, wanted))
        assert 0 < (found - exact).norm() < 0.05 * exact.norm()


@pytest.mark.parametrize("precision", ["float", "int8"])
def test_the_bundled_model_scores_and_explains_as_on_the_cpu(precision, tmp_path):
    models = [
        FlagClassifier.load("bundled", device=device, precision=precision, store=tmp_path / device)
        for device in ("cpu", "cuda")
    ]
    for method in METHODS:
        wanted, found = (model.explain(SAMPLE_CALL, method=method, steps=20) for model in models)
        assert found.probability == pytest.approx(wanted.probability, abs=0.005)
        scores = [[sentence.score for sentence in each.sentences] for each in (wanted, found)]
        assert np.corrcoef(scores)[0, 1] > 0.98


def test_a_model_trained_on_a_gpu_learns_and_opens_on_a_cpu(tmp_path):
    calls, labels = planted.table(), ["up", "down"] * 5
    unseen = planted.documents(labels, 3, seed=1)
    model = FlagClassifier(device="cuda", epochs=4).fit(calls)
    assert model.model_.network.centre.is_cuda
    assert model.model_.record.history[-1]["validation_accuracy"] > 0.9
    model.save(tmp_path / "model")
    on_cpu = FlagClassifier.load(tmp_path / "model", device="cpu")
    assert list(on_cpu.predict(unseen)) == labels
    np.testing.assert_allclose(on_cpu.predict_proba(unseen), model.predict_proba(unseen), atol=0.05)
