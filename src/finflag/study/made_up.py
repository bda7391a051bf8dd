"""A small made-up corpus with prices, in which the analysts' tone usually foretells the move."""

import datetime
import random
import shutil
from pathlib import Path

import numpy as np
import polars as pl

from finflag.files import OutputFolder
from finflag.market.sessions import sessions

SAMPLE_CALL = Path(__file__).with_name("made-up-call.txt")
_COMPANIES = {
    "ZZBR": "Brindle Works",
    "ZZQU": "Quillon Freight",
    "ZZMA": "Marlowick Foods",
    "ZZFE": "Ferrow Optics",
    "ZZHA": "Halvern Tools",
    "ZZBE": "Belmora Health",
    "ZZDU": "Dunmore Paper",
    "ZZKO": "Korrin Systems",
}
_FILLS = {
    "line": ["services", "hardware", "software", "retail", "wholesale", "export", "rental", "consumer"],
    "measure": ["revenue", "backlog", "volume", "cash flow", "spending", "inventory", "pricing", "demand"],
    "place": ["Europe", "Asia", "Canada", "the Midwest", "Brazil", "the South", "Mexico", "Australia"],
    "month": ["January", "March", "April", "June", "August", "September", "October", "December"],
}
_REMARKS = [
    "In {place}, {line} {measure} was ${number} million.",
    "Our {line} team opened {number} sites in {place} during {month}.",
    "We expect {line} {measure} to move by about {number}% before {month}.",
    "The {line} unit hired {number} people in {place}.",
    "We will report on {measure} in {place} again in {month}.",
    "About {number}% of {measure} came from {line} customers.",
]
_QUESTIONS = [
    "How should we model {line} {measure} in {place}?",
    "What drove {measure} in {place} since {month}?",
]
_TONES = {
    True: [
        "Congratulations on an excellent quarter in {line}.",
        "That {measure} was much stronger than we expected.",
        "The {line} results look really impressive.",
    ],
    False: [
        "I am worried about the weakness in {line}.",
        "That {measure} was much worse than we expected.",
        "The {line} results look really disappointing.",
    ],
}
_TONE_IS_RIGHT = 0.9
_DAYS_A_QUARTER = 63


def _call(company: str, hopeful: bool, chance: random.Random) -> str:
    def say(patterns: list[str], count: int) -> str:
        fills = ({key: chance.choice(words) for key, words in _FILLS.items()} for _ in range(count))
        return " ".join(
            chance.choice(patterns).format(number=chance.randint(2, 95), **fill) for fill in fills
        )

    lines = [
        *(f"{company} Earnings Call (made up: no such company or call exists)", "Executives"),
        *("Odalric Penhallow - Chief Executive Officer", "Analysts", "Marta Ellingby - Vashti Securities"),
        *("Operator", f"Welcome to the {company} earnings call.", "Odalric Penhallow", say(_REMARKS, 10)),
        *("Question-and-Answer Session", "Operator", "Our first question comes from Marta Ellingby."),
    ]
    for _ in range(2):
        question = f"{say(_TONES[hopeful], 1)} {say(_QUESTIONS, 1)}"
        lines += ["Marta Ellingby", question, "Odalric Penhallow", say(_REMARKS, 3)]
    return "\n".join(lines)


def made_up_corpus(*, quarters: int = 20, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Calls and daily prices for eight companies."""
    chance, noise = random.Random(seed), np.random.default_rng(seed)
    days = sessions().days
    days = days[days >= np.datetime64(datetime.date(2015, 1, 1))][: (quarters + 1) * _DAYS_A_QUARTER]
    calls, prices = [], []
    for ticker, company in _COMPANIES.items():
        moves = noise.normal(0, 0.008, len(days))
        for quarter in range(quarters):
            day, rises = quarter * _DAYS_A_QUARTER + chance.randint(15, 35), chance.random() < 0.5
            moves[day] += 0.05 if rises else -0.05
            text = _call(company, rises == (chance.random() < _TONE_IS_RIGHT), chance)
            calls.append(
                {
                    "id": f"made-up-{ticker}-{days[day]}",
                    "ticker": ticker,
                    "date": days[day].item(),
                    "text": text,
                }
            )
        prices.append(
            pl.DataFrame(
                {"ticker": ticker, "date": days, "adj_close": (50 * np.exp(moves.cumsum())).round(4)}
            )
        )
    return pl.DataFrame(calls), pl.concat(prices)


def write_made_up(folder: Path, *, overwrite: bool = False) -> None:
    names = "made-up-calls.csv", "made-up-prices.csv"
    with OutputFolder(folder, (SAMPLE_CALL.name, *names)).staged(overwrite=overwrite) as staging:
        shutil.copyfile(SAMPLE_CALL, staging / SAMPLE_CALL.name)
        for name, table in zip(names, made_up_corpus(), strict=True):
            table.write_csv(staging / name)
