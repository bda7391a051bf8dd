"""Arrays and a JSON header in one checksummed safetensors file. Everything finflag stores is an archive."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from finflag.errors import ModelError
from finflag.files import write_atomically

Arrays = Mapping[str, np.ndarray]


class DamagedError(ModelError):
    """An archive is missing, or is not what was written."""


def fingerprint(*parts: Any) -> str:
    """A short name for JSON-like values that changes when any of them does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def checksum(arrays: Arrays, header: str = "") -> str:
    total = zlib.crc32(header.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), total)
        total = zlib.crc32(array.reshape(-1).data, total)
    return f"{total:08x}"


@dataclass(frozen=True)
class Archive:
    """One kind of stored file, at the version that this release writes."""

    kind: str
    version: int

    def write(self, path: Path, arrays: Arrays, header: Mapping[str, Any]) -> None:
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        text = json.dumps({"format": self.kind, "version": self.version, **header}, ensure_ascii=False)
        # A single key, since safetensors writes several in no fixed order.
        write_atomically(path, save(arrays, {"finflag": checksum(arrays, text) + text}))

    def read(self, path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        try:
            with safe_open(path, "numpy") as file:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                stamped = (file.metadata() or {}).get("finflag", "")
        except (OSError, SafetensorError) as error:
            raise DamagedError(f"{path}: not a readable finflag {self.kind} ({error})") from error
        if checksum(arrays, stamped[8:]) != stamped[:8]:
            raise DamagedError(f"{path}: damaged, or not a finflag {self.kind}: its checksum does not match")
        header = json.loads(stamped[8:])
        kind, version = header.pop("format"), header.pop("version")
        if kind != self.kind:
            raise ModelError(f"{path}: holds a finflag {kind}, not a {self.kind}")
        if version > self.version:
            raise ModelError(f"{path}: written in {kind} format {version}; upgrade finflag to open it")
        return arrays, header
