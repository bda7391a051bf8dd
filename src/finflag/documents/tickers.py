"""One company's ticker, as different vendors spell it."""

import re
import unicodedata

# NYSE:XYZ, $XYZ and ^XYZ; then Stooq's XYZ.US, Bloomberg's XYZ US Equity and Refinitiv's XYZ.N or XYZ.OQ.
_DECORATION = re.compile(
    r"^(?:[A-Z ]+:\s*|[$^])|(?:[.-]US|\s+U[SNWQ](?:\s+EQUITY)?|\s+INDEX|\.(?:N|OQ?)|\.)$"
)


def clean_ticker(value: object) -> str | None:
    """A cell as a ticker. NA, NAN and TRUE are all real ones, so only an empty cell is missing."""
    if value is None or value != value:
        return None
    return unicodedata.normalize("NFKC", str(value)).strip().upper() or None


def ticker_key(ticker: str) -> str:
    """The form in which tickers are compared: `BRK-B` for `brk.b`, `BRK/B` and `NYSE:BRK.B`."""
    return re.sub(r"[./_ -]+", "-", _DECORATION.sub("", clean_ticker(ticker) or ""))
