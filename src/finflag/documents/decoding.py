"""Bytes to text."""

from charset_normalizer import from_bytes

from finflag.errors import InputError


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16 or UTF-32 with a byte-order mark, or Windows-1252."""
    # Left to choose among all code pages, the library takes English with one accent for Baltic or Turkish.
    # The threshold is out of reach because tables and markup look like noise to it, and what a file
    # declares is ignored because saving it again rarely updates that.
    match = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=100, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError("not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)
