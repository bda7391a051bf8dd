"""Search beside BM25 and plain sentence vectors, on model-labelled queries; and its speed on real calls.

python benchmarks/search.py [--part tuning|test] [--calls CALLS]
"""

import argparse
import re
import statistics
import time
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import simplemma
from rank_bm25 import BM25Okapi

from finflag import SearchIndex

QUERIES = tomllib.loads(Path(__file__).with_name("search_queries.toml").read_text(encoding="utf-8"))["query"]
SENTENCES = sorted({each for query in QUERIES for kind in query if kind != "text" for each in query[kind]})
MISSES = "negated", "swapped", "reversed"


def lemmas(text):
    return [simplemma.lemmatize(word, "en").lower() for word in re.findall(r"\w+", text.lower())]


def rankers():
    """Functions from a query to the sentences in order, of which there may be only the first hundred."""
    index, bm25 = SearchIndex(pl.DataFrame({"text": SENTENCES})), BM25Okapi(list(map(lemmas, SENTENCES)))
    return {
        "BM25": lambda text: bm25.get_top_n(lemmas(text), SENTENCES, 100),
        "vectors": lambda text: [hit.text for hit in index.search(text, top=100, ranking="vectors")],
        "graph": lambda text: [hit.text for hit in index.search(text, top=100)],
    }


def judge(query, ranked):
    """nDCG at 10, and how often a right sentence is above each kind of near miss."""
    places = {text: place for place, text in enumerate(ranked)}
    right = np.array([places.get(text, np.inf) for text in query["says"]])
    gain = (1 / np.log2(right[right < 10] + 2)).sum() / (1 / np.log2(np.arange(len(right)) + 2)).sum()
    wrong = {kind: [places.get(text, np.inf) for text in query[kind]] for kind in MISSES if kind in query}
    return {"nDCG@10": gain, "first right": float(right.min() == 0)} | {
        f"above {kind}": (right[:, None] < each).mean() for kind, each in wrong.items()
    }


def quality(queries):
    tables = {
        name: pl.DataFrame([judge(each, rank(each["text"])) for each in queries])
        for name, rank in rankers().items()
    }
    print(f"{len(queries)} queries among {len(SENTENCES)} sentences")
    samples = np.random.default_rng(0).integers(len(queries), size=(2000, len(queries)))
    for name, table in tables.items():
        lead = np.percentile(
            (tables["graph"]["nDCG@10"] - table["nDCG@10"]).to_numpy()[samples].mean(1), [2.5, 97.5]
        )
        means = ", ".join(f"{column.name} {column.mean():.2f}" for column in table)
        print(f"{name:8}{means}; the graph's lead in nDCG {lead[0]:+.2f} to {lead[1]:+.2f}")


def speed(calls):
    for _ in range(2):
        started = time.perf_counter()
        index = SearchIndex(calls)
        print(f"Opened {len(index):,} sentences in {time.perf_counter() - started:.1f} s")
    seconds = []
    for query in QUERIES:
        started = time.perf_counter()
        index.search(query["text"])
        seconds.append(time.perf_counter() - started)
    print(
        f"The first query takes {seconds[0]:.2f} s; "
        f"the rest {statistics.median(seconds[1:]):.2f} s, and {max(seconds[1:]):.2f} s at most"
    )


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--part", choices=["tuning", "test"], default="test")
    arguments.add_argument("--calls")
    options = arguments.parse_args()
    if options.calls:
        speed(options.calls)
    else:
        quality(QUERIES[options.part == "test" :: 2])


if __name__ == "__main__":
    main()
