"""Trading days, from the exchange's calendar: one ticker's prices cannot tell a gap from a closure."""

import datetime
import functools
from dataclasses import dataclass

import numpy as np

from finflag.documents.dates import EASTERN

# The calendar library applies its holiday rules from here on.
FIRST_DAY = datetime.date(1970, 1, 1)
_YEARS_AHEAD = 3


@dataclass(frozen=True)
class Sessions:
    """The New York Stock Exchange's trading days in order, and when each closes, US Eastern."""

    days: np.ndarray
    closes: np.ndarray


@functools.cache
def sessions() -> Sessions:
    # Imported here because it loads pandas, which commands that need no prices should not wait for.
    import exchange_calendars

    end = datetime.date(datetime.date.today().year + _YEARS_AHEAD, 12, 31)
    calendar = exchange_calendars.get_calendar("XNYS", start=FIRST_DAY.isoformat(), end=end.isoformat())
    closes = calendar.closes.dt.tz_convert(EASTERN).dt.tz_localize(None)
    return Sessions(
        calendar.sessions.to_numpy().astype("datetime64[D]"), closes.to_numpy().astype("datetime64[s]")
    )
