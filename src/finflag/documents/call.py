"""A document of a corpus, before its text is read."""

import dataclasses
import datetime
from collections.abc import Callable
from dataclasses import dataclass, field

from finflag.documents.dates import DateOrder, check_order
from finflag.documents.document import Document
from finflag.documents.header import Identified, Identity
from finflag.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Columns that have no usual name, and a ticker, date or time that holds for every document."""

    id_column: str | None = None
    text_column: str | None = None
    ticker_column: str | None = None
    date_column: str | None = None
    time_column: str | None = None
    label_column: str | None = None
    input_columns: tuple[str, ...] = ()
    date_order: DateOrder | None = None
    ticker: str | None = None
    date: str | None = None
    time: str | None = None

    def __post_init__(self) -> None:
        check_order(self.date_order, "--date-order")


@dataclass(frozen=True)
class Call:
    """What is known of a document, and the means to read it. `time` is US Eastern."""

    id: str
    ticker: str | None = None
    date: datetime.date | None = None
    time: datetime.time | None = None
    label: str | None = None
    sector: str | None = None
    inputs: tuple[float | None, ...] = ()  # Its numbers, one for each of the input columns.
    fetch: Callable[[], Document] | None = field(default=None, repr=False, compare=False)

    def read(self) -> Document:
        """The document, read afresh so that a corpus holds no texts."""
        if self.fetch is None:
            raise InputError(f"{self.id}: the table has no text column; name it with --text-column")
        document = self.fetch()
        known = self.completed_from(document)
        return dataclasses.replace(document, ticker=known.ticker, date=known.date, time=known.time)

    def completed_from(self, other: Identified) -> Call:
        """This call, with any ticker, date or time that it lacks taken from `other`."""
        known = Identity(self.ticker, self.date, self.time).completed_by(other)
        return dataclasses.replace(self, ticker=known.ticker, date=known.date, time=known.time)


@dataclass(frozen=True)
class Failure:
    """A file or row that gave no call, and why."""

    id: str
    reason: str
