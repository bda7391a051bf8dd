"""A column of numbers as people and spreadsheets write them."""

import polars as pl

from finflag.errors import InputError

_WITH_POINT = r"^-?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d*)?(?:e[+-]?\d+)?$"
_WITH_COMMA = r"^-?(?:\d{1,3}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[+-]?\d+)?$"


def parse_numbers(cells: pl.Series, table: str, *, any_scale: bool = True) -> pl.Series:
    """Finite floats, and null for anything else. The whole column decides what a comma means."""
    plain = cells if cells.dtype.is_numeric() else cells.cast(pl.String)
    numbers = plain.cast(pl.Float64, strict=False)
    if (
        numbers.null_count() > cells.null_count()
        and plain.filter(numbers.is_null()).str.contains(r"\d").any()
    ):
        numbers = _parse_decorated(plain, table, any_scale)
    return pl.select(pl.when(numbers.is_finite()).then(numbers)).to_series()


def _parse_decorated(cells: pl.Series, table: str, any_scale: bool) -> pl.Series:
    text = (
        cells.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(r"usd|us\$|[\p{Sc}\s'’+%]", "")
        .str.replace_all("[−–]", "-")
        .str.replace(r"^\((.*)\)$|^(.*)-$", "-${1}${2}")
    )
    with_point, with_comma = text.str.contains(_WITH_POINT), text.str.contains(_WITH_COMMA)
    for_point, for_comma = (with_point & ~with_comma).sum(), (with_comma & ~with_point).sum()
    open_to_both = text.filter(with_point & with_comma & text.str.contains(",", literal=True))
    if any_scale and len(open_to_both) == text.str.contains(r"\d").sum():
        # Every cell has one comma and three digits after it, so either reading gives the same returns.
        for_comma += 1
    elif for_point == for_comma and len(open_to_both):
        raise InputError(
            f"{table}: the comma in {open_to_both[0]} could mark thousands or decimals; "
            "save the numbers with a decimal point and no thousands separator"
        )
    if for_comma > for_point:
        fits, text = (
            with_comma,
            text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True),
        )
    else:
        fits, text = with_point, text.str.replace_all(",", "", literal=True)
    scale = pl.when(cells.str.contains("%", literal=True)).then(0.01).otherwise(1.0)
    return pl.select(pl.when(fits).then(text.cast(pl.Float64, strict=False) * scale)).to_series()
