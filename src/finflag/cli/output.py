"""How commands hand over results, and the exit status."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.table import Table

from finflag.errors import StorageError
from finflag.files import write_atomically
from finflag.progress import log

if TYPE_CHECKING:
    from finflag.documents.omissions import Omission
    from finflag.training.metrics import Metrics

SOME_UNREADABLE = 3


def one_line(text: str) -> str:
    """Without line breaks, or control characters from a user's file that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def protect_inputs(output: Path, inputs: Sequence[Path]) -> None:
    for path in inputs:
        if (
            output.is_file()
            and path.exists()
            and (output.samefile(path) or path.resolve() in output.resolve().parents)
        ):
            raise StorageError(f"{output} is one of this command's inputs; write to another file")


def emit(text: str, output: Path | None = None) -> None:
    """Always UTF-8, whatever the terminal's own encoding."""
    content = text.encode(errors="replace")
    if output:
        write_atomically(output, content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def show_metrics(methods: Mapping[str, "Metrics"]) -> None:
    table = Table("method", "documents", "accuracy", "precision", "recall", "F1", "AUC", box=None)
    for name, each in methods.items():
        figures = each.accuracy, each.precision, each.recall, each.f1, each.auc
        table.add_row(
            name, str(each.documents), *("-" if value is None else f"{value:.3f}" for value in figures)
        )
    Console().print(table)
    for name, each in methods.items():
        if each.collapsed and name != "majority":
            log.warning("%s collapsed: it gives all %d documents the same class", name, each.documents)


def finish(omissions: Sequence["Omission"]) -> None:
    """End with a status of its own if the work is done but for unreadable documents."""
    from finflag.documents.omissions import UNREADABLE

    if count := sum(omission.kind == UNREADABLE for omission in omissions):
        log.error("%d of the documents could not be read, as listed above; the rest are done", count)
        raise typer.Exit(SOME_UNREADABLE)
