"""Which calls a company held before each one."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from scipy import sparse

from finflag.documents.call import Call
from finflag.documents.tickers import ticker_key


class Memory(NamedTuple):
    calls: int = 8
    fading: float = 0.75  # Each call counts this much of the one after it.
    reserve: float = 0.75  # The weight kept back, so that a single call is not taken for the company's habit.

    def weights(self, calls: Sequence[Call], history: Sequence[Call]) -> sparse.csr_matrix:
        """[calls, history]: an average over the same company's last calls on strictly earlier days."""
        companies: dict[str, dict[date, int]] = defaultdict(dict)
        for column, call in enumerate(history):
            if call.ticker and call.date:
                companies[ticker_key(call.ticker)].setdefault(call.date, column)
        days = {ticker: sorted(own) for ticker, own in companies.items()}
        weights = sparse.lil_matrix((len(calls), len(history)), dtype="float32")
        for row, call in enumerate(calls):
            if call.date and call.ticker and (ticker := ticker_key(call.ticker)) in days:
                before = days[ticker][: bisect_left(days[ticker], call.date)][::-1][: self.calls]
                counts = [self.fading**age for age in range(len(before))]
                for day, count in zip(before, counts, strict=True):
                    weights[row, companies[ticker][day]] = count / (sum(counts) + self.reserve)
        return weights.tocsr()
