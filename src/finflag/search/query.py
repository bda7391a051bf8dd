"""What is asked of a search, and what it answers."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import polars as pl

from finflag.documents.dates import as_date
from finflag.documents.document import Role
from finflag.documents.tickers import ticker_key
from finflag.errors import InputError

RANKINGS = "graph", "vectors"


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    top: int = 10
    ticker: str | Sequence[str] | None = None
    since: str | datetime.date | None = None
    until: str | datetime.date | None = None
    role: str | None = None
    ranking: str = "graph"
    context: int = 1  # Sentences before and after each hit.

    def __post_init__(self) -> None:
        if not any(letter.isalnum() for letter in self.text):
            raise InputError("the query has no words")
        for name, allowed in (("role", get_args(Role)), ("ranking", RANKINGS)):
            if getattr(self, name) not in allowed and (name == "ranking" or self.role is not None):
                raise InputError(f"--{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}")
        if self.top < 1 or self.context < 0:
            raise InputError("--top must be positive, and --context not negative")
        since, until = as_date(self.since or None), as_date(self.until or None)
        if since and until and since > until:
            raise InputError(f"--since {since} is later than --until {until}")

    def call_filter(self) -> pl.Expr:
        """A call with no date passes no filter on dates."""
        tickers = [self.ticker] if isinstance(self.ticker, str) else self.ticker or []
        keys = [ticker_key(each) for group in tickers for each in group.split(",")]
        conditions = [pl.col("id").is_not_null()]
        conditions += [pl.col("ticker_key").is_in(keys)] if keys else []
        conditions += [pl.col("date") >= as_date(self.since)] if self.since else []
        conditions += [pl.col("date") <= as_date(self.until)] if self.until else []
        return pl.all_horizontal(conditions).fill_null(False)


@dataclass(frozen=True, kw_only=True)
class Hit:
    text: str
    score: float
    id: str
    ticker: str | None
    date: datetime.date | None
    speaker: str | None
    role: str
    section: str
    sentence: int  # Its place in the call, from 0.
    before: str
    after: str
    amr: str
