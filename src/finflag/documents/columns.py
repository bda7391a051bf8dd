"""What tables call their columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from finflag.errors import InputError

# Each list is in order of preference, and spelled as `plain_name` spells it.
ID = ("id", "callid", "docid", "documentid", "transcriptid", "eventid", "filingid", "uid")
TEXT = (
    "text", "transcript", "transcripttext", "fulltext", "fulltranscript", "content", "body", "calltext",
    "calltranscript", "earningstranscript", "earningscalltranscript", "documenttext", "rawtext", "document",
    "contents", "statement", "componenttext", "speech", "utterance", "sentence",
)  # fmt: skip
TICKER = (
    "ticker", "symbol", "tickersymbol", "stocksymbol", "stockticker", "companyticker", "tradingsymbol",
    "tic", "tsymbol", "sym", "stock", "ric",
)  # fmt: skip
DATE = (
    "calldate", "earningscalldate", "eventdate", "date", "tradedate", "tradingdate", "pricedate", "datadate",
    "dlycaldt", "caldt", "refdate", "calldatetime", "datetime", "dateutc", "timestamp", "earningsdate",
    "mostimportantdateutc", "datum",
)  # fmt: skip
TIME = (
    "calltime",
    "time",
    "starttime",
    "eventtime",
    "timeet",
    "timeeastern",
    "timeutc",
    "mostimportanttimeutc",
)
LABEL = ("label", "class", "target")
SECTOR = ("sector", "gicssector")
SPEAKER = ("speaker", "speakername")
ADJUSTED_CLOSE = (
    "adjclose", "adjustedclose", "adjusted", "closeadj", "closeadjusted", "adjcloseprice",
    "adjustedcloseprice", "adjustedclosingprice", "adjprice", "adjustedprice", "priceadjusted", "adjprc",
)  # fmt: skip
CLOSE = (
    "close", "closelast", "closeprice", "closingprice", "priceclose", "prc", "dlyprc", "dlyclose", "prccd",
    "pxlast", "lastprice", "last", "price",
)  # fmt: skip

USUAL_NAMES = frozenset(ID + TEXT + TICKER + DATE + TIME + LABEL + SPEAKER + ADJUSTED_CLOSE + CLOSE)


def plain_name(name: str) -> str:
    """Spell `Adj Close`, `adj_close`, `<ADJ CLOSE>` and `5. adj close (USD)` alike."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^\d+[a-z]?\. |\((?:usd|\$)\)|[\W_]", "", name)


def usual_column(columns: Sequence[str], names: Iterable[str]) -> str | None:
    """The column that bears the most preferred of `names`."""
    by_name = {plain_name(column): column for column in reversed(columns)}
    return next((by_name[name] for name in names if name in by_name), None)


def named_column(columns: Sequence[str], name: str, *, option: str, table: str) -> str:
    """The column that the user named with `option`, in any case."""
    column = name if name in columns else usual_column(columns, [plain_name(name)])
    if column is None:
        raise InputError(f"{table}: no column {name!r} for {option}; its columns are {listing(columns)}")
    return column


def listing(names: Sequence[str], most: int = 12) -> str:
    """The first few names, short enough for a message of one line."""
    shown = ", ".join(" ".join(name.split())[:40] for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
