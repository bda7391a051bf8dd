"""The ``study`` command, and its experiment files."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from finflag.cli.options import (
    Calls,
    OutputFolder,
    Overwrite,
    Preparing,
    Prices,
    Reading,
    Rule,
    Settings,
    TestFrom,
    TestUntil,
    option,
)
from finflag.cli.output import finish, show_study
from finflag.errors import InputError
from finflag.progress import log

_PANEL = "Experiment"
_TUNED = "learning_rate", "layers", "heads", "width", "batch_size"
_Values = Annotated[str | None, option(_PANEL, "One value, or several to choose among on validation.", "A,B")]


def _read_experiment(context: typer.Context, path: Path | None) -> Any:
    """Make the file's entries the options' defaults, and keep its grid in the context."""
    if path is None:
        return None
    from finflag.documents.decoding import decode

    try:
        entries = tomllib.loads(decode(path.read_bytes()))
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: not TOML: {error}") from error
    entries = {key.replace("-", "_"): value for key, value in entries.items()}
    context.meta["grid"] = grids = entries.pop("grid", ())
    tables = [each for each in (grids if isinstance(grids, list) else [grids]) if isinstance(each, dict)]
    in_grids = {key.replace("-", "_") for table in tables for key in table}
    options = {each.name for each in context.command.params} - {"experiment", "overwrite", "calls"}
    for key, value in entries.items():
        if key not in options or isinstance(value, dict):
            raise InputError(f"{path}: {key} is neither a [[grid]] nor an option that a file can give")
        if key in _TUNED and key in in_grids:
            raise InputError(
                f"{path}: {key} at the top would replace the grids' own; move it into a [[grid]]"
            )
        if isinstance(value, list) and key not in (*_TUNED, "methods", "sectors", "inputs"):
            raise InputError(f"{path}: {key} takes one value, not a list")
    context.default_map = {
        key: ",".join(map(str, value)) if isinstance(value, list) else str(value)
        for key, value in entries.items()
    }
    return path


def _numbers(name: str, text: str) -> list[Any]:
    try:
        return [(float if name == "learning_rate" else int)(each) for each in text.split(",")]
    except ValueError as error:
        raise InputError(
            f"--{name.replace('_', '-')} takes numbers with commas between them, not {text!r}"
        ) from error


def _experiment(
    context: typer.Context,
    experiment: Annotated[
        Path | None,
        typer.Option(
            help="A TOML file of these options, and of grids. The command line overrides it.",
            rich_help_panel=_PANEL,
            callback=_read_experiment,
            is_eager=True,
        ),
    ] = None,
    methods: Annotated[
        str | None,
        option(
            _PANEL,
            "all, or some of: flag, vectors-tfidf, vectors, tfidf, majority (the default five), "
            "flag-no-amr, gat, gcn, ggnn, pna, stockgnn, lm.",
            "A,B",
        ),
    ] = None,
    seeds: Annotated[int, option(_PANEL, "Train each network so many times, and average.")] = 1,
    by_sector: Annotated[
        bool,
        typer.Option("--by-sector/--no-by-sector", help="A model for each sector.", rich_help_panel=_PANEL),
    ] = False,
    sectors: Annotated[str | None, option(_PANEL, "Use only these sectors' calls.", "A,B")] = None,
    walk_forward: Annotated[
        bool,
        typer.Option(
            "--walk-forward/--no-walk-forward", help="Train anew for each test year.", rich_help_panel=_PANEL
        ),
    ] = False,
    validation_share: Annotated[float, option(_PANEL, "Of the calls before the test period.")] = 0.2,
    learning_rate: _Values = None,
    layers: _Values = None,
    heads: _Values = None,
    width: _Values = None,
    batch_size: _Values = None,
) -> Any:
    given = {name: value for name, value in locals().items() if value is not None}
    from finflag.study.experiment import Experiment

    overrides = {name: _numbers(name, given.pop(name)) for name in _TUNED if name in given}
    plan = {name: value for name, value in given.items() if name not in ("context", "experiment")}
    return Experiment(**plan, grid=context.meta.get("grid", ()), overrides=overrides)


def study(
    calls: Calls,
    output: OutputFolder,
    plan: Annotated[Any, _experiment],
    prices: Prices,
    rule: Rule,
    settings: Settings,
    preparing: Preparing,
    reading: Reading,
    test_from: TestFrom = None,
    test_until: TestUntil = None,
    overwrite: Overwrite = False,
) -> None:
    """Does the text predict the label? Train on older calls, test on newer, and compare with baselines."""
    from finflag.classifier import FlagClassifier
    from finflag.study.run import run_study

    result = run_study(
        calls,
        output,
        prices=prices,
        rule=rule,
        test_from=test_from,
        test_until=test_until,
        experiment=plan,
        classifier=FlagClassifier(**settings, **preparing, reading=reading),
        overwrite=overwrite,
    )
    show_study(result.results)
    log.info("Wrote the study to %s; start with report.html", output)
    finish(result.omissions)
