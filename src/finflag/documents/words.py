"""Sentences to words, split the way the AMR corpora are."""

import re

import regex

_WORD = regex.compile(
    r"""
    (?:https?://|www\.)[^\s<>"]*[\w/]                      # web address
    | [\w.+-]{1,64}@\w[\w-]{0,62}(?:\.\w+)+                # e-mail address
    | (?:\p{L}\.){2,}                                      # U.S., a.m.
    | (?:Mr|Mrs|Ms|Dr|Inc|Corp|Co|Ltd|vs|No|St|Jr)\.(?=\ .)
    | \p{Lu}{1,3}&\p{Lu}{1,3}\b                            # R&D
    | (?:(?<![\w.])\.)?\d+(?:[.,:/]\d+)*                   # 3.5, 1,200, 4:15 ...
      (?:[-–]\d+(?:[.,]\d+)*|-\p{Lu}\b)?\w*                # ... 10-15, 10-K, 2nd
    | \p{Lu}+-\d+\b                                        # COVID-19
    | \w+?(?=(?i:n['’]t)\b) | (?i:n['’]t)\b                # do n't
    | (?<=\w)['’](?i:s|re|ve|ll|d|m)\b                     # we 're
    | (?<!\w)['’]\d\d\b                                    # '19
    | \p{Lu}['’]\p{Lu}\w+                                  # O'Neil
    | \w+
    | --+ | \.\.\.+
    | [^\s\p{C}]
    """,
    regex.VERBOSE,
)
_CLINGS_LEFT = re.compile(r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))|[.,;:!?%)\]-]")
_CLINGS_RIGHT = frozenset("([$€£¥-")

Span = tuple[int, int]


def word_spans(text: str) -> list[Span]:
    """Start and end of each word.

    >>> text = "We don't see $3.5 or 10-15%."
    >>> [text[start:end] for start, end in word_spans(text)]
    ['We', 'do', "n't", 'see', '$', '3.5', 'or', '10-15', '%', '.']
    """
    return [match.span() for match in _WORD.finditer(text)]


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)


def join_words(words: list[str]) -> tuple[str, list[Span]]:
    """Ordinary running text for a language model, and where each word lies in it."""
    parts, spans, length, clings = [], [], 0, True
    for word in words:
        gap = "" if clings or _CLINGS_LEFT.fullmatch(word) else " "
        parts.append(gap + word)
        length += len(gap) + len(word)
        spans.append((length - len(word), length))
        clings = word in _CLINGS_RIGHT
    return "".join(parts), spans
