"""The ``finflag`` command. Commands import what they need when they run, so ``--help`` is instant."""

import atexit
import gc
import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from finflag.cli import amr, inputs, insight, models, store, study
from finflag.cli.options import with_groups
from finflag.cli.output import one_line
from finflag.errors import FinflagError
from finflag.progress import log

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

for _panel, _commands in {
    "Models": (
        study.study,
        models.predict,
        insight.explain,
        insight.search,
        models.train,
        models.evaluate,
        models.demo,
    ),
    "Inputs": (inputs.read, inputs.label, store.prepare, store.store),
    "AMR": (amr.parse, amr.export, amr.train_parser, amr.evaluate_parser),
}.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(with_groups(_command))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(version("finflag"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Classify long financial documents with AMR graphs and graph attention."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar replaces standard error while it is shown.
        prefix = "" if record.levelno < logging.WARNING else f"{record.levelname.lower()}: "
        print(prefix + one_line(record.getMessage()), file=sys.stderr)


def _skip_last_collection() -> None:
    """It takes a second. But Triton would report what is left as leaks."""
    if "triton" not in sys.modules:
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    # OpenMP's idle threads spin by default, which slows training tenfold when another job shares a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
    # Importing torch makes a million objects, and the collector's usual pace spends a second walking them.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)
    log.handlers = [_Messages()]
    log.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="finflag")
    except FinflagError as error:
        log.error("%s", error)
        sys.exit(1)
    except OSError as error:
        log.error("%s%s", f"{error.filename}: " if error.filename else "", error.strerror or error)
        sys.exit(1)
