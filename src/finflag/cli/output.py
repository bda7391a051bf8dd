"""How commands hand over results, and the exit status."""

import re
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from rich.console import Console
from rich.table import Table

from finflag.errors import StorageError
from finflag.files import write_atomically
from finflag.progress import log

if TYPE_CHECKING:
    from finflag.documents.omissions import Omission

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


def show_metrics(methods: Mapping[str, Mapping[str, Any]]) -> None:
    measures = {
        "accuracy": "accuracy",
        "precision": "precision",
        "recall": "recall",
        "f1": "F1",
        "mcc": "MCC",
        "auc": "AUC",
    }
    first = next(iter(methods.values()))
    table = Table(
        "method",
        *measures.values(),
        *["95% interval"] * ("intervals" in first),
        box=None,
        pad_edge=False,
        collapse_padding=True,
    )
    for name, each in methods.items():
        figures = ["-" if each[measure] is None else f"{each[measure]:.3f}" for measure in measures]
        ends = each.get("intervals", {}).get("auc")
        table.add_row(name, *figures, *["{:.3f}-{:.3f}".format(*ends)] if ends else [])
    Console().print(f"On {first['documents']:,} documents:", table, highlight=False)
    for name, each in methods.items():
        if each["collapsed"] and name != "majority":
            log.warning("%s collapsed: it gives all %d documents the same class", name, each["documents"])


def show_study(results: Mapping[str, Any]) -> None:
    show_metrics(results["methods"])
    verdict = results["verdict"]
    emit(
        "\n"
        + "".join(textwrap.fill(line, 100) + "\n" for line in (verdict["headline"], *verdict["evidence"]))
    )


def finish(omissions: Sequence[Omission]) -> None:
    """End with a status of its own if the work is done but for unreadable documents."""
    from finflag.documents.omissions import UNREADABLE

    if count := sum(omission.kind == UNREADABLE for omission in omissions):
        log.error("%d of the documents could not be read, as listed above; the rest are done", count)
        raise typer.Exit(SOME_UNREADABLE)
