"""Writing that leaves either the old file or the whole new one, whenever the process dies."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from finflag.errors import StorageError


def cache_folder() -> Path:
    return Path(os.environ.get("FINFLAG_CACHE") or user_cache_path("finflag"))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a full disk or a refused write into an error that names ``path``."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"{path}: cannot write: {error.strerror or error}") from error


def write_atomically(path: Path, content: bytes) -> None:
    with writing(path):
        if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
            path.write_bytes(content)
            return
        path = path.resolve()
        partial = path.with_name(f".{uuid.uuid4().hex}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
