"""The same random calls for every benchmark."""

import random

from finflag.documents.corpus import load_corpus


def sample_calls(source, count):
    calls = load_corpus(source).calls
    return random.Random(0).sample(calls, min(count, len(calls)))
