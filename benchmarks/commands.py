"""Every command beside its Python equivalent: on one call and on many, with a cold store and a warm one.

    python benchmarks/commands.py CALLS PRICES [--calls 40]

A command is timed with its start-up. The Python steps run in one process that has imported finflag.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from finflag import FlagClassifier, LabelRule, SearchIndex, run_study
from finflag.documents.corpus import load_corpus
from finflag.documents.words import split_words
from finflag.market.labels import label_calls
from finflag.market.prices import load_prices

QUERY = "we cut our guidance"


def read(calls):
    return [call.read() for call in load_corpus(calls).calls]


def parse(calls):
    sentences = [split_words(each.text) for document in read(calls) for each in document.sentences]
    return FlagClassifier().preparer().parse(sentences)


def jobs(folder, prices):
    """For each command: its sizes, its arguments, and the same as a function of calls and store."""
    model, both, many = folder / "model", ("one", "many"), ("many",)
    fitting, loading = ["--prices", prices, "--epochs", 2, "--overwrite", "-o"], ["--model", model]

    def loaded(store):
        return FlagClassifier.load(model, store=store)

    def train(calls, store):
        FlagClassifier(epochs=2, store=store).fit(calls, prices=prices, output=model, overwrite=True)

    def study(calls, store):
        run_study(
            calls,
            folder / "study",
            prices=prices,
            classifier=FlagClassifier(epochs=2, store=store),
            overwrite=True,
        )

    def label(calls, _):
        label_calls(load_corpus(calls, need_text=False).calls, load_prices(prices), LabelRule())

    def evaluate(calls, store):
        loaded(store).evaluate(calls, prices=prices, include_seen=True)

    return {
        "read": (both, ["--json"], lambda calls, _: read(calls)),
        "label": (both, ["--prices", prices], label),
        "parse": (["one"], [], lambda calls, _: parse(calls)),
        "prepare": (both, [], lambda calls, store: FlagClassifier(store=store).prepare(calls)),
        "train": (many, [*fitting, model], train),
        "study": (many, [*fitting, folder / "study"], study),
        "evaluate": (many, [*loading, "--prices", prices, "--include-seen"], evaluate),
        "predict": (both, loading, lambda calls, store: loaded(store).predictions(calls)),
        "explain": (
            ["one"],
            [*loading, "--json"],
            lambda calls, store: loaded(store).explain(calls).to_dict(),
        ),
        "search": (both, [], lambda calls, store: SearchIndex(calls, store=store).search(QUERY)),
    }


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return f"{time.perf_counter() - started:.2f}"


def command(*arguments):
    subprocess.run([sys.executable, "-m", "finflag", *map(str, arguments)], check=True, capture_output=True)


def time_job(name, arguments, function, calls, folder):
    """A warm store holds the prepared calls and their search index, but no finished runs."""
    words = [name, *[QUERY] * (name == "search"), calls, *arguments]
    if name in ("read", "label", "parse"):
        return ["", seconds(command, *words), "", seconds(function, calls, None)]
    row = []
    for run in (lambda store: command(*words, "--store", store), lambda store: function(calls, store)):
        with tempfile.TemporaryDirectory(dir=folder) as store:
            row.append(seconds(run, store))
            for kept in Path(store).glob("runs/*"):
                kept.unlink()
            row.append(seconds(run, store))
    return row


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("source", help="a Parquet table of calls")
    arguments.add_argument("prices")
    arguments.add_argument("--calls", type=int, default=40)
    arguments.add_argument(
        "--only", nargs="+", help="these commands; train makes the model for the later ones"
    )
    options = arguments.parse_args()
    sample = pl.read_parquet(options.source).sample(options.calls, seed=0)
    print("| seconds | calls | command, cold | warm | Python, cold | warm |\n|---|--:|--:|--:|--:|--:|")
    print(f"| `--help` | | | {seconds(command, '--help')} | | |")
    with tempfile.TemporaryDirectory() as name:
        folder, counts = Path(name), {"one": 1, "many": options.calls}
        for size, count in counts.items():
            sample.head(count).write_parquet(folder / f"{size}.parquet")
        for job, (sizes, *how) in jobs(folder, options.prices).items():
            for size in sizes if job in (options.only or [job]) else ():
                row = time_job(job, *how, folder / f"{size}.parquet", folder)
                print(f"| `{job}` | {counts[size]} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
