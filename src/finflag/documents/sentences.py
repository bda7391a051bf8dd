"""A paragraph -> its sentences."""

import re
from collections.abc import Iterator

from finflag.documents.cleaning import has_content
from finflag.documents.lines import word_set

# A parser's cost is quadratic in a sentence's length, and text without full stops does occur.
MAX_CHARACTERS = 1200


_NEVER_FINAL = word_set("""mr mrs ms messrs dr prof sen gov hon mt vs v e.g i.e cf approx incl excl""")
_BEFORE_NUMBER = word_set(
    """no nos vol fig sec art p pp ext est jan feb mar apr jun jul aug sep sept oct nov dec"""
)
_SOMETIMES_FINAL = word_set(
    """inc corp co cos ltd bros jr sr st ft sq dept ave blvd lb lbs oz mfg intl ph.d"""
)
# Words that are capitalised only because they start a sentence, so never continue "U.S." or "Inc.".
_STARTERS = word_set(
    """A About Actually Additionally After Again All Also Although An And Another Any Are As At Based
    Because Before Both But By Can Could Despite Did Do Does During Each Even Excluding Finally For From
    Given Go Good Have He Here His How However I If Importantly In Is It Its Just Last Lastly Let Like
    Looking Many Maybe Meanwhile More Most Moving Much My Next No Not Now Obviously Of Okay On Once One
    Or Our Outside Over Overall Please Right She Should Similarly Since So Some Sorry Sure Thank Thanks
    That The Their Then There These They This Those Though Through To Today Turning Unfortunately Was We
    Well Were What When Where Whether Which While Who Why With Within Would Yeah Yes Yet You Your"""
)

# Every stop starts with one of a few characters, which lets the search skip quickly over the rest.
_STOP = re.compile(
    r"""[.?!…。！？\])](?:(?<=[.?!…])[.?!…]*(?P<closers>["”’')\]]*)"""
    r"""|(?<=[。！？])|(?<=nstructions[\])])(?= [A-Z]))"""
)
_NEXT_WORD = re.compile(r"""["“‘'(\[]?([A-Za-z]+)(\.?)""")
_ACRONYM = re.compile(r"[a-z]|(?:\w+[-/])?(?:[a-z]\.)+[a-z]")
_UNSPACED_START = re.compile(r"(?!Com\b|Net\b|Org\b)(?:[A-Z][a-z]+|I)(?:[ ,'’]|[.?!](?: |$))")
_PLACE_PHRASE = re.compile(r"\b(?:in|outside|outside of|across|within|throughout) the $")
_SUBJECT_AND_VERB = re.compile(
    r"[A-Z][a-z]+ (?:was|were|rose|fell|grew|increased|decreased|declined|improved|remained)\b"
)
_ADVERB_AND_COMMA = re.compile(r"(?:First|Second|Third|[A-Z][a-z]+ly), ")


def sentence_spans(paragraph: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence that has a letter or digit. Spaces must be single."""
    start = 0
    for stop in _STOP.finditer(paragraph):
        if stop.end() < len(paragraph) and _ends_sentence(paragraph, start, stop):
            yield from _bounded(paragraph, start, stop.end())
            start = stop.end() + (paragraph[stop.end()] == " ")
    yield from _bounded(paragraph, start, len(paragraph))


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    closers = stop["closers"]
    if closers is None:  # A Chinese or Japanese stop, or the end of "[Operator Instructions]".
        return True
    marks = stop.group().removesuffix(closers)
    before = text[max(start, stop.start() - 40) : stop.start()]
    token = before.rpartition(" ")[2]
    if text[stop.end()] != " ":
        return len(marks) == 1 and _lacks_space(token, text, stop.end())
    following = stop.end() + 1
    first = text[following : following + 1]
    if first in ",;:.":
        return False
    if marks == "." and not closers:
        if before == token and token.isdigit() and len(token) <= 2:
            return False  # The number of an item in a list.
        return _full_stop_ends(before, token, text, following)
    if marks.endswith(("..", "…")):
        return starts_sentence(text, following)
    return not (first.islower() and (bool(closers) or marks == "!"))


def _full_stop_ends(before: str, token: str, text: str, following: int) -> bool:
    word = token.lstrip("\"“‘'([").lower()
    first = text[following]
    if word in _NEVER_FINAL:
        return word in ("v", "ms") and starts_sentence(text, following)  # "Model V." and "20 ms."
    if word in _BEFORE_NUMBER:
        is_answer = word == "no" and text[following : following + 4].isdigit()
        return is_answer or first.isupper()
    if word == "etc":
        return first.isupper()
    if word in _SOMETIMES_FINAL or _ACRONYM.fullmatch(word):
        if starts_sentence(text, following):
            return True
        # "in the U.S. Margins rose" is two sentences; "the U.S. Army was" is one.
        return bool(_PLACE_PHRASE.search(before[: -len(token)]) and _SUBJECT_AND_VERB.match(text, following))
    return True


def starts_sentence(text: str, position: int) -> bool:
    """Whether the word at this position would have no capital in mid-sentence."""
    word = _NEXT_WORD.match(text, position)
    if word is None:
        return False
    is_initial = len(word[1]) == 1 and bool(word[2])
    return (word[1] in _STARTERS and not is_initial) or bool(_ADVERB_AND_COMMA.match(text, position))


def _lacks_space(token: str, text: str, position: int) -> bool:
    """Whether "quarter.Inventory" is two sentences, unlike "3.5", "Mr.Jones" or a web address."""
    if len(token) < 2 or not (token[-1].islower() or token[-1] in "0123456789%)"):
        return False
    if "www." in token or "@" in token or "//" in token or token.lower() in _NEVER_FINAL | {"st"}:
        return False
    return _UNSPACED_START.match(text, position) is not None


def _bounded(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Divide an overlong sentence at its strongest pauses, losing nothing."""
    while start < end:
        cut = end if end - start <= MAX_CHARACTERS else _last_pause(text, start)
        if has_content(text[start:cut]):
            yield start, cut
        start = cut + (text[cut : cut + 1] == " ")


def _last_pause(text: str, start: int) -> int:
    for pause in ("; ", ", ", " "):
        found = text.rfind(pause, start + MAX_CHARACTERS // 2, start + MAX_CHARACTERS)
        if found >= 0:
            return found + len(pause) - 1
    return start + MAX_CHARACTERS
