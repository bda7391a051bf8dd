"""Files of AMR graphs."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import penman

from finflag.amr.graph import SentenceGraph
from finflag.amr.notation import decode
from finflag.documents import decoding
from finflag.errors import InputError

SUFFIXES = ".amr", ".amr.gz", ".txt", ".txt.gz", ".penman"
_BLOCK = re.compile(r"^(?=.*\S)(?:[ \t]*#.*\n?)*(?:[ \t]*[^#\s].*\n?)*", re.MULTILINE)


def amr_files(sources: Iterable[Path]) -> list[Path]:
    """The named files, and the AMR files within the named folders, each once."""
    files = []
    for source in sources:
        found = sorted(path for path in source.rglob("[!.]*") if path.name.lower().endswith(SUFFIXES))
        if source.is_dir() and not found:
            raise InputError(f"{source}: holds no file that ends in {', '.join(SUFFIXES)}")
        files += found or [source]
    return list(dict.fromkeys(path.resolve() for path in files))


def blocks(path: Path) -> Iterator[tuple[int, str]]:
    """The first line's number and the text of each graph in a file, gzipped or not."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            content = re.sub(r"\r\n?", "\n", decoding.decode(file.read()))
    except (OSError, EOFError, zlib.error, InputError) as error:
        raise InputError(f"{path}: cannot read AMR graphs: {error}") from error
    line, position = 1, 0
    for block in _BLOCK.finditer(content):
        line, position = line + content.count("\n", position, block.start()), block.start()
        if re.search(r"^\s*(?:\(|# ::(?:tok|snt)\s)", block[0], re.MULTILINE):
            yield line, block[0]


def read_block(path: Path, line: int, text: str) -> SentenceGraph:
    try:
        return decode(text)
    except (penman.DecodeError, InputError, RecursionError) as error:
        raise InputError(f"{path}, line {line}: {getattr(error, 'message', error)}") from error


def read_graphs(path: Path) -> Iterator[SentenceGraph]:
    return (read_block(path, line, text) for line, text in blocks(path))
