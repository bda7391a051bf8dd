"""Commands that fill, measure and clear the store."""

import time
from typing import Annotated

import typer

from finflag.cli.options import Calls, ParserFile, Preparing, Reading, StoreFolder
from finflag.cli.output import emit, finish
from finflag.progress import log


def prepare(calls: Calls, reading: Reading, preparing: Preparing, parser: ParserFile = None) -> None:
    """Parse and encode documents into the store. Other commands do this themselves for what is missing."""
    from finflag.classifier import FlagClassifier
    from finflag.documents.omissions import report_omissions, unreadable
    from finflag.graphs.stored_graphs import prepare_calls

    started = time.monotonic()
    classifier = FlagClassifier(**preparing, parser=parser, reading=reading)
    corpus, preparer = classifier.corpus(calls), classifier.preparer()
    omissions = unreadable(corpus)
    reused = [prepared.reused for _, prepared in prepare_calls(preparer, corpus.calls, omissions)]
    report_omissions(omissions)
    line = "Prepared %d in %.0f s; %d were in the store already (%s)"
    log.info(line, reused.count(False), time.monotonic() - started, reused.count(True), preparer.store.folder)
    finish(omissions)


def store(
    store: StoreFolder = None,
    clear: Annotated[
        bool, typer.Option("--clear", help="Delete prepared documents and checkpoints.")
    ] = False,
) -> None:
    """Show where the store is and its size, or clear it."""
    from finflag.graphs.store import Store

    opened = Store(store)
    size = opened.size()
    if clear:
        opened.clear()
    emit(f"{opened.folder}: {'removed ' * clear}{size.documents:,} documents, {size.bytes / 1e6:,.1f} MB\n")
