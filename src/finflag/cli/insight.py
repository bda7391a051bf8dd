"""Commands that look inside calls: why one scores as it does, and where something is said."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from finflag.cli.options import (
    BUNDLED,
    AnyParser,
    Calls,
    Device,
    EncoderName,
    History,
    Json,
    ModelFolder,
    Preparing,
    Reading,
    Seed,
    StoreFolder,
    TableReading,
    option,
)
from finflag.cli.output import emit, finish, one_line, protect_inputs
from finflag.documents.document import who
from finflag.progress import log

if TYPE_CHECKING:
    from finflag.explanation import Explanation

_SHOWN = 5


def _paragraph(text: str, indent: int) -> str:
    return textwrap.fill(one_line(text), 100, initial_indent=" " * indent, subsequent_indent=" " * indent)


def _as_text(explanation: Explanation) -> str:
    history = ", set against earlier calls" * explanation.with_history
    chance = f"The probability of “{explanation.sides[0]}” is {explanation.probability:.3f}{history}."
    lines = [one_line(f"{explanation.call.id} points to “{explanation.leaning}”. {chance}")]
    for direction, side in zip((1, -1), explanation.sides, strict=True):
        top = explanation.top(direction, _SHOWN)
        lines += ["", one_line(f"Towards “{side}”" + ": no sentence" * (not top))]
        for each in top:
            concepts, relations = each.named_parts()
            lines.append(one_line(f"{each.score:+8.4f}  {who(each.speaker, each.role)}"))
            lines.append(_paragraph(each.text, 10))
            if parts := concepts + relations[:2]:
                lines.append(_paragraph(f"[{'; '.join(parts)}]", 10))
    return "\n".join(lines) + "\n"


def explain(
    file: Annotated[Path, typer.Argument(help="A transcript; or, with --id, a table or folder of them.")],
    preparing: Preparing,
    reading: Reading,
    model: ModelFolder = BUNDLED,
    history: History = None,
    html: Annotated[Path | None, typer.Option(help="Write a page that works offline.")] = None,
    as_json: Json = False,
    name: Annotated[str | None, typer.Option("--id", help="Which of several documents.")] = None,
    method: Annotated[
        str, typer.Option(metavar="gradients|gnnexplainer|attention", help="How to score.")
    ] = "gradients",
    steps: Annotated[
        int | None, typer.Option(help="Default: 12 for gradients, 1000 for gnnexplainer.")
    ] = None,
    seed: Seed = 0,
    any_parser: AnyParser = False,
) -> None:
    """Show which sentences push a document's score up and down, and what inside them."""
    from finflag.workflow import Workflow

    if html:
        protect_inputs(html, [file, model, *filter(None, [history])])
    workflow = Workflow.load(model, **preparing, any_parser=any_parser, reading=reading)
    explanation = workflow.explain(file, id=name, history=history, method=method, steps=steps, seed=seed)
    if html:
        explanation.save_html(html)
        log.info("Wrote %s", html)
    emit(json.dumps(explanation.to_dict(), ensure_ascii=False) + "\n" if as_json else _as_text(explanation))


def search(
    query: Annotated[str, typer.Argument(help="A sentence such as: we cut our guidance")],
    calls: Calls,
    as_json: Json = False,
    top: Annotated[int, typer.Option(min=1, help="How many sentences to show.")] = 10,
    ticker: Annotated[list[str] | None, option("Filters", "Only this company; may be repeated.")] = None,
    since: Annotated[str | None, option("Filters", "From this day on.", "YYYY-MM-DD")] = None,
    until: Annotated[str | None, option("Filters", "Up to this day.", "YYYY-MM-DD")] = None,
    role: Annotated[
        str | None, option("Filters", "Who speaks.", "management|analyst|operator|unknown")
    ] = None,
    ranking: Annotated[
        str, typer.Option(metavar="graph|vectors", help="vectors leaves out the AMR.")
    ] = "graph",
    context: Annotated[int, typer.Option(min=0, help="Sentences to give before and after each.")] = 1,
    *,
    encoder: EncoderName = None,
    store: StoreFolder = None,
    device: Device = "auto",
    reading: TableReading,
) -> None:
    """Find the sentences that say what the query says."""
    from finflag.documents.omissions import report_omissions
    from finflag.search.index import SearchIndex
    from finflag.search.query import Query

    asked = Query(
        text=query,
        top=top,
        ticker=ticker,
        since=since,
        until=until,
        role=role,
        ranking=ranking,
        context=context,
    )
    index = SearchIndex(calls, encoder=encoder, store=store, device=device, reading=reading)
    hits = index.answer(asked)
    if as_json:
        emit(json.dumps([vars(hit) for hit in hits], ensure_ascii=False, default=str) + "\n")
    for hit in [] if as_json else hits:
        source = ", ".join(str(part) for part in (hit.id, hit.date, who(hit.speaker, hit.role)) if part)
        passage = " ".join(filter(None, [hit.before, f"»{hit.text}«", hit.after]))
        emit(f"{hit.score:5.2f}  {one_line(source)}\n{_paragraph(passage, 7)}\n\n")
    if not hits:
        log.info("No sentence passes the filters. A call with no ticker or date passes no filter on it")
    report_omissions(index.omissions)
    finish(index.omissions)
