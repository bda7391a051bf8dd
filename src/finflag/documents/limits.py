"""How large a document may be. Everything below these sizes is read in linear time."""

from finflag.errors import InputError

MAX_WORDS = 200_000
MAX_BYTES = 50_000_000


def check_size(size: int, *, what: str = "file") -> None:
    """Refuse more than 50 MB."""
    if size > MAX_BYTES:
        raise InputError(f"too large: the {what} is over the limit of {MAX_BYTES // 1_000_000} MB")


def count_words(text: str, *, already: int = 0) -> int:
    """Add the words of ``text`` to those ``already`` read, and refuse a total over the limit."""
    check_size(len(text), what="text")
    total = already + len(text.split(maxsplit=MAX_WORDS))
    if total > MAX_WORDS:
        raise InputError(f"too long: over the limit of {MAX_WORDS:,} words")
    return total
