"""How far 8-bit preparation moves parses, word vectors and a model's probabilities from floats.

python benchmarks/precision.py CALLS MODEL [--calls 40]
"""

import argparse
import tempfile

import numpy as np
from sampling import sample_calls

from finflag import FlagClassifier
from finflag.amr.scoring import edge_f1, triple_f1
from finflag.documents.corpus import Corpus
from finflag.documents.words import split_words
from finflag.scoring import class_probabilities

SENTENCES = 500


def results(path, precision, calls):
    with tempfile.TemporaryDirectory() as store:
        model = FlagClassifier.load(path, precision=precision, store=store).model_
        scores = class_probabilities(model, Corpus(tuple(calls)))[1]
    sentences = [split_words(each.text) for call in calls for each in call.read().sentences][:SENTENCES]
    vectors = np.vstack([encoding.vectors for encoding in model.preparer.encoder.encode(sentences)])
    return (
        model.preparer.parse(sentences),
        vectors / np.linalg.norm(vectors, axis=1)[:, None],
        scores,
    )


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("source")
    arguments.add_argument("model")
    arguments.add_argument("--calls", type=int, default=40)
    options = arguments.parse_args()
    calls = sample_calls(options.source, options.calls)
    both = (results(options.model, precision, calls) for precision in ("int8", "float"))
    parses, vectors, scores = zip(*both, strict=True)
    cosines, gaps = (vectors[0] * vectors[1]).sum(1), np.abs(scores[0] - scores[1]).max(1)
    print(f"Parses agree at edge F1 {edge_f1(*parses):.1f} and triple F1 {triple_f1(*parses):.1f}")
    print(
        f"Word vectors' cosine: mean {cosines.mean():.4f}, first percentile {np.percentile(cosines, 1):.4f}"
    )
    print(
        f"Probabilities of {len(gaps)} calls differ by {gaps.mean():.4f} on average, {gaps.max():.4f} at most"
    )
    print(f"Their standard deviation across calls is {scores[1][:, -1].std():.4f}")


if __name__ == "__main__":
    main()
