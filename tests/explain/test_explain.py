import dataclasses
import json

import numpy as np
import planted
import polars as pl
import pytest
import torch
from pyg_reference import ReferenceNetwork, pyg_edge_mask
from samples import random_graph

from finflag import FinflagError, FlagClassifier
from finflag.amr.notation import decode
from finflag.explain.attribution import Explainer
from finflag.explain.sentences import ScoredSentence
from finflag.networks.flag import Architecture, FlagNetwork

MARKUP = "We said </script><img src=x onerror=alert(1)> and {{ 7*7 }} aloud."


@pytest.fixture(scope="module")
def model():
    return FlagClassifier(epochs=2).fit(planted.table(40))


def small_network(graph):
    torch.manual_seed(0)
    network = FlagNetwork(inputs=10, classes=2, architecture=Architecture(layers=3, heads=2, width=8))
    network.adapt(graph)
    return network.eval()


@pytest.mark.parametrize(("label", "sign"), [("up", 1), ("down", -1)])
@pytest.mark.parametrize("method", ["gradients", "attention"])
def test_the_planted_sentence_is_strongest_in_its_direction(model, method, label, sign):
    (text,) = planted.documents([label], 8, seed=5)
    explanation = model.explain(text, method=method)
    assert explanation.probability == model.predict_proba(text)[0, 1]
    assert " ".join(each.text for each in explanation.sentences) == text
    assert explanation.top(sign)[0].text == planted.SIGNALS[label]


def test_gradients_add_up_to_the_change_in_log_odds():
    graph = random_graph(np.random.default_rng(0), 1, 10)
    network = small_network(graph)
    plain = np.vstack([graph.vectors[:1], network.centre.expand(len(graph.vectors) - 1, -1)])
    actual, usual = (
        network(dataclasses.replace(graph, vectors=each)).diff().item() for each in (graph.vectors, plain)
    )
    found = Explainer(steps=40).attribute(network, graph, 1)
    assert found.sentences.sum() == pytest.approx(actual - usual, rel=0.02)
    assert found.concepts.sum() == pytest.approx(found.sentences.sum(), rel=1e-4)
    assert all(weight.requires_grad and weight.grad is None for weight in network.parameters())


def test_gnnexplainer_ranks_sentences_as_pygs_does(monkeypatch):
    graph = random_graph(np.random.default_rng(1), 1, 10)
    network = small_network(graph)
    network.head[2].weight.data *= 30
    monkeypatch.setattr(torch, "randn", torch.zeros)  # Both start from the same masks.
    ours = Explainer(method="gnnexplainer", steps=60).attribute(network, graph, int(network(graph).argmax()))
    theirs = pyg_edge_mask(ReferenceNetwork(network), graph, steps=60)[1 : graph.starts[1]]
    assert np.corrcoef(ours.sentences, theirs)[0, 1] > 0.95


def test_the_command_prints_json_and_needs_one_document(model, finflag, tmp_path):
    model.save(tmp_path / "model")
    pl.DataFrame({"id": ["a", "b"], "text": planted.documents(["up", "down"], 3)}).write_csv(
        tmp_path / "calls.csv"
    )
    command = "explain", tmp_path / "calls.csv", "--model", tmp_path / "model"
    found = json.loads(finflag(*command, "--id", "b", "--json").out)
    assert (found["prediction"], found["probability"]) == (
        "down",
        model.predict_proba(tmp_path / "calls.csv")[1, 1],
    )
    top = min(found["sentences"], key=lambda each: each["score"])
    assert {each["word"] for each in top["concepts"]} & {"cutting", "guidance"}
    assert planted.SIGNALS["down"] in finflag(*command, "--id", "b").out
    assert "there are 2 documents; name one with --id" in finflag(*command).err
    assert (
        "one of this command's inputs" in finflag(*command, "--id", "b", "--html", tmp_path / "calls.csv").err
    )
    with pytest.raises(FinflagError, match="--method must be"):
        model.explain("Sales rose.", method="guess")


@pytest.mark.parametrize("method", ["gradients", "attention", "gnnexplainer"])
def test_one_word_can_be_explained(model, method):
    (sentence,) = model.explain(["Thanks."], method=method, steps=3).to_dict()["sentences"]
    assert np.isfinite(sentence["score"])


def test_the_page_draws_graphs_by_mouse_and_keyboard_and_keeps_text_as_text(model, browse, tmp_path):
    explanation = model.explain(f"The bank moved the crates. {planted.SIGNALS['up']} {MARKUP}")
    explanation.save_html(tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    sentences, labels = page.locator("#text .sentence"), page.locator("#graph text")
    assert sentences.all_inner_texts() == [each.text for each in explanation.sentences]
    assert (page.locator("img").count(), "{{ 7*7 }}" in page.inner_text("#text")) == (0, True)

    def shows(number):
        drawn = " ".join(labels.all_text_contents())
        return all(node.label in drawn for node in explanation.sentences[number].graph.nodes)

    sentences.first.click()
    assert (shows(0), shows(1)) == (True, False)
    page.keyboard.press("ArrowDown")
    assert (shows(0), shows(1)) == (False, True)
    page.keyboard.press("End")
    assert shows(-1)
    page.locator("[data-goes-to]").first.focus()
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.textContent") == planted.SIGNALS["up"]

    (tmp_path / "notebook.html").write_text(
        f"<meta charset=utf-8>{explanation._repr_html_()}", encoding="utf-8"
    )
    frame = browse(tmp_path / "notebook.html").frame_locator("iframe")
    assert frame.locator("#quoted").inner_text() == planted.SIGNALS["up"]


def test_in_a_narrow_window_the_panel_never_hides_the_chosen_sentence(model, browse, tmp_path):
    model.explain(planted.documents(["up"], 120)[0]).save_html(tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    page.set_viewport_size({"width": 390, "height": 750})
    page.locator("#text .sentence").first.click()
    for _ in range(40):
        page.keyboard.press("ArrowDown")
        chosen, panel = (page.locator(each).bounding_box() for each in ("[aria-current]", "aside"))
        assert 0 <= chosen["y"] <= panel["y"] - chosen["height"]


def test_parts_count_a_word_once_and_leave_out_what_is_negligible():
    graph = decode(
        "# ::tok why sales fell now\n"
        "(f / fall-01~2 :ARG1 (s / sell-01~1) :time (n / now~3)\n"
        ":ARG1-of (c / cause-01~0 :ARG0 (u / amr-unknown~0)))"
    )
    scores = {"fall-01": -0.5, "sell-01": -0.2, "now": -0.01, "cause-01": -0.15, "amr-unknown": -0.15}
    sentence = ScoredSentence(
        **dict.fromkeys(["text", "speaker", "role", "section"]),
        score=-1.0,
        graph=graph,
        node_scores=[scores[node.label] for node in graph.nodes],
        edge_scores=[0.0] * len(graph.edges),
    )
    assert sentence.named_parts() == (
        ["fall-01 “fell”", "cause-01 “why”", "sell-01 “sales”"],
        ["cause-01 :ARG1 fall-01", "fall-01 :ARG1 sell-01"],
    )
