"""Analyses on disk, keyed by content and by everything that shaped them."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from finflag.archive import Archive, DamagedError
from finflag.files import cache_folder, writing
from finflag.graphs.analysis import Analysis

ENTRY = Archive("store entry", 1)
_OWN_FILE = re.compile(r"[0-9a-f]{32}\.safetensors|\.[0-9a-f]{32}\.partial")
_SECONDS_TO_ABANDON = 3600


class StoreSize(NamedTuple):
    documents: int
    bytes: int


class Store:
    """One file a document. Writes are atomic, so any number of processes can share a store."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder) if folder else cache_folder() / "store"

    def path(self, key: str) -> Path:
        return self.folder / "documents" / f"{key}.safetensors"

    def read(self, key: str) -> Analysis | None:
        """The entry, or None where it is missing or damaged."""
        try:
            arrays, header = ENTRY.read(self.path(key))
        except DamagedError:
            return None
        return Analysis(symbols=header["symbols"], **arrays) if header["key"] == key else None

    def write(self, key: str, analysis: Analysis) -> None:
        arrays = dict(vars(analysis))
        ENTRY.write(self.path(key), arrays, {"key": key, "symbols": arrays.pop("symbols")})

    def checkpoint(self, key: str) -> Path:
        """Where an unfinished training run keeps its state."""
        return self.folder / "checkpoints" / f"{key}.safetensors"

    def run(self, key: str) -> Path:
        """Where a study keeps what one finished run of a method found."""
        return self.folder / "runs" / f"{key}.safetensors"

    def index(self, key: str) -> Path:
        """Where the search index of one set of calls is kept."""
        return self.folder / "indexes" / f"{key}.safetensors"

    def _files(self, pattern: str = "*") -> Iterator[Path]:
        """Only files that the store wrote: a user may have named a folder that holds others."""
        for part in ("documents", "checkpoints", "runs", "indexes"):
            yield from (path for path in (self.folder / part).glob(pattern) if _OWN_FILE.fullmatch(path.name))

    def size(self) -> StoreSize:
        documents = total = 0
        for path in self._files():
            with suppress(FileNotFoundError):  # Another process finished its write meanwhile.
                total += path.stat().st_size
                documents += path.parent.name == "documents" and path.suffix == ".safetensors"
        return StoreSize(documents, total)

    def sweep(self) -> None:
        """Remove what killed processes left half written."""
        for path in self._files(".*.partial"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _SECONDS_TO_ABANDON:
                    path.unlink()

    def clear(self) -> None:
        with writing(self.folder):
            for path in list(self._files()):
                path.unlink(missing_ok=True)
