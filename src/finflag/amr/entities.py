"""Numbers, money, percentages, dates and quarters, built by rule: the corpora have few, and often wrong."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from finflag.amr.graph import Node, SentenceGraph
from finflag.amr.numbers import CARDINALS, abbreviated, digits, ordinal, read_number, write_number

_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
_SIGNS |= {"usd": "dollar", "eur": "euro", "gbp": "pound", "jpy": "yen", "chf": "franc"}
_SIGNS |= {"aud": "dollar", "cad": "dollar", "cny": "yuan", "rmb": "yuan"}
_CURRENCIES = {
    word: word.removesuffix("s") for word in ("dollar", "dollars", "euro", "euros", "cents", "yen")
}
_MONTHS = {name: number for number in range(1, 13) for name in (calendar.month_name[number].lower(),)}
_MONTHS |= {name[:3]: number for name, number in _MONTHS.items()} | {"sept": 9}
_BEFORE_A_MONTH = {
    "in",
    "of",
    "since",
    "last",
    "through",
    "until",
    "early",
    "late",
    "by",
    "to",
    "from",
    "and",
}
_QUARTER = re.compile(r"q([1-4])|([1-4])q(\d\d|\d{4})?")
_YEAR = re.compile(r"(?:fy)?((?:19|20)\d\d)|(?:fy|['’])(\d\d)")
_RANGE = re.compile(r"([\d.,]+)[-–]([\d.,]+)")


class Branch(NamedTuple):
    role: str
    node: Node
    below: tuple[Branch, ...] = ()


@dataclass(frozen=True)
class Entity:
    """Words ``start`` to ``end``. The parser joins ``head`` to the sentence; the rest hangs from it."""

    start: int
    end: int
    head: Node
    branches: tuple[Branch, ...] = ()

    @property
    def anchor(self) -> int:
        return self.head.anchor or 0

    def expand(self, graph: SentenceGraph, head: int) -> None:
        pending = [(head, branch) for branch in self.branches]
        for parent, (role, node, below) in pending:
            child = graph.attach(parent, role, node)
            pending += [(child, branch) for branch in below]


class _Amount(NamedTuple):
    """A number or a range of two, and the position after it."""

    node: Node
    below: tuple[Branch, ...]
    end: int


def _constant(value: Decimal | int, anchor: int) -> Node:
    return Node(write_number(value), anchor, constant=True)


def _word(words: list[str], index: int) -> str:
    return words[index] if 0 <= index < len(words) else ""


def _amount(words: list[str], start: int, *, money: bool = False) -> _Amount | None:
    word = _word(words, start)
    if match := _RANGE.fullmatch(word):
        low, high = digits(match[1]), read_number([match[2], *words[start + 1 : start + 3]], 0)
        if low is None or high is None:
            return None
        ends = Branch("op", _constant(low * high[1], start)), Branch("op", _constant(high[0], start))
        return _Amount(Node("between", start), ends, start + high[2])
    if money and (short := abbreviated(word)) is not None:
        return _Amount(_constant(short, start), (), start + 1)
    if not (found := read_number(words, start)):
        return None
    value, scale, end = found
    # In "2 to 3 billion" the first number borrows the second's scale.
    if scale == 1 and _word(words, end) in ("to", "-", "–", "and", "or"):
        upper = read_number(words, end + 1 + (_word(words, end + 1) in _SIGNS))
        if upper and upper[1] > 100 and upper[0] / 5 <= value * upper[1] < upper[0]:
            value *= upper[1]
    return _Amount(_constant(value, start), (), end)


def _money(words: list[str], start: int) -> Entity | None:
    signed = words[start] in _SIGNS
    if not (amount := _amount(words, start + signed, money=signed)):
        return None
    spelt = _word(words, amount.end) in _CURRENCIES
    if not signed and not spelt:
        return None
    unit = Node(_SIGNS[words[start]], start) if signed else Node(_CURRENCIES[words[amount.end]], amount.end)
    branches = Branch("quant", amount.node, amount.below), Branch("unit", unit)
    return Entity(start, amount.end + spelt, Node("monetary-quantity", unit.anchor), branches)


def _percentage(words: list[str], start: int) -> Entity | None:
    if not (amount := _amount(words, start)):
        return None
    after = _word(words, amount.end), _word(words, amount.end + 1)
    length = 1 if after[0] in ("%", "percent") else 2 if after == ("per", "cent") else 0
    if not length:
        return None
    value = Branch("value", amount.node, amount.below)
    return Entity(start, amount.end + length, Node("percentage-entity", amount.end), (value,))


def _basis_points(words: list[str], start: int) -> Entity | None:
    if not (amount := _amount(words, start)):
        return None
    unit = amount.end + (_word(words, amount.end) == "-")
    spelt = _word(words, unit) == "basis" and _word(words, unit + 1) in ("point", "points")
    if not spelt and _word(words, unit) not in ("bp", "bps"):
        return None
    branches = Branch("quant", amount.node, amount.below), Branch("mod", Node("basis", unit))
    return Entity(start, unit + spelt + 1, Node("point", unit + spelt), branches)


def _multiple(words: list[str], start: int) -> Entity | None:
    """As in "debt is 2.5x earnings"."""
    if not words[start].endswith("x") or (value := digits(words[start][:-1])) is None:
        return None
    return Entity(start, start + 1, Node("product-of", start), (Branch("op", _constant(value, start)),))


def _year(words: list[str], index: int) -> Branch | None:
    match = _YEAR.fullmatch(_word(words, index))
    if not match:
        return None
    year = int(match[1]) if match[1] else int(match[2]) + (1900 if match[2] > "69" else 2000)
    return Branch("year", _constant(year, index))


def _dated(words: list[str], start: int, end: int, anchor: int, branches: list[Branch]) -> Entity:
    """A date that takes in the year after it, if one follows."""
    skip = _word(words, end) in (",", "of")
    if year := _year(words, end + skip):
        end, branches = end + skip + 1, [*branches, year]
    return Entity(start, end, Node("date-entity", anchor), tuple(branches))


def _quarter(words: list[str], start: int) -> Entity | None:
    if match := _QUARTER.fullmatch(words[start]):
        branches = [Branch("quarter", _constant(int(match[1] or match[2]), start))]
        if match[3]:
            year = int(match[3])
            century = 0 if len(match[3]) == 4 else 1900 if year >= 69 else 2000
            branches.append(Branch("year", _constant(century + year, start)))
        return _dated(words, start, start + 1, start, branches)
    noun = start + 1 + (_word(words, start + 1) == "-")
    if _word(words, noun) == "quarter" and (number := ordinal(words[start])) in (1, 2, 3, 4):
        return _dated(words, start, noun + 1, noun, [Branch("quarter", _constant(number, start))])
    return None


def _day(words: list[str], index: int) -> Branch | None:
    word = _word(words, index)
    day = int(word) if re.fullmatch("[0-9]{1,2}", word) else ordinal(word) if word[:1].isdigit() else None
    counts = _word(words, index + 1) in ("%", "percent", "million", "billion")
    return Branch("day", _constant(day, index)) if day and day <= 31 and not counts else None


def _date(words: list[str], start: int) -> Entity | None:
    day = _day(words, start)
    at = start + bool(day)
    if _word(words, at) not in _MONTHS:
        return None
    end = at + 1 + (len(words[at]) <= 4 and _word(words, at + 1) == "." and bool(_day(words, at + 2)))
    if not day and (day := _day(words, end)):
        end += 1
    month = Branch("month", _constant(_MONTHS[words[at]], at))
    entity = _dated(words, start, end, at, [month, day] if day else [month])
    # "May", "March" and "Jan" are also other words, and need a number or a preposition to be months.
    doubtful = len(words[at]) <= 4 and words[at] not in ("june", "july") or words[at] == "march"  # noqa: RUF021
    if (
        doubtful
        and entity.end - start == 1
        and (words[at] == "jan" or _word(words, at - 1) not in _BEFORE_A_MONTH)
    ):
        return None
    return entity


def _lone_year(words: list[str], start: int) -> Entity | None:
    year = _year(words, start)
    found = read_number(words, start)
    if not year or (found and found[1] > 1):
        return None
    return Entity(start, start + 1, Node("date-entity", start), (year,))


def _number(words: list[str], start: int) -> Entity | None:
    """Small spelt numbers are left to the network: "one" is often no quantity."""
    amount = _amount(words, start)
    if not amount or (words[start] in CARDINALS and amount.end == start + 1):
        return None
    return Entity(start, amount.end, amount.node, amount.below)


_RULES: tuple[Callable[[list[str], int], Entity | None], ...]
_RULES = _money, _percentage, _basis_points, _multiple, _quarter, _date, _lone_year, _number
_FIRST_WORDS = {*_SIGNS, *_MONTHS, *CARDINALS, "first", "second", "third", "fourth"}


def find_entities(words: list[str]) -> list[Entity]:
    # A month is a name, so "may" in lower case is hidden from the rules.
    lower = ["" if word in _MONTHS else word.lower() for word in words]
    entities: list[Entity] = []
    for start, word in enumerate(lower):
        if (entities and start < entities[-1].end) or (word.isalpha() and word not in _FIRST_WORDS):
            continue
        if entity := next(filter(None, (rule(lower, start) for rule in _RULES)), None):
            entities.append(entity)
    return entities
