"""Columns of dates and times, as tables spell them."""

import calendar
import datetime
import functools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from finflag.errors import InputError

DateOrder = Literal["dmy", "mdy"]

EASTERN = ZoneInfo("America/New_York")
MIDNIGHT = datetime.time()

# People write EST all year round, so an abbreviation names a place and not an offset.
_ZONES = {
    "e": EASTERN,
    "c": ZoneInfo("America/Chicago"),
    "m": ZoneInfo("America/Denver"),
    "p": ZoneInfo("America/Los_Angeles"),
}
_MONTHS = "january february march april may june july august september october november december"
_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "<na>", "\\n"})

_CLOCK = re.compile(
    r"""(?<![\d:+])(?P<hour>\d{1,2})
    (?: :(?P<minute>\d\d) (?::(?P<second>\d\d)(?:[.,]\d+)?)? | (?:\.(?P<dotted>\d\d))?(?=\s*[ap]\.?m\b) )
    \s*(?:(?P<half>[ap])\.?m\b\.?)?
    \s*\(?(?: (?P<place>[ecmp])(?:[sd]?t|astern|entral|ountain|acific)(?:\ time)? | (?P<utc>z|utc|gmt) )?\)?
    \s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$""",
    re.VERBOSE,
)
_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(?:at|of)\b|(?<=\d)(?:st|nd|rd|th|t$)")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/. -]+(\d\d?)[/. -]+(?:\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e\+?\d+)?")


@dataclass(frozen=True, slots=True)
class Stamp:
    """A date as written, with its time if it has one. The time holds the zone, if one was written."""

    date: datetime.date
    time: datetime.time | None = None

    def in_zone(self, zone: datetime.tzinfo) -> Stamp:
        """The same instant on the clocks of `zone`. A time with no zone is taken to be there already."""
        if self.time is None or self.time.tzinfo is None:
            return self
        moment = datetime.datetime.combine(self.date, self.time).astimezone(zone)
        return Stamp(moment.date(), moment.time())

    @property
    def is_midnight(self) -> bool:
        """Whether the time is absent, or is the 00:00 that programs append to a plain date."""
        return self.time is None or self.time.replace(tzinfo=None) == MIDNIGHT


def is_missing(value: object) -> bool:
    """Whether a cell is empty, or holds what R, pandas or a spreadsheet writes for no value."""
    text = str(value).strip().lower()
    return value is None or text in _MISSING or (text.startswith("#") and text.endswith(("!", "?")))


def check_order(order: str | None, option: str) -> None:
    if order is not None and order not in get_args(DateOrder):
        raise InputError(f"{option} must be dmy or mdy, not {order!r}")


def parse_dates(
    values: Iterable[object], order: DateOrder | None, *, option: str, table: str
) -> dict[object, Stamp]:
    """Each readable value of one column, with its meaning.

    Whether 03/04/2019 is in March or April is settled by `order`, or else by the column's other values.
    """
    spellings = {value: _spelling(value) for value in dict.fromkeys(values) if value is not None}
    order = order or _evident_order(spellings.values(), option, table)
    stamps = {value: _parse_stamp(text, order) for value, text in spellings.items()}
    return {value: stamp for value, stamp in stamps.items() if stamp}


def parse_time(value: object) -> datetime.time | None:
    """The time in `16:30`, `4:30 p.m. ET`, `1630`, a timestamp or a spreadsheet's fraction of a day."""
    text = _spelling(value)
    try:
        if re.fullmatch(r"0[.,]\d+", text):
            return _time_of_day(float(text.replace(",", ".")))
        if re.fullmatch(r"\d{3,6}", text):
            return datetime.time.fromisoformat(text.zfill(len(text) + len(text) % 2))
        clock = _CLOCK.search(text)
        return _clock_time(clock) if clock else None
    except ValueError:
        return None


def _spelling(value: object) -> str:
    # No date is this long, and a column of texts named by mistake must not take minutes.
    return unicodedata.normalize("NFKC", str(value)[:80]).strip().lower()


def _evident_order(spellings: Iterable[str], option: str, table: str) -> DateOrder | None:
    pairs = [(int(m[1]), int(m[2]), m[0]) for text in spellings if (m := _DAY_AND_MONTH.match(text))]
    day_first = any(second <= 12 < first <= 31 for first, second, _ in pairs)
    month_first = any(first <= 12 < second <= 31 for first, second, _ in pairs)
    if day_first != month_first:
        return "dmy" if day_first else "mdy"
    for first, second, text in pairs:
        if first != second and 0 < first <= 12 and 0 < second <= 12:
            raise InputError(
                f"{table}: the date {text} could be in {calendar.month_name[first]} or "
                f"{calendar.month_name[second]}; give {option} mdy or {option} dmy"
            )
    return None


# The files of a folder of prices all hold the same few thousand dates.
@functools.lru_cache(maxsize=2**15)
def _parse_stamp(text: str, order: DateOrder | None) -> Stamp | None:
    try:
        if _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")))
        clock = _CLOCK.search(text)
        day = _parse_day(text[: clock.start()] if clock else text, order)
        return Stamp(day, _clock_time(clock) if clock else None)
    except ValueError, OverflowError:
        return None


def _from_number(number: float) -> Stamp | None:
    # From 1980 on: smaller numbers could as well be the day counts of R, Stata or SAS.
    if 29_221 <= number < 73_051:
        day = datetime.date(1899, 12, 30) + datetime.timedelta(days=int(number))
        return Stamp(day, _time_of_day(number % 1))
    if 19_000_101 <= number < 21_000_101 and number.is_integer():
        return Stamp(datetime.date.fromisoformat(str(int(number))))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second < 4.2e9:
            moment = datetime.datetime.fromtimestamp(round(number / per_second), datetime.UTC)
            return Stamp(moment.date(), moment.timetz())
    return None


def _parse_day(text: str, order: DateOrder | None) -> datetime.date:
    parts = re.findall(r"\d+|[a-z]+", _FILLER.sub(" ", text))
    if len(parts) == 1:
        return datetime.date.fromisoformat(parts[0])
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif first.isalpha() or (second.isdigit() and (order == "mdy" or (order is None and int(second) > 12))):
        month, day, year = parts
    else:
        day, month, year = parts
    if len(year) == 2:
        year = ("19" if int(year) >= 69 else "20") + year
    if not 1900 <= int(year) < 2100:
        raise ValueError(year)
    return datetime.date(int(year), _month_number(month), int(day))


def _month_number(word: str) -> int:
    for number, name in enumerate(_MONTHS.split(), start=1):
        if len(word) >= 3 and name.startswith(word):
            return number
    return int(word)


def _clock_time(clock: re.Match[str]) -> datetime.time:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    zone: datetime.tzinfo | None = _ZONES.get(clock["place"]) or (datetime.UTC if clock["utc"] else None)
    if clock["sign"]:
        offset = datetime.timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = datetime.timezone(-offset if clock["sign"] == "-" else offset)
    minute = int(clock["minute"] or clock["dotted"] or 0)
    return datetime.time(hour, minute, int(clock["second"] or 0), tzinfo=zone)


def _time_of_day(fraction: float) -> datetime.time:
    # Spreadsheets round the fraction, so its seconds are noise.
    return datetime.time(*divmod(min(round(fraction * 1440), 1439), 60))


def as_date(value: str | datetime.date | None) -> datetime.date | None:
    try:
        return None if value is None else datetime.datetime.fromisoformat(str(value)).date()
    except ValueError as error:
        raise InputError(f"{value!r} is not a date; write it as 2019-01-31") from error
