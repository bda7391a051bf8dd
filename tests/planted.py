"""Documents of filler in which one sentence gives the label away."""

import datetime
import random

import polars as pl

SUBJECTS = (
    "The team",
    "Our plant",
    "The board",
    "A supplier",
    "The bank",
    "Each store",
    "Our lab",
    "The fleet",
)
VERBS = "reviewed", "moved", "counted", "discussed", "shipped", "checked", "ordered", "listed"
THINGS = (
    "the parts",
    "new pumps",
    "its plans",
    "the leases",
    "some tools",
    "the crates",
    "old files",
    "the maps",
)
SIGNALS = {
    "down": "We are cutting our guidance.",
    "up": "We are raising our outlook.",
    "flat": "Nothing has changed.",
}


def documents(labels, sentences, seed=0):
    """The telling sentence lies somewhere in the last tenth."""
    chance = random.Random(seed)
    texts = []
    for label in labels:
        lines = [
            f"{chance.choice(SUBJECTS)} {chance.choice(VERBS)} {chance.choice(THINGS)}."
            for _ in range(sentences)
        ]
        lines.insert(chance.randint(sentences * 9 // 10, sentences), SIGNALS[label])
        texts.append(" ".join(lines))
    return texts


def table(count=100, classes=("down", "up"), days_apart=1):
    labels = [classes[number % len(classes)] for number in range(count)]
    dates = [datetime.date(2015, 1, 1) + datetime.timedelta(days_apart * number) for number in range(count)]
    return pl.DataFrame({"text": documents(labels, 3), "label": labels, "date": dates})
