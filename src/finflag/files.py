"""Writing that leaves either the old file or the whole new one, whenever the process dies."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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


@dataclass(frozen=True)
class OutputFolder:
    """A folder in which finflag owns ``names``, and leaves all else alone. All of them change, or none.

    New contents are written aside, and one rename commits them. Whoever opens the folder next
    completes a swap that was cut short. The last name arrives last, so it marks a whole folder.
    """

    path: Path
    names: tuple[str, ...]

    def settle(self) -> None:
        ready = self.path / ".finflag-ready"
        if not ready.is_dir():
            return
        with writing(self.path):
            arriving = [name for name in self.names if (ready / name).exists()]
            for name in reversed(arriving):
                if (self.path / name).exists():
                    (self.path / name).rename(ready / f"replaced-{name}")
            for name in arriving:
                (ready / name).rename(self.path / name)
            shutil.rmtree(ready)

    def check(self, *, overwrite: bool) -> None:
        """Raise now what :meth:`staged` would raise after hours of work."""
        with writing(self.path):
            self.settle()
            present = [name for name in self.names if (self.path / name).exists()]
            if present and not overwrite:
                raise StorageError(f"{self.path} already holds {present[-1]}; give --overwrite to replace it")
            nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
            tempfile.TemporaryFile(dir=nearest).close()

    @contextmanager
    def staged(self, *, overwrite: bool) -> Iterator[Path]:
        """An empty folder to fill with all of ``names``."""
        self.check(overwrite=overwrite)
        staging = self.path / f".finflag-{uuid.uuid4().hex}"
        try:
            with writing(self.path):
                staging.mkdir(parents=True)
                yield staging
                self.check(overwrite=overwrite)
                staging.rename(self.path / ".finflag-ready")
            self.settle()
        finally:
            shutil.rmtree(staging, ignore_errors=True)
