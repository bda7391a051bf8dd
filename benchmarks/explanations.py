"""How faithful, stable and fast each way of explaining is, on real calls.

    python benchmarks/explanations.py CALLS MODEL [--calls 100] [--since DATE] [--steps 300]

Faithful: the ten sentences that most support the prediction are deleted from the text, and the call is
parsed, encoded and scored again. So is a copy without ten random sentences of like length.
Stable: how many of those ten a run with another seed shares.
"""

import argparse
import dataclasses
import datetime
import random
import statistics
import tempfile
import time

import numpy as np
import polars as pl
import torch
from pyg_reference import ReferenceNetwork, pyg_edge_mask
from sampling import sample_calls

from finflag import FlagClassifier
from finflag.explain.attribution import METHODS, Explainer
from finflag.explain.sentences import strongest
from finflag.explanation import explain_call
from finflag.networks.flag import Architecture, FlagNetwork
from finflag.progress import track
from finflag.scoring import Scored, all_scores

DELETED = 10
NEAREST_IN_LENGTH = 20


def without(document, deleted):
    """Only the sentences reach the parser and the encoder."""
    kept = tuple(each for number, each in enumerate(document.sentences) if number not in deleted)
    return dataclasses.replace(document, sentences=kept)


def of_like_length(document, chosen, chance):
    lengths, picks = [len(each.text) for each in document.sentences], set()
    for number in chosen:
        free = set(range(len(lengths))) - picks - set(chosen)
        picks.add(
            chance.choice(
                sorted(free, key=lambda each: abs(lengths[each] - lengths[number]))[:NEAREST_IN_LENGTH]
            )
        )
    return picks


def remembering(analyse):
    """Sentences are parsed and encoded each by itself, so one call's shortened copies can share the work."""
    known = {}

    def analyse_new(sentences):
        if new := [words for words in sentences if tuple(words) not in known]:
            known.update(zip(map(tuple, new), analyse(new), strict=True))
        return [known[tuple(words)] for words in sentences]

    return analyse_new


def measure(model, scratch, call, explainer, *, reseeded):
    document = call.read()
    list(model.preparer.prepare([document]))
    started = time.perf_counter()
    explanation = explain_call(model, call, explainer)
    seconds = time.perf_counter() - started
    direction = 1 if explanation.prediction == explanation.target else -1
    top, shared = strongest(explanation.sentences, direction, DELETED), np.nan
    if reseeded:
        again = explain_call(model, call, dataclasses.replace(explainer, seed=1))
        shared = float(len({*top} & {*strongest(again.sentences, direction, DELETED)}))
    shorter = [
        without(document, each) for each in (top, of_like_length(document, top, random.Random(call.id)))
    ]
    target = model.record.classes.index(explanation.target)
    scored = [
        Scored(call, each.key, each.voices.tobytes(), model.text_scores(each))
        for each in scratch.prepare(shorter)
    ]
    after = model.combination.probabilities(all_scores(model, scored, None))[:, target]
    scratch.store.clear()
    moves = [direction * (explanation.probability - each) for each in after]
    return {"top": moves[0], "random": abs(moves[1]), "shared": shared, "seconds": seconds}


def beside_pyg(graph, steps=12):
    """Seconds a step of GNNExplainer, on the paper's network at random weights."""
    torch.manual_seed(0)
    network = FlagNetwork(inputs=graph.vectors.shape[1], classes=2, architecture=Architecture()).eval()
    reference = ReferenceNetwork(network)
    contenders = {
        "finflag": lambda count: Explainer(method="gnnexplainer", steps=count).attribute(network, graph, 1),
        "PyG": lambda count: pyg_edge_mask(reference, graph, steps=count),
    }

    def seconds(run, count):
        started = time.perf_counter()
        run(count)
        return time.perf_counter() - started

    # The difference leaves out what is done once a call. The first run also warms up.
    rounds = [
        {name: seconds(run, 2 + steps) - seconds(run, 2) for name, run in contenders.items()}
        for _ in range(3)
    ]
    ours, theirs = (statistics.median(each[name] for each in rounds) / steps for name in contenders)
    print(
        f"A GNNExplainer step on {graph.nodes} nodes: {ours:.3f} s, PyG {theirs:.3f} s, {theirs / ours:.1f}x"
    )


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("source")
    arguments.add_argument("model")
    arguments.add_argument("--calls", type=int, default=100)
    arguments.add_argument("--since", type=datetime.date.fromisoformat, help="the first day of unseen calls")
    arguments.add_argument("--until", type=datetime.date.fromisoformat)
    arguments.add_argument("--methods", nargs="*", default=list(METHODS), choices=list(METHODS))
    arguments.add_argument("--steps", type=int, help="of GNNExplainer")
    arguments.add_argument("--reseeded", type=int, default=25, help="calls to explain with a second seed")
    arguments.add_argument("--pyg", action="store_true", help="also time a step beside PyG's explainer")
    options = arguments.parse_args()
    calls = sample_calls(options.source, options.calls, since=options.since, until=options.until)
    model = FlagClassifier.load(options.model).model_
    with tempfile.TemporaryDirectory() as store:
        scratch = FlagClassifier.load(options.model, store=store).model_.preparer
        analyse, rows = scratch.analyse, {method: [] for method in options.methods}
        for number, call in enumerate(track(calls, "Explaining", len(calls))):
            scratch.analyse = remembering(analyse)
            for method, found in rows.items():
                explainer = Explainer(
                    method=method, steps=options.steps if method == "gnnexplainer" else None
                )
                found.append(measure(model, scratch, call, explainer, reseeded=number < options.reseeded))
        for method, found in rows.items():
            top, chance, shared, seconds = (column.to_numpy() for column in pl.DataFrame(found))
            print(
                f"{method}: moved {top.mean():.4f} against {chance.mean():.4f} at random, "
                f"{top.mean() / chance.mean():.1f}x, the right way in {np.mean(top > 0):.0%}; "
                f"{np.nanmean(shared):.1f} shared, {np.nanmin(shared):.0f} at least; "
                f"{np.median(seconds):.2f} s, {seconds.max():.2f} at most",
                flush=True,
            )
    if options.pyg:
        beside_pyg(next(model.preparer.prepare([calls[0].read()])).graph())


if __name__ == "__main__":
    main()
