"""Commands that show what finflag makes of a user's files."""

import json
from itertools import groupby
from typing import TYPE_CHECKING, Any

from finflag.cli.options import Calls, Json, OutputFile, Prices, Reading, Rule
from finflag.cli.output import emit, finish, one_line
from finflag.errors import InputError
from finflag.progress import log

if TYPE_CHECKING:
    from finflag.documents.document import Document


def _as_json(name: str, document: Document) -> str:
    sentences = [
        {
            "text": each.text,
            "speaker": each.turn.speaker,
            "role": each.turn.role,
            "section": each.turn.section,
        }
        for each in document.sentences
    ]
    return json.dumps({"id": name, **_details(document), "sentences": sentences}, ensure_ascii=False) + "\n"


def _details(document: Document) -> dict[str, Any]:
    return {
        "ticker": document.ticker,
        "date": document.date and document.date.isoformat(),
        "time": document.time.strftime("%H:%M") if document.time else None,
    }


def _as_text(name: str, document: Document) -> str:
    details = ", ".join(f"{key} {value or 'unknown'}" for key, value in _details(document).items())
    lines = [f"{name}: {details}"]
    for turn, sentences in groupby(document.sentences, lambda sentence: sentence.turn):
        lines += ["", f"{turn.speaker or 'Unknown speaker'} ({turn.role}, {turn.section})"]
        lines += [f"  {sentence.text}" for sentence in sentences]
    return "\n".join(map(one_line, lines)) + "\n\n"


def read(calls: Calls, reading: Reading, as_json: Json = False) -> None:
    """Show what the model will see. With --json, one object a line for each document."""
    from finflag.documents.corpus import load_corpus
    from finflag.documents.omissions import read_some, report_omissions, unreadable

    corpus = load_corpus(calls, reading)
    omissions = unreadable(corpus)
    for call, document in read_some(corpus.calls, omissions):
        emit((_as_json if as_json else _as_text)(call.id, document))
        for missing in ("ticker", "date"):
            if getattr(document, missing) is None and len(corpus.calls) == 1:
                log.info("%s does not tell its %s; --%s gives it", call.id, missing, missing)
    report_omissions(omissions)
    finish(omissions)


def label(calls: Calls, prices: Prices, rule: Rule, reading: Reading, output: OutputFile = None) -> None:
    """Label calls by the move of their stock, with the dates and prices used. Needs no text."""
    import polars as pl

    from finflag.documents.corpus import load_corpus
    from finflag.documents.omissions import unreadable
    from finflag.market.labels import label_calls, summarise
    from finflag.spreadsheet import to_csv

    if prices is None:
        raise InputError("labels come from prices: give --prices")
    corpus = load_corpus(calls, reading, need_text=False)
    omissions = unreadable(corpus)
    failed = pl.DataFrame(omissions, schema={"id": pl.String, "reason": pl.String}, orient="row")
    labels = pl.concat([label_calls(corpus.calls, prices, rule), failed], how="diagonal")
    emit(to_csv(labels), output)
    for name, reason in omissions:
        log.warning("%s is %s", name, reason)
    for line in summarise(labels):
        log.info("%s", line)
    finish(omissions)
