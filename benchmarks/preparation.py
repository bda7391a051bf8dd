"""All of `prepare` for a call, beside one plain pass of the default encoder and beside the paper's stack.

    python benchmarks/preparation.py CALLS [--calls 12] [--paper]

The paper's stack is timed on the shortest call. Its parser is stood in for by BART-large with RANDOM weights,
decoding greedily in sorted batches, a step for each word, node and edge, as a transition parser does. Its
encoder is BERT-base, FinBERT's size, a sentence at a time.
"""

import argparse
import statistics
import tempfile
import time

import torch
import transformers
from sampling import sample_calls

from finflag.documents.words import split_words
from finflag.encoder import pretrained
from finflag.graphs.preparation import Preparer
from finflag.graphs.store import Store

BERT = "google-bert/bert-base-uncased"
BATCH = 32


def timed(work, *arguments):
    started = time.perf_counter()
    with torch.inference_mode():
        work(*arguments)
    return time.perf_counter() - started


def prepare(preparer, calls):
    """Read, split, parse, encode, write to an empty store, and build the graph."""
    with tempfile.TemporaryDirectory() as folder:
        preparer.store = Store(folder)
        for prepared in preparer.prepare(call.read() for call in calls):
            prepared.graph()


def sentences_of(call):
    return sorted((sentence.text for sentence in call.read().sentences), key=len)


def plain_pass(tokenizer, model, documents, batch):
    for texts in documents:
        for start in range(0, len(texts), batch):
            model(
                **tokenizer(texts[start : start + batch], padding=True, truncation=True, return_tensors="pt")
            )


def decode(model, graphs):
    for start in range(0, len(graphs), BATCH):
        batch = graphs[start : start + BATCH]
        steps = max(len(graph.words) + len(graph.nodes) + len(graph.edges) for graph in batch)
        pieces = torch.randint(4, 500, (len(batch), max(len(graph.words) for graph in batch) + 2))
        model.generate(pieces, min_new_tokens=steps, max_new_tokens=steps, num_beams=1, do_sample=False)


def against_the_paper(preparer, call):
    texts = sentences_of(call)
    graphs = preparer.parse([split_words(text) for text in texts])
    bart = transformers.BartForConditionalGeneration(transformers.BartConfig()).eval()
    parsing = timed(decode, bart, graphs)
    encoding = timed(plain_pass, *pretrained.load(BERT), [texts], 1)
    print(f"One call of {len(texts)} sentences: BART-large {parsing:.1f} s, BERT-base {encoding:.1f} s")
    for name, each in (("default encoder", preparer), ("BERT-base", Preparer(encoder=BERT))):
        each.encoder.loaded()
        each.parse([split_words(texts[0])])  # Loading the models is timed on neither side.
        seconds = timed(prepare, each, [call])
        print(f"  finflag, {name}: {seconds:.2f} s, {(parsing + encoding) / seconds:.0f}x faster")


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("source")
    arguments.add_argument("--calls", type=int, default=12)
    arguments.add_argument("--rounds", type=int, default=3)
    arguments.add_argument("--paper", action="store_true", help="time the paper's stack too, in minutes")
    options = arguments.parse_args()
    warm_up, *calls = sample_calls(options.source, options.calls + 1)
    preparer, documents = Preparer(), [sentences_of(call) for call in calls]
    plain = pretrained.load(preparer.encoder.name)
    timed(prepare, preparer, [warm_up])
    timed(plain_pass, *plain, [sentences_of(warm_up)], BATCH)
    rounds = [
        (timed(prepare, preparer, calls), timed(plain_pass, *plain, documents, BATCH))
        for _ in range(options.rounds)
    ]
    ours, theirs = (statistics.median(each) / len(calls) for each in zip(*rounds, strict=True))
    print(f"{len(calls)} calls of {statistics.mean(map(len, documents)):.0f} sentences")
    print(f"prepare {ours:.3f} s a call; a plain pass {theirs:.3f} s; ratio {ours / theirs:.2f}")
    if options.paper:
        against_the_paper(preparer, min(calls, key=lambda call: len(call.read().text)))


if __name__ == "__main__":
    main()
