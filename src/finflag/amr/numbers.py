"""The values of numbers, however they are spelt."""

import re
from collections.abc import Sequence
from decimal import Decimal

_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]

CARDINALS = {word: value for value, word in enumerate(_SMALL)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
ORDINALS = {word: value for value, word in enumerate(_ORDINALS, 1)}
SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_DIGITS = re.compile(r"(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,20})(?:\.\d{1,12})?|\.\d{1,12}", re.ASCII)
_SUFFIXED = re.compile(r"([\d.,]+)([a-z]+)", re.ASCII)


def digits(word: str) -> Decimal | None:
    return Decimal(word.replace(",", "")) if _DIGITS.fullmatch(word) else None


def ordinal(word: str) -> int | None:
    match = re.fullmatch(r"(\d{1,9})(?:st|nd|rd|th)", word, re.ASCII)
    return int(match[1]) if match else ORDINALS.get(word)


def abbreviated(word: str) -> Decimal | None:
    """The value of ``2.5bn``. Only beside a currency is that no length or brand."""
    match = _SUFFIXED.fullmatch(word)
    value = digits(match[1]) if match and match[2] in _SHORT_SCALES else None
    return value * _SHORT_SCALES[match[2]] if match and value is not None else None


def read_number(words: Sequence[str], start: int) -> tuple[Decimal, int, int] | None:
    """The number that begins at a lower-case word: its value, the scale spoken in it, and its end.

    >>> read_number(["2.5", "billion", "users"], 0)
    (Decimal('2500000000.0'), 1000000000, 2)
    """
    padded = [*words[start : start + 8], "", "", ""]
    value, used = digits(padded[0]), 1
    if value is None:
        if padded[0] not in CARDINALS:
            return None
        value = Decimal(CARDINALS[padded[0]])
        units = 2 if padded[1] == "-" else 1
        if padded[0] in _TENS and 0 < CARDINALS.get(padded[units], 0) < 10:
            value, used = value + CARDINALS[padded[units]], units + 1
    scale = 1
    while SCALES.get(padded[used], 0) > scale:
        scale, used = scale * SCALES[padded[used]], used + 1
    return value * scale, scale, start + used


def write_number(value: Decimal | int) -> str:
    return format(Decimal(value).normalize(), "f")


def value_of(word: str) -> str | None:
    """The constant for one lower-case word: ``1,200``, ``nine``, ``third``, ``1990s``."""
    found = read_number([re.sub(r"^[$€£]|(?<=\d)[sx%]$", "", word)], 0)
    value = found[0] if found else ordinal(word) or SCALES.get(word.removesuffix("s"))
    return None if value is None else write_number(value)
