import pytest
from hypothesis import given
from hypothesis import strategies as st

from finflag.documents.words import join_words, split_words, word_spans


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Up $3.5 billion, or 10-15%.", "Up $ 3.5 billion , or 10-15 % ."),
        ("We can’t and won't; it's O'Neil's R&D.", "We ca n’t and wo n't ; it 's O'Neil 's R&D ."),
        (
            "U.S. sales of 1,200.50 in FY '19 (see the 10-K).",
            "U.S. sales of 1,200.50 in FY '19 ( see the 10-K ) .",
        ),
        (
            "Year-over-year -- after COVID-19... at 4:15 p.m.",
            "Year - over - year -- after COVID-19 ... at 4:15 p.m.",
        ),
        (
            "See https://a.example/q3.html, or ir@a.example.",
            "See https://a.example/q3.html , or ir@a.example .",
        ),
    ],
)
def test_words(text, words):
    assert split_words(text) == words.split()


@given(st.text())
def test_no_letter_or_digit_is_lost_and_spans_find_the_words(text):
    words = split_words(text)
    assert [text[start:end] for start, end in word_spans(text)] == words
    assert [each for each in "".join(words) if each.isalnum()] == [each for each in text if each.isalnum()]
    assert all(word.split() == [word] for word in words)
    joined, spans = join_words(words)
    assert [joined[start:end] for start, end in spans] == words


def test_joining_gives_ordinary_text():
    text = "We don't see year-over-year growth of $3.5 (10%)."
    assert join_words(split_words(text))[0] == text
