"""Which call a document is: its ticker, date and Eastern time, from its header or its file name."""

import datetime
import re
from dataclasses import dataclass
from typing import Protocol

from finflag.documents.dates import EASTERN, Stamp, parse_dates, parse_time
from finflag.documents.lines import heading, names_a_call, word_set
from finflag.errors import InputError


class Identified(Protocol):
    @property
    def ticker(self) -> str | None: ...
    @property
    def date(self) -> datetime.date | None: ...
    @property
    def time(self) -> datetime.time | None: ...


@dataclass(frozen=True, slots=True)
class Identity:
    """What one source says about a call. None is for what it does not say."""

    ticker: str | None = None
    date: datetime.date | None = None
    time: datetime.time | None = None

    def completed_by(self, other: Identified) -> Identity:
        """Fill the gaps from a less trusted source. A time that it gives for another day does not count."""
        date = self.date or other.date
        time = self.time or (other.time if other.date in (date, None) else None)
        return Identity(self.ticker or other.ticker, date, time)


_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"(?<![a-z\d])(?:{_MONTH}[ -]{_DAY}(?:, ?|[ -]){_YEAR}|{_DAY}[ -]{_MONTH},?[ -]{_YEAR}"
    rf"|\d\d?-{_MONTH}-\d\d"
    rf"|{_YEAR}(?P<mark>[-/. ])(?:\d\d?|{_MONTH})(?P=mark)\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}"
    rf"|{_YEAR}[01]\d[0-3]\d)(?!\d)",
    re.IGNORECASE,
)
# Without a zone, a time could be the company's, the publisher's or the reader's.
_ZONED_TIME = (
    r"(\d\d?(?:[:.]\d\d){0,2} ?(?:[ap]\.?m\.?)? ?\(?"
    r"(?:[ecmp][sd]?t|eastern|central|mountain|pacific|utc|gmt|z|(?=[+-]\d\d:))(?:[+-]\d\d?(?::\d\d)?)?)\b"
)
_TIME_AFTER = re.compile(rf"\W{{0,4}}(?:(?:at|T|(?:call |start )?time:?) ?)?{_ZONED_TIME}", re.IGNORECASE)
_TIME_BEFORE = re.compile(rf"\b{_ZONED_TIME}(?: time)?\W+(?:on )?(?:\w+day\W+)?$", re.IGNORECASE)
_CALL_DATE_LABEL = re.compile(
    r"(?:(?:call|event|earnings) )?date(?: ?(?:and|&|/) ?time)?(?::|$)", re.IGNORECASE
)
_OTHER_DATE = re.compile(
    r"\b(?:updated?|published|posted|scraped|downloaded|retrieved|accessed|printed|generated|filed|filing"
    r"|as of|close[d]?|pre-?market|after[- ]hours|end(?:ed|ing)?|next|until|through"
    r"|period|replay|expires?|created|modified|load-date)\b[\w ]{0,12}\W{0,4}$",
    re.IGNORECASE,
)
_BYLINE = re.compile(r"^(?:Written b|B)y [A-Z]|\d ?min(?:ute)?s? read|\d Comments?\b")
_SYMBOL = r"[A-Z]{1,5}(?:[.-][A-Z](?![A-Z]))?"
_STATED_TICKERS = (
    re.compile(rf"\b(?i:ticker|symbol)(?: ?:\s?|\n)['\"]?(?:[A-Za-z]+: ?)?({_SYMBOL})\b"),
    re.compile(rf"\b(?i:nyse|nasdaq|amex|otc|bats|cboe)[A-Za-z ]{{0,9}}: ?({_SYMBOL})\b"),
    re.compile(r"\b([A-Z]{1,5})(?:\.(?:OQ|N|O)\b| US Equity)"),
)
_IMPLIED_TICKER = re.compile(rf"\( ?({_SYMBOL})(?: ?[-+−]?\d+\.\d+%)? ?\)|^({_SYMBOL}) [-+−]?\d+\.\d+%$")
# Where the whole title is in capitals, its first word is the company's name.
_LEADING_TICKER = re.compile(rf"^({_SYMBOL})(?: -)? Q[1-4] (?=.*[a-z])")
_NOT_TICKERS = word_set(
    """US USA UK ET EST EDT CT CST CDT PT PST PDT GMT UTC AM PDF TXT CEO CFO IR FY CY QA Q SEC GAAP EPS USD
    INC CORP LLC LTD PLC CALL FINAL DRAFT COPY TEXT RAW THE AND OF FULL NEW OLD TEST NOTES EDIT NYSE JAN
    FEB APR MAY JUN JUL AUG SEP SEPT OCT NOV DEC MARCH APRIL JUNE JULY"""
)
_NAME_TICKER = re.compile(r"(?<![A-Za-z\d])(?<!\b10-)(?<!\b8-)([A-Z]{1,5}(?:[.-][AB])?)(?![A-Za-z\d&])")
_NEAR = 4  # How many lines from a call's title its date may be.
_LONGEST_LINE = 300


def read_header(header: list[str]) -> Identity:
    """The details that stand in or beside the call's title. Other dates and tickers on a page are not its."""
    lines = [line[:_LONGEST_LINE] for line in header]
    titles = [index for index, line in enumerate(lines) if names_a_call(line)]
    stamp = _call_stamp(lines, titles)
    return Identity(_header_ticker(lines, titles), *((stamp.date, stamp.time) if stamp else ()))


def read_file_name(stem: str) -> Identity:
    """The one date in a file's name, and its one word that is written as a ticker is."""
    stem = stem.replace("_", " ")
    dates = {read_stamp(found.group()) for found in _DATE.finditer(stem)}
    stamp = dates.pop() if len(dates) == 1 else None
    words = _tickers(_IMPLIED_TICKER, stem) or _tickers(_LEADING_TICKER, stem)
    words = words or _tickers(_NAME_TICKER, _DATE.sub(" ", stem))
    # A lone capital is a ticker beside a date or a quarter, and elsewhere a version or a part.
    if stamp is None and not re.search(r"Q[1-4]|[1-4]Q", stem):
        words = [word for word in words if len(word) > 1]
    return Identity(words[0] if len(set(words)) == 1 else None, stamp.date if stamp else None)


def read_stamp(text: str) -> Stamp | None:
    """A date, with any time on Eastern clocks. None if unreadable, or day and month could be swapped."""
    try:
        stamp = parse_dates([text], None, option="", table="").get(text)
    except InputError:
        return None
    if stamp is None:
        return None
    return Stamp(stamp.date) if stamp.is_midnight else stamp.in_zone(EASTERN)


def _call_stamp(lines: list[str], titles: list[int]) -> Stamp | None:
    stamps = {index: stamp for index in range(len(lines)) if (stamp := _stamp_at(lines, index))}
    # No call is set for 1:13. Apart from the title, such a time is when the page was published.
    stamps = {at: s for at, s in stamps.items() if at in titles or not (s.time and s.time.minute % 5)}
    labelled = [
        index
        for index in stamps
        if _CALL_DATE_LABEL.match(lines[index]) or (index and _CALL_DATE_LABEL.fullmatch(lines[index - 1]))
    ]
    # A page's headline is followed by the time of publication; the title nearest the speech has the call's.
    beside = [index for title in reversed(titles) for index in range(title, title + _NEAR) if index in stamps]
    if labelled or beside:
        return stamps[(labelled or beside)[0]]
    is_short = len(lines) <= 40 or not titles
    return next(iter(stamps.values())) if is_short and len({s.date for s in stamps.values()}) == 1 else None


def _stamp_at(lines: list[str], index: int) -> Stamp | None:
    line = lines[index]
    if _BYLINE.search(line):
        return None
    for found in _DATE.finditer(line):
        before = line[: found.start()] or (lines[index - 1] if index else "")
        stamp = None if _OTHER_DATE.search(before[-40:]) else read_stamp(found.group())
        if stamp:
            after = " ".join([line[found.end() :], *lines[index + 1 : index + 2]])
            clock = _TIME_AFTER.match(after) or _TIME_BEFORE.search(line[: found.start()])
            return Stamp(stamp.date, parse_time(clock[1]) if clock else None).in_zone(EASTERN)
    return None


def _header_ticker(lines: list[str], titles: list[int]) -> str | None:
    # Brokers in the list of participants have tickers too.
    end = next(
        (index for index, line in enumerate(lines) if heading(line) in ("management", "analyst")), None
    )
    before_list = range(len(lines) if end is None or (titles and end < titles[0]) else end)
    nearby = [
        title + step for step in (0, -1, -2, -3, 1, 2) for title in titles if title + step in before_list
    ]
    for index in nearby:
        with_quote = " ".join(lines[index : index + 2])
        found = _stated_tickers(lines[index]) or _tickers(_IMPLIED_TICKER, lines[index])
        if found := found or _tickers(_IMPLIED_TICKER, with_quote[: len(lines[index]) + 9]):
            return found[0]
    stated = set(_stated_tickers("\n".join(lines[: len(before_list)])))
    stated = stated or {ticker for index in titles for ticker in _tickers(_LEADING_TICKER, lines[index])}
    return stated.pop() if len(stated) == 1 else None


def _stated_tickers(line: str) -> list[str]:
    return [found[1] for pattern in _STATED_TICKERS for found in pattern.finditer(line)]


def _tickers(pattern: re.Pattern[str], text: str) -> list[str]:
    words = [next(filter(None, found.groups())) for found in pattern.finditer(text)]
    # A fifth letter marks a class of shares or a foreign issuer. Other words of five are names.
    return [
        word for word in words if word not in _NOT_TICKERS and not re.fullmatch("[A-Z]{4}[^ABFKLY]", word)
    ]
