"""Commands that train and apply document models."""

import json
from pathlib import Path
from typing import Annotated

import typer

from finflag.cli.options import (
    BUNDLED,
    AnyParser,
    Calls,
    History,
    Json,
    ModelFolder,
    OutputFile,
    OutputFolder,
    Overwrite,
    Preparing,
    Prices,
    Reading,
    Rule,
    Settings,
    TestFrom,
    TestUntil,
)
from finflag.cli.output import emit, finish, show_metrics
from finflag.progress import log


def train(
    calls: Calls,
    output: OutputFolder,
    prices: Prices,
    rule: Rule,
    settings: Settings,
    preparing: Preparing,
    reading: Reading,
    until: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Leave out later calls.")] = None,
    start: Annotated[
        Path | None,
        typer.Option("--from", metavar="MODEL", help="Fine-tune this model: a folder, or bundled."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model. The newest fifth of the calls chooses the epoch. A killed run resumes."""
    from finflag.workflow import Workflow

    workflow = Workflow(**settings, **preparing, reading=reading)
    workflow.fit(
        calls, prices=prices, rule=rule, until=until, start=start, output=output, overwrite=overwrite
    )
    log.info("Wrote the model to %s", output)
    finish(workflow.omissions_)


def evaluate(
    calls: Calls,
    preparing: Preparing,
    prices: Prices,
    reading: Reading,
    model: ModelFolder = BUNDLED,
    history: History = None,
    test_from: TestFrom = None,
    test_until: TestUntil = None,
    include_seen: Annotated[
        bool, typer.Option("--include-seen", help="Score training documents too.")
    ] = False,
    as_json: Json = False,
    any_parser: AnyParser = False,
) -> None:
    """Measure a model on labelled calls that it has not seen."""
    from finflag.documents.omissions import report_omissions
    from finflag.workflow import Workflow

    workflow = Workflow.load(model, **preparing, any_parser=any_parser, reading=reading)
    result = workflow.evaluate(
        calls,
        prices=prices,
        history=history,
        test_from=test_from,
        test_until=test_until,
        include_seen=include_seen,
    )
    report_omissions(result.omissions)
    log.info("Scored on %s", result.scored_on)
    if as_json:
        emit(json.dumps(vars(result.metrics) | {"scored_on": result.scored_on}) + "\n")
    else:
        show_metrics({"flag": vars(result.metrics)})
    finish(result.omissions)


def predict(
    calls: Calls,
    preparing: Preparing,
    reading: Reading,
    model: ModelFolder = BUNDLED,
    history: History = None,
    output: OutputFile = None,
    any_parser: AnyParser = False,
) -> None:
    """Score documents: id, prediction, and the probability of "up" or of the second class."""
    from finflag.documents.omissions import report_omissions
    from finflag.spreadsheet import to_csv
    from finflag.workflow import Workflow

    workflow = Workflow.load(model, **preparing, any_parser=any_parser, reading=reading)
    result = workflow.predictions(calls, history=history)
    emit(to_csv(result.table), output)
    report_omissions(result.omissions)
    finish(result.omissions)


def demo(output: OutputFolder, overwrite: Overwrite = False) -> None:
    """Write made-up calls and prices, for trying the other commands."""
    from finflag.study.made_up import write_made_up

    write_made_up(output, overwrite=overwrite)
    log.info("Wrote made-up calls, prices and one longer call to %s. Nothing in them is real.", output)
