"""Options that several commands share."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from finflag.cli.output import protect_inputs


def option(panel: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, metavar=metavar)


Calls = Annotated[Path, typer.Argument(help="A transcript, a table of documents, or a folder of either.")]
OutputFile = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is at the output.")]
ModelFolder = Annotated[Path, typer.Option("--model", help="A folder that train or study wrote, or bundled.")]
BUNDLED = Path("bundled")
History = Annotated[
    Path | None,
    typer.Option(metavar="CALLS", help="Set each call against its company's earlier calls in these."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
TestFrom = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The test period's first day.")]
TestUntil = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Leave out later calls.")]
StoreFolder = Annotated[
    Path | None, option("Preparing", "Where prepared documents are kept. Default: your cache folder.")
]
AnyParser = Annotated[
    bool, typer.Option("--any-parser", help="Accept graphs from another parser than the model's.")
]
ParserFile = Annotated[
    Path | None, option("Preparing", "A file from train-parser, in place of the bundled parser.")
]
EncoderName = Annotated[str | None, option("Preparing", "A Hugging Face model.", "NAME_OR_FOLDER")]
Device = Annotated[str, option("Preparing", "Default: a CUDA GPU if there is one.", "auto|cpu|cuda")]
_Column = Annotated[str | None, option("Reading calls", "Where it has no usual name.", "NAME")]


def _table_reading(
    id_column: _Column = None,
    text_column: _Column = None,
    ticker_column: _Column = None,
    date_column: _Column = None,
    time_column: _Column = None,
    label_column: _Column = None,
    date_order: Annotated[str | None, option("Reading calls", "How to read 01/02/2024.", "dmy|mdy")] = None,
) -> Any:
    given = dict(locals())
    from finflag.documents.call import ReadOptions

    return ReadOptions(**given)


TableReading = Annotated[Any, _table_reading]


def _reading(
    table: TableReading,
    ticker: Annotated[str | None, option("Reading calls", "Overrides what the file says.")] = None,
    date: Annotated[
        str | None, option("Reading calls", "Overrides what the file says.", "YYYY-MM-DD")
    ] = None,
    time: Annotated[str | None, option("Reading calls", "US Eastern; overrides the file.", "HH:MM")] = None,
) -> Any:
    return dataclasses.replace(table, ticker=ticker, date=date, time=time)


def _prices(
    prices: Annotated[
        Path | None, option("Prices", "Daily prices: a table, or a folder of a file a ticker.")
    ] = None,
    price_column: Annotated[str | None, option("Prices", "Default: the adjusted close.", "NAME")] = None,
    price_date_order: Annotated[str | None, option("Prices", "How to read 01/02/2024.", "dmy|mdy")] = None,
    price_ticker: Annotated[
        str | None, option("Prices", "Whose prices, where the file does not say.")
    ] = None,
) -> Any:
    if prices is None:
        return None
    from finflag.market.prices import PriceOptions, as_prices

    order: Any = price_date_order
    return as_prices(prices, PriceOptions(price_column=price_column, date_order=order, ticker=price_ticker))


def _rule(
    horizon: Annotated[
        str, option("Labels", "daily (the default), weekly, or a number of trading days.")
    ] = "daily",
    relative_to: Annotated[str | None, option("Labels", "Subtract this index's return.", "TICKER")] = None,
    tradable: Annotated[
        bool,
        typer.Option(
            "--tradable/--no-tradable",
            help="Start at the first close after the call.",
            rich_help_panel="Labels",
        ),
    ] = False,
) -> Any:
    from finflag.market.labels import LabelRule

    return LabelRule(horizon=horizon, index=relative_to, tradable=tradable)


def _settings(
    preset: Annotated[
        str, typer.Option(metavar="default|paper", help="The network and its training.")
    ] = "default",
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Run exactly this many, and keep the best.")
    ] = None,
    seed: Seed = 0,
    inputs: Annotated[
        str, typer.Option(metavar="A,B", help="Columns of numbers to learn from beside the text.")
    ] = "",
    parser: ParserFile = None,
) -> dict[str, Any]:
    return dict(locals())


def _preparing(
    encoder: EncoderName = None,
    store: StoreFolder = None,
    precision: Annotated[
        str | None,
        option("Preparing", "Of a BERT encoder. Default: int8 on a CPU, float on a GPU.", "int8|float"),
    ] = None,
    device: Device = "auto",
    amr: Annotated[Path | None, option("Preparing", "Another parser's graphs; see export.", "DIR")] = None,
    amr_parser: Annotated[str | None, option("Preparing", "Its name, which a model checks.", "NAME")] = None,
) -> dict[str, Any]:
    return dict(locals())


# A parameter of one of these types stands for all of the function's options, and gets its result.
Reading = Annotated[Any, _reading]
Prices = Annotated[Any, _prices]
Rule = Annotated[Any, _rule]
Preparing = Annotated[dict[str, Any], _preparing]
Settings = Annotated[dict[str, Any], _settings]


def _group(parameter: inspect.Parameter) -> Callable[..., Any] | None:
    return next(filter(inspect.isfunction, get_args(parameter.annotation)), None)


def _spelt_out(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        yield from _spelt_out(build) if (build := _group(parameter)) else [parameter]


def _call(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    parameters = inspect.signature(function).parameters.items()
    return function(
        **{
            name: _call(build, values) if (build := _group(each)) else values[name]
            for name, each in parameters
        }
    )


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it: with each group of options spelt out."""

    @wraps(command, assigned=("__name__", "__doc__"))
    def run(**values: Any) -> None:
        if isinstance(output := values.get("output"), Path):
            protect_inputs(
                output, [path for name, path in values.items() if name != "output" and isinstance(path, Path)]
            )
        _call(command, values)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in _spelt_out(command)]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    del run.__wrapped__
    return run
