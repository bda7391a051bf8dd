"""How often the reader finds speakers, roles and sections, how right they are, and what reading costs.

Usage: python benchmarks/reading.py FOLDER [--sample N]

FOLDER holds Parquet tables with `id` and `text` columns.
"""

import argparse
import re
import statistics
import time
import tracemalloc
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from finflag.documents.document import Document
from finflag.documents.reader import read_text

# These two look at the raw text, so that what is counted does not depend on the reader under test.
HAS_QA = re.compile(r"^questions?.and.answers?.{0,10}$|(?:first|next) question", re.IGNORECASE | re.MULTILINE)
NO_QA = re.compile(r"no (?:Q&A|question.and.answer) session", re.IGNORECASE)


def calls(folder: Path, sample: int | None) -> Iterator[tuple[str, str]]:
    paths = sorted(folder.glob("*.parquet"))
    total = pl.scan_parquet(paths).select(pl.len()).collect().item()
    for path in paths:
        table = pl.read_parquet(path, columns=["id", "text"])
        yield from table.sample(fraction=min(1.0, (sample or total) / total), seed=0).iter_rows()


def is_covered(document: Document) -> bool:
    """Management speaks in both sections, an analyst asks, and 95% of the text has a speaker and a role."""
    parts = {(turn.role, turn.section) for turn in document.turns}
    known = sum(turn.end - turn.start for turn in document.turns if turn.speaker and turn.role != "unknown")
    wanted = {("management", "prepared"), ("analyst", "qa"), ("management", "qa")}
    return wanted <= parts and known >= 0.95 * len(document.text)


def conduct(document: Document) -> Counter[str]:
    """Checks on the roles by what people do: the operator calls on analysts, and analysts ask."""
    counts: Counter[str] = Counter()
    for before, turn in zip(document.turns, document.turns[1:], strict=False):
        if turn.section != "qa" or not turn.speaker:
            continue
        counts[f"{turn.role} turns"] += 1
        counts[f"{turn.role} asking"] += "?" in document.text[turn.start : turn.end]
        introduction = document.text[before.start : before.end]
        is_named = turn.speaker.split()[-1] in introduction
        if before.role == "operator" and is_named and re.search("(?:first|next) question", introduction):
            counts["called on"] += 1
            counts["called on and analyst"] += turn.role == "analyst"
    return counts


def agreement_without_clues(document: Document) -> Counter[str]:
    """Read the call again with bare names: no list of participants, no titles and no Q&A heading."""
    turns = [turn for turn in document.turns if turn.speaker]
    bare = read_text("\n".join(f"{turn.speaker}\n{document.text[turn.start : turn.end]}" for turn in turns))
    found = {sentence.text: sentence.turn for sentence in bare.sentences}
    counts: Counter[str] = Counter()
    for sentence in document.sentences:
        if len(sentence.text) > 60:  # Long enough to occur only once.
            again = found.get(sentence.text)
            counts["sentences"] += 1
            counts["same role"] += again is not None and again.role == sentence.turn.role
            counts["same section"] += again is not None and again.section == sentence.turn.section
    return counts


def cost(text: str) -> tuple[float, float]:
    """The median processor time in milliseconds, and Python's peak memory in MB."""
    times = []
    for _ in range(15):
        start = time.process_time()
        read_text(text)
        times.append(time.process_time() - start)
    tracemalloc.start()
    read_text(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1000 * statistics.median(times), peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, help="read about this many calls, not all")
    arguments = parser.parse_args()

    counts: Counter[str] = Counter()
    missed, usual, times = [], [], []
    for name, text in calls(arguments.folder, arguments.sample):
        start = time.process_time()
        document = read_text(text, name=name)
        times.append(time.process_time() - start)
        if len(usual) < 10 and 9_000 <= len(text.split()) <= 9_600:
            usual.append(text)
        if HAS_QA.search(text) and not NO_QA.search(text):
            counts["with a Q&A"] += 1
            counts += conduct(document) + agreement_without_clues(document)
            missed += [] if is_covered(document) else [name]

    counts["covered"] = counts["with a Q&A"] - len(missed)
    print(f"{len(times):,} calls, median {1000 * statistics.median(times):.1f} ms each")
    for part, whole in [
        ("covered", "with a Q&A"),
        ("called on and analyst", "called on"),
        ("analyst asking", "analyst turns"),
        ("management asking", "management turns"),
        ("same role", "sentences"),
        ("same section", "sentences"),
    ]:
        print(
            f"{part}: {counts[part]:,} of {counts[whole]:,} {whole},",
            f"{counts[part] / max(counts[whole], 1):.2%}",
        )
    print("not covered:", *missed)
    # Ten different calls, since the reader would drop the copies of one.
    for text in filter(None, ["\n".join(usual[:1]), "\n".join(usual)]):
        milliseconds, megabytes = cost(text)
        print(f"{len(text.split()):,} words: {milliseconds:.1f} ms, {megabytes:.1f} MB")


if __name__ == "__main__":
    main()
