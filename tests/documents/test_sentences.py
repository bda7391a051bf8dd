import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finflag.documents.reader import read_text
from finflag.documents.sentences import MAX_CHARACTERS, sentence_spans

CASES = json.loads((Path(__file__).parent / "cases" / "sentences.json").read_text(encoding="utf-8"))


def split(text):
    return [sentence.text for sentence in read_text(text).sentences]


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_listed_splits(case):
    assert split(case["text"]) == case["sentences"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["No.", "2019 was better."],
        ["We spend more on R&D.", "Margins hold."],
        ["Welcome to the Brindle Works Inc. Third Quarter call."],
        ["We sold it to Brindle Works Inc.", "Third, we cut costs."],
        ["Ask J. A. Penhallow."],
        ["Sales to the U.S. Army were flat."],
        ["Tablets grew.", "ePump did not."],
        ["sales rose.", "costs fell."],
        ["1. Grow sales."],
        ["[Operator Instructions]", "Our first question is next."],
    ],
)
def test_other_splits(sentences):
    assert split(" ".join(sentences)) == sentences


def test_an_overlong_sentence_is_divided_at_its_pauses():
    text = "; ".join(f"plant {number} shipped more pumps, and more valves" for number in range(100)) + "."
    parts = split(text)
    assert " ".join(parts) == text
    assert all(len(part) <= MAX_CHARACTERS and part.endswith((";", ".")) for part in parts)


PIECES = [
    "U.S.",
    "No.",
    "Inc.",
    "We",
    "rose",
    "3.5%",
    ".",
    "...",
    "?",
    '"',
    ")",
    "[",
    "--",
    "。",
    "é",
    "x" * 700,
]


@given(st.lists(st.sampled_from([*PIECES, " ", " ", " "]), max_size=40))
def test_sentences_are_in_order_and_lose_no_letter_or_digit(pieces):
    text = " ".join("".join(pieces).split())
    spans = list(sentence_spans(text))
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert [c for a, b in spans for c in text[a:b] if c.isalnum()] == [c for c in text if c.isalnum()]
    assert all(text[a:b] == text[a:b].strip() and any(map(str.isalnum, text[a:b])) for a, b in spans)
