"""Calls and closes to labels, each with the dates and prices behind it or the reason that it has none."""

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from finflag.documents.call import Call
from finflag.documents.columns import listing
from finflag.documents.tickers import ticker_key
from finflag.errors import InputError
from finflag.market.prices import Prices
from finflag.market.quotes import UNNAMED
from finflag.market.sessions import sessions
from finflag.market.windows import CloseLookup, Windows

_NAMED_HORIZONS = {"daily": 1, "weekly": 5}
_LONGEST_HORIZON = 504
_CALL_LENGTH = np.timedelta64(90, "m")
# Far above the rounding of a mean of floats, and far below a cent on the dearest share.
_TIE = 1e-12


@dataclass(frozen=True, kw_only=True)
class LabelRule:
    """Which move a label describes.

    With a horizon of n trading days, the mean close of the n days after the call is compared with that of
    the n days before: `daily` (1) and `weekly` (5) are the paper's equations 3 and 4. A `tradable` label
    instead runs from the first close after the call has ended to the close n days later. With an `index`,
    that ticker's return over the same days is subtracted.
    """

    horizon: str = "daily"
    index: str | None = None
    tradable: bool = False

    def __post_init__(self) -> None:
        horizon = str(self.horizon).strip().lower()
        object.__setattr__(self, "horizon", horizon)
        if horizon not in _NAMED_HORIZONS and not (
            horizon.isdecimal() and 1 <= self.days <= _LONGEST_HORIZON
        ):
            raise InputError(
                f"--horizon must be daily, weekly or a number of trading days from 1 to {_LONGEST_HORIZON}, "
                f"not {horizon!r}"
            )
        if self.index is not None and not ticker_key(self.index):
            raise InputError("--relative-to needs the ticker of an index, such as SPY")

    @property
    def days(self) -> int:
        """The horizon in trading days."""
        return _NAMED_HORIZONS.get(self.horizon) or int(self.horizon)


def label_calls(
    calls: Sequence[Call], prices: Prices, rule: LabelRule, *, repeats: bool = False
) -> pl.DataFrame:
    """One row a call, in order. Of a company's calls on one day only the first is labelled, unless `repeats`.

    The columns are `id`, `ticker`, `date`, `label`, `return`, `window_start`, `window_end`, `price_before`,
    `price_after`, with an index `index_before` and `index_after`, and `reason`, which reads `kind: detail`.
    """
    if rule.tradable:
        calls = [_with_time(call) for call in calls]
    lookup = CloseLookup(prices.closes)
    tickers = _price_tickers(calls, lookup)
    windows = _windows(calls, rule)
    own = lookup.means(tickers, windows)
    returns = own.after / own.before - 1
    used = {"price_before": own.before, "price_after": own.after}
    causes = [_own_reasons(calls, tickers, windows, lookup, repeats), own.reasons]
    if rule.index is not None:
        if ticker_key(rule.index) not in lookup:
            raise InputError(f"--relative-to: the prices hold no ticker {rule.index}")
        index = lookup.means([ticker_key(rule.index)] * len(calls), windows)
        returns = returns - (index.after / index.before - 1)
        used |= {"index_before": index.before, "index_after": index.after}
        causes.append([reason and f"index, {reason}" for reason in index.reasons])
    returns = np.where(np.abs(returns) < _TIE, 0.0, returns)

    reasons = pl.Series(
        [next(filter(None, found), None) for found in zip(*causes, strict=True)], dtype=pl.String
    )
    labelled = pl.when(pl.col("reason").is_null())
    dates = pl.Series([call.date for call in calls], dtype=pl.Date)
    placed = pl.when(dates.is_not_null() & pl.Series(windows.in_calendar))
    days = sessions().days
    return pl.DataFrame({"reason": reasons}).select(
        pl.Series("id", [call.id for call in calls], dtype=pl.String),
        pl.Series("ticker", [call.ticker for call in calls], dtype=pl.String),
        dates.alias("date"),
        labelled.then(pl.Series(returns > 0, dtype=pl.Int8)).alias("label"),
        labelled.then(pl.Series(returns)).alias("return"),
        placed.then(pl.Series(days.take(windows.before, mode="clip"))).alias("window_start"),
        placed.then(pl.Series(days.take(windows.last, mode="clip"))).alias("window_end"),
        *(labelled.then(pl.Series(values)).alias(name) for name, values in used.items()),
        "reason",
    )


def summarise(labels: pl.DataFrame) -> list[str]:
    """How many calls have a label, and how many lack one for each kind of reason, commonest first."""
    labelled, up = labels["label"].count(), int(labels["label"].sum())
    lines = [f"{labelled:,} of {labels.height:,} calls labelled: {up:,} up, {labelled - up:,} down or flat"]
    unlabelled = labels.drop_nulls("reason")
    kinds = [reason.partition(":")[0] for reason in unlabelled["reason"]]
    for kind, count in Counter(kinds).most_common():
        example = unlabelled["id"][kinds.index(kind)]
        lines.append(f"{count:,} without a label: {kind} (first: {example})")
    return lines


def _with_time(call: Call) -> Call:
    """A table without times may still have them in its texts' headers."""
    if call.time or call.fetch is None:
        return call
    try:
        header = call.fetch()
    except InputError:  # A label needs no text.
        return call
    return call.completed_from(header) if header.date == call.date else call


def _price_tickers(calls: Sequence[Call], lookup: CloseLookup) -> list[str]:
    keys = {ticker: ticker_key(ticker or "") for ticker in {call.ticker for call in calls}}
    if UNNAMED not in lookup:
        return [keys[call.ticker] for call in calls]
    companies = sorted(set(keys.values()) - {UNNAMED})
    if len(companies) > 1:
        raise InputError(
            f"the prices name no ticker, and the calls are of {listing(companies, 4)}; "
            "say whose they are with --price-ticker"
        )
    return [UNNAMED] * len(calls)


def _windows(calls: Sequence[Call], rule: LabelRule) -> Windows:
    market = sessions()
    # A call with no date has its reason already, so any date will do.
    dates = pl.Series([call.date or datetime.date.min for call in calls], dtype=pl.Date).to_numpy()
    following = np.searchsorted(market.days, dates, side="right")
    if not rule.tradable:
        return Windows(np.searchsorted(market.days, dates) - rule.days, following, rule.days)
    minutes = np.array(
        [call.time.hour * 60 + call.time.minute if call.time else -1 for call in calls], dtype=int
    )
    ended = dates + minutes.astype("timedelta64[m]") + _CALL_LENGTH
    entry = np.where(minutes >= 0, np.searchsorted(market.closes, ended, side="right"), following)
    entry[dates < market.days[0]] = -1
    return Windows(entry, entry + rule.days, 1)


def _own_reasons(
    calls: Sequence[Call], tickers: Sequence[str], windows: Windows, lookup: CloseLookup, repeats: bool
) -> list[str | None]:
    """What rules a label out whatever the prices are."""
    seen: dict[tuple[str, datetime.date], str] = {}
    reasons: list[str | None] = []
    for call, ticker, in_calendar in zip(calls, tickers, windows.in_calendar, strict=True):
        if ticker == UNNAMED and UNNAMED not in lookup:
            reasons.append("no ticker: give a ticker column or --ticker")
        elif call.date is None:
            reasons.append("no date: give a date column or --date")
        elif not in_calendar:
            reasons.append(f"outside the trading calendar: {call.date}")
        elif (ticker, call.date) in seen and not repeats:
            reasons.append(f"duplicate: same ticker and date as {seen[ticker, call.date]}")
        else:
            reasons.append(None)
            seen[ticker, call.date] = call.id
    return reasons
