"""Whatever holds a user's documents (files, folders, tables, frames, strings) to a list of calls."""

import dataclasses
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from finflag.documents.call import Call, Failure, ReadOptions
from finflag.documents.call_columns import find_columns, overrides
from finflag.documents.call_tables import CallTable, open_table, read_calls, with_header
from finflag.documents.document import Document
from finflag.documents.header import read_file_name
from finflag.documents.reader import TRANSCRIPT_SUFFIXES, is_turn_table, read_file, read_text
from finflag.documents.tables import (
    TABLE_SUFFIXES,
    format_suffix,
    from_frame,
    is_frame,
    is_text_table,
    visible_files,
)
from finflag.errors import InputError

__all__ = ["Call", "Corpus", "Failure", "ReadOptions", "load_corpus"]

_LONGEST_PATH = 1024
_PATH_START = re.compile(r"(?:~|\.\.?|[A-Za-z]:|\\)?[/\\]\w")


@dataclass(frozen=True)
class Corpus:
    """The calls in input order, and everything that gave none. No two of either share an id."""

    calls: tuple[Call, ...]
    failures: tuple[Failure, ...] = ()
    ids: tuple[str, ...] = ()  # of both, in input order


def load_corpus(source: object, options: ReadOptions | None = None, *, need_text: bool = True) -> Corpus:
    """Find the calls in a file, a folder, a data frame, a text, or a sequence of texts and paths.

    A source that cannot be used at all raises `InputError`. One bad file or row among others becomes a
    `Failure`, or raises from `Call.read`. With `need_text` off, tickers and dates are enough.
    """
    loader = _Loader(options or ReadOptions(), need_text)
    overrides(loader.options)  # A bad option is one error, not a failure of every file.
    if is_frame(source):
        entries = list(read_calls(CallTable(from_frame(source)), loader.options, need_text=need_text))
    elif isinstance(source, str | os.PathLike):
        entries = list(loader.item(source, "0"))
    elif isinstance(source, Iterable) and not isinstance(source, bytes | Mapping):
        entries = list(loader.batch((item, str(number)) for number, item in enumerate(source)))
    else:
        raise InputError(f"expected a path, a text, a data frame or a list, not {type(source).__name__}")
    if not entries:
        raise InputError("there are no documents to read")
    entries = _with_distinct_ids(entries)
    calls = _with_one_spelling_a_label([entry for entry in entries if isinstance(entry, Call)])
    failures = tuple(entry for entry in entries if isinstance(entry, Failure))
    return Corpus(tuple(calls), failures, tuple(entry.id for entry in entries))


@dataclass(frozen=True)
class _Loader:
    options: ReadOptions
    need_text: bool

    def batch(self, items: Iterable[tuple[object, str]]) -> Iterator[Call | Failure]:
        for item, name in items:
            try:
                yield from self.item(item, name)
            except InputError as error:
                yield Failure(name, str(error))

    def item(self, item: object, name: str) -> Iterator[Call | Failure]:
        if path := as_path(item):
            yield from self.folder(path) if path.is_dir() else self.file(path, path.stem)
        elif isinstance(item, str):
            yield self.document(name, partial(read_text, item))
        else:
            raise InputError(f"item {name} is neither a text nor a path: {repr(item)[:40]}")

    def folder(self, folder: Path) -> Iterator[Call | Failure]:
        paths = visible_files(folder)
        if not paths:
            raise InputError(f"{folder}: the folder holds no files")
        stems = Counter(path.stem for path in paths)
        for path in paths:
            name = path.stem if stems[path.stem] == 1 else path.relative_to(folder).as_posix()
            try:
                yield from self.file(path, name)
            except InputError as error:
                yield Failure(name, str(error))

    def file(self, path: Path, name: str) -> Iterator[Call | Failure]:
        if not path.is_file():
            raise InputError(f"{path}: not a file that can be read")
        if table := self.table_in(path):
            yield from read_calls(table, self.options, need_text=self.need_text)
        elif path.suffix.lower() in TRANSCRIPT_SUFFIXES:
            yield _with_folder_name(self.document(name, partial(read_file, path.absolute())), path)
        else:
            known = " ".join(sorted(TRANSCRIPT_SUFFIXES | TABLE_SUFFIXES))
            raise InputError(f"{path}: not a kind of file that finflag reads ({known})")

    def table_in(self, path: Path) -> CallTable | None:
        if format_suffix(path) in TABLE_SUFFIXES or is_text_table(path):
            return open_table(path, self.options)
        if format_suffix(path) != ".json":
            return None
        # A JSON file is one transcript, unless its records are whole documents or the turns of several calls.
        try:
            table = open_table(path, self.options)
            columns = find_columns(
                table.frame.columns, dataclasses.replace(self.options, input_columns=()), table.name
            )
        except InputError:
            return None
        details = [name for name in (columns.ticker, columns.date) if name and name.lower() != "timestamp"]
        if any(table.frame[name].drop_nulls().n_unique() > 1 for name in details):
            return table
        names_documents = columns.id or columns.label or self.options.text_column
        return (
            table if names_documents and table.frame.height > 1 and not is_turn_table(table.frame) else None
        )

    def document(self, name: str, fetch: Callable[[], Document]) -> Call | Failure:
        return with_header(dataclasses.replace(overrides(self.options), id=name, fetch=fetch))


def _with_folder_name(entry: Call | Failure, path: Path) -> Call | Failure:
    """Some corpora keep each call in a folder named for it, as in `20190130_XYZ/text.txt`."""
    if isinstance(entry, Failure) or entry.ticker or entry.date:
        return entry
    folder = read_file_name(path.absolute().parent.name)
    # A date alone may be a download's, and a folder with several transcripts is not one call's.
    if not (folder.ticker and folder.date) or sum(1 for _ in path.parent.glob(f"*{path.suffix}")) > 1:
        return entry
    return entry.completed_from(folder)


def as_path(item: object) -> Path | None:
    """The path that `item` names, or None for a text. A mistyped path must never be scored as a text."""
    if not isinstance(item, str | os.PathLike):
        return None
    if isinstance(item, str) and (not item.strip() or len(item) > _LONGEST_PATH or "\n" in item.strip()):
        return None
    path = Path(os.path.expanduser(item))  # noqa: PTH111 (pathlib's raises for a text such as "~5% growth")
    if os.path.exists(path):  # noqa: PTH110 (pathlib's raises for a sentence too long to be a file name)
        return path
    if isinstance(item, str) and not _looks_like_path(item.strip()):
        return None
    raise InputError(f"{item}: no such file or folder")


def _looks_like_path(text: str) -> bool:
    has_suffix = format_suffix(Path(text)) in TRANSCRIPT_SUFFIXES | TABLE_SUFFIXES
    is_one_word = len(text.split()) == 1 and text.isascii() and not text.endswith((".", "!", "?"))
    return has_suffix or is_one_word or bool(_PATH_START.match(text)) or text.endswith(("/", "\\"))


def _with_distinct_ids(entries: list[Call | Failure]) -> list[Call | Failure]:
    """Number the repeats of an id from `id#2` on."""
    taken = {entry.id for entry in entries}
    repeats: Counter[str] = Counter()
    distinct = []
    for entry in entries:
        name = entry.id
        repeats[entry.id] += 1
        if repeats[entry.id] > 1:
            while (name := f"{entry.id}#{repeats[entry.id]}") in taken:
                repeats[entry.id] += 1
            taken.add(name)
        distinct.append(dataclasses.replace(entry, id=name))
    return distinct


def usual_spellings(labels: Iterable[object]) -> dict[Any, str]:
    """Make `Up` and `up` one class, spelled the commoner way."""
    usual: dict[str, str] = {}
    counts = Counter(label for label in labels if isinstance(label, str))
    return {label: usual.setdefault(label.casefold(), label) for label, _ in counts.most_common()}


def _with_one_spelling_a_label(calls: list[Call]) -> list[Call]:
    usual = usual_spellings(call.label for call in calls)
    return [dataclasses.replace(call, label=usual[call.label]) if call.label else call for call in calls]
