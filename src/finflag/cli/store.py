"""Commands that fill, measure and clear the store."""

import time
from typing import Annotated

import typer

from finflag.cli.options import Calls, ParserFile, Preparing, Reading, StoreFolder, option
from finflag.cli.output import emit, finish
from finflag.progress import log, span


def prepare(
    calls: Calls,
    reading: Reading,
    preparing: Preparing,
    parser: ParserFile = None,
    scheduler: Annotated[
        str | None, option("Preparing", "Spread the work over this Dask cluster.", "ADDRESS")
    ] = None,
) -> None:
    """Parse and encode documents into the store. Other commands do this themselves for what is missing."""
    from finflag.documents.omissions import report_omissions
    from finflag.workflow import Workflow

    started = time.monotonic()
    workflow = Workflow(**preparing, parser=parser, reading=reading)
    made, reused, omissions = workflow.prepare(calls, scheduler=scheduler)
    report_omissions(omissions)
    log.info(
        "Prepared %d in %s; %d were in the store already", made, span(time.monotonic() - started), reused
    )
    finish(omissions)


def store(
    store: StoreFolder = None,
    clear: Annotated[
        bool, typer.Option("--clear", help="Delete documents, runs, checkpoints and indexes.")
    ] = False,
) -> None:
    """Show where the store is and its size, or clear it."""
    from finflag.graphs.store import Store

    opened = Store(store)
    size = opened.size()
    if clear:
        opened.clear()
    emit(f"{opened.folder}: {'removed ' * clear}{size.documents:,} documents, {size.bytes / 1e6:,.1f} MB\n")
