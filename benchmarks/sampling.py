"""The same random calls for every benchmark."""

import random

from finflag.documents.corpus import load_corpus


def sample_calls(source, count, *, since=None, until=None):
    calls = load_corpus(source).calls
    calls = [call for call in calls if not ((since and call.date < since) or (until and call.date > until))]
    return random.Random(0).sample(calls, min(count, len(calls)))
