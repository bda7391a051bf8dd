"""The prices before and after each call, looked up for all calls at once."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from finflag.market.sessions import sessions


@dataclass(frozen=True)
class Windows:
    """For each call, `length` trading days from session `before` on, and as many from session `after` on."""

    before: np.ndarray
    after: np.ndarray
    length: int

    @property
    def last(self) -> np.ndarray:
        return self.after + self.length - 1

    @property
    def in_calendar(self) -> np.ndarray:
        return (self.before >= 0) & (self.last < len(sessions().days))


@dataclass(frozen=True)
class Means:
    """The mean close of each side of each window, which hold only where the reason is None."""

    before: np.ndarray
    after: np.ndarray
    reasons: list[str | None]


class CloseLookup:
    """Finds closes by ticker and session, with one binary search for all calls."""

    def __init__(self, closes: pl.DataFrame) -> None:
        self._closes = closes
        self._stride = len(sessions().days)
        runs = closes["ticker"].rle().struct.unnest()
        self._codes = {ticker: code for code, ticker in enumerate(runs["value"])}
        self._ends = np.cumsum(runs["len"].to_numpy(), dtype=np.int64)
        codes = np.repeat(np.arange(runs.height), runs["len"].to_numpy())
        self._keys = codes * self._stride + closes["session"].to_numpy()
        self._values = closes["close"].to_numpy()
        self._ruptures = closes["rupture"].is_not_null().arg_true().to_numpy()

    def __contains__(self, ticker: str) -> bool:
        return ticker in self._codes

    def means(self, tickers: Sequence[str], windows: Windows) -> Means:
        """Only the very days that a window names are used: a missing one is never replaced by a neighbour."""
        codes = np.array([self._codes.get(ticker, -1) for ticker in tickers], dtype=np.int64)
        base = codes * self._stride
        first_missing = np.full(len(codes), -1)
        sides = []
        for start in (windows.before, windows.after):
            total = np.zeros(len(codes))
            for offset in range(windows.length):
                values = self._find(base + start + offset)
                first_missing = np.where(
                    np.isnan(values) & (first_missing < 0), start + offset, first_missing
                )
                total += values
            sides.append(total / windows.length)

        # A rupture on a window's first day lies before it.
        rupture_keys = np.append(self._keys[self._ruptures], np.iinfo(np.int64).max)
        rupture = np.searchsorted(rupture_keys, base + windows.before, side="right")
        is_ruptured = rupture_keys[rupture] <= base + windows.last

        reasons: list[str | None] = [None] * len(codes)
        troubled = windows.in_calendar & ((codes < 0) | (first_missing >= 0) | is_ruptured)
        for call in np.flatnonzero(troubled).tolist():
            ticker = tickers[call] or "the company"
            if codes[call] < 0:
                reasons[call] = f"no prices for the ticker: {ticker}"
            elif first_missing[call] >= 0:
                reasons[call] = self._why_missing(ticker, codes[call], first_missing[call])
            else:
                row = int(self._ruptures[rupture[call]])
                reasons[call] = f"{self._closes['rupture'][row]}: {ticker} on {self._closes['date'][row]}"
        return Means(sides[0], sides[1], reasons)

    def _rows(self, keys: np.ndarray) -> np.ndarray:
        return np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)

    def _find(self, keys: np.ndarray) -> np.ndarray:
        rows = self._rows(keys)
        return np.where(self._keys[rows] == keys, self._values[rows], np.nan)

    def _why_missing(self, ticker: str, code: int, session: int) -> str:
        day = sessions().days[session].item()
        key = code * self._stride + session
        row = int(self._rows(np.array(key)))
        first, last = int(self._ends[code - 1]) if code else 0, int(self._ends[code]) - 1
        if self._keys[row] == key:
            return f"{self._closes['problem'][row]}: {ticker} on {day}"
        if key < self._keys[first]:
            return f"prices start too late: {ticker} needs {day} but starts on {self._closes['date'][first]}"
        if day >= datetime.date.today():
            return f"window has not ended: {ticker} needs {day}"
        if key > self._keys[last]:
            return f"prices end too early: {ticker} needs {day} but ends on {self._closes['date'][last]}"
        return f"missing price: {ticker} on {day}"
