"""The ticker in the name of a price file."""

import re
from pathlib import Path

_OTHER_WORDS = """
    adj adjusted all alpha api av chart clean close closes copy crsp csv d daily data day dsf eod export
    file final for from full hist history in index input long market max my new nyse of ohlc ohlcv old price
    prices px q quote quotes raw ret returns sample series stock stocks stooq table test the time to us usd
    wide wrds yahoo yf
"""
_TICKER = re.compile(r"\^?[A-Za-z]{1,5}(?:[.-][A-Ca-c])?")


def ticker_in_name(path: Path) -> str | None:
    """`XYZ` for `XYZ.csv`, `xyz.us.txt` or `yahoo_XYZ_2019.csv`. None unless exactly one word can be it."""
    stem = Path(path.name.removesuffix(".gz")).stem
    if _TICKER.fullmatch(stem) and (stem.isupper() or len(stem) == 1):
        return stem.upper()
    words = re.findall(r"\^?[A-Za-z0-9&]+(?:[._-][A-Ca-c](?![A-Za-z0-9]))?", stem)
    words = [word.replace("_", "-") for word in words]
    # In Stooq's names the ticker comes first, even if it is a word such as "all" or "d".
    if words and _TICKER.fullmatch(words[0]) and re.match(r"[^.]+\.us$|[^_]+_us_d$", stem, re.IGNORECASE):
        return words[0].upper()
    shaped = [word for word in words if _TICKER.fullmatch(word)]
    possible = [word for word in shaped if word.lower() not in _OTHER_WORDS.split()]
    possible = [word for word in possible if word.isupper()] or possible
    return possible[0].upper() if len(possible) == 1 else None
