"""A quick probe for choosing the encoder: how well its vectors foretell the daily move, and what they cost.

    python benchmarks/encoders.py CALLS PRICES --until 2016-12-31 ENCODER...

A call is the mean word vector of some of its analysts' sentences, where most of the signal is. Ridge
regression is validated in five blocks of time. Intervals are 95%, from a paired bootstrap over calls.
"""

import argparse
import datetime
import random
import time

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from finflag.documents.corpus import load_corpus
from finflag.documents.words import split_words
from finflag.encoder.batching import thread_a_core
from finflag.encoder.encoder import Encoder
from finflag.market.labels import LabelRule, label_calls
from finflag.market.prices import load_prices


def questions(call, count):
    """Each analyst's first sentences, which give the verdict on the quarter."""
    asked = [each for each in call.read().sentences if each.turn.role == "analyst"]
    asked.sort(key=lambda sentence: sentence.start - sentence.turn.start)
    worded = (split_words(sentence.text) for sentence in asked)
    return [words for words in worded if len(words) > 3][:count]


def embed(encoder, documents):
    with thread_a_core() as pool:
        waits = [
            pool.submit(lambda each: np.vstack([e.vectors for e in encoder.encode(each)]).mean(0), sentences)
            for sentences in documents
        ]
        return np.array([wait.result() for wait in waits])


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("source")
    arguments.add_argument("prices")
    arguments.add_argument("encoders", nargs="+")
    arguments.add_argument("--until", type=datetime.date.fromisoformat, required=True)
    arguments.add_argument("--calls", type=int, default=2000)
    arguments.add_argument("--sentences", type=int, default=24)
    options = arguments.parse_args()
    calls = [call for call in load_corpus(options.source).calls if call.date <= options.until]
    calls = sorted(random.Random(0).sample(calls, min(options.calls, len(calls))), key=lambda call: call.date)
    moves = label_calls(calls, load_prices(options.prices), LabelRule())["return"]
    pairs = [(questions(call, options.sentences), move) for call, move in zip(calls, moves, strict=True)]
    documents, moves = zip(*(pair for pair in pairs if pair[0] and pair[1] is not None), strict=True)
    moves, words = np.array(moves), sum(len(words) for each in documents for words in each)
    draws = np.random.default_rng(0).integers(len(moves), size=(300, len(moves)))
    print(f"{len(moves)} calls, {words} words")
    first = None
    for name in options.encoders:
        encoder, started = Encoder(name).loaded(), time.process_time()
        vectors = embed(encoder, documents)
        seconds = (time.process_time() - started) * 10_000 / words
        ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(2, 5, 7)))
        scores = cross_val_predict(ridge, vectors, np.tanh(moves / 0.04), cv=KFold(5))
        areas = np.array([roc_auc_score(moves[draw] > 0, scores[draw]) for draw in draws])
        first = areas if first is None else first
        low, high = np.percentile(areas - first, [2.5, 97.5])
        print(
            f"{name}: AUC {roc_auc_score(moves > 0, scores):.3f}, gain {low:+.3f} to {high:+.3f};",
            f"{seconds:.2f} CPU s for 10,000 words",
            flush=True,
        )


if __name__ == "__main__":
    main()
