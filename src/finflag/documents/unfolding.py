"""Calls that lost their line breaks, as scrapers and table cells leave them -> a line for each name."""

import re
from collections import Counter

from finflag.documents.lines import JOB, heading, is_caption, is_name, opens_like_talk
from finflag.documents.sentences import starts_sentence

_FOLDED_LENGTH = 1500
_BOUNDARY = re.compile(
    r"""(?:[.?!…\])](?<!^[A-Z]\.)(?<! [A-Z]\.)["”]?|\b[ECMP][SD]?T(?=\b|[A-Z][a-z])) ?(?=[A-Z])"""
    r"""|(?: |(?<=[a-z:]))(?=Operator:? ?(?:Good|Greet|Hello|Ladies|Thank|Welc))"""
)
_WORD = r"[A-Z](?:[a-z][A-Z](?=[a-z]))?(?:['’][A-Z])?[^\WA-Z\d_]+(?:-[A-Z][a-z]+)?"
_NAME = rf"{_WORD}(?: [A-Z]\.){{0,2}}(?: (?:de|van|von|la))? {_WORD}"
_BEFORE_COLON = re.compile(
    r"((?:[A-Z]\. ?){0,2}[A-Z][\w'’-]+(?: [A-Z]\.| [\w'’-]+){0,3})(?:(?:,| -+| –) [^:.?!]{2,80})? ?:(?!\d)"
)
# Only a dash shows that a third word belongs to the name.
_BEFORE_DASH = rf"(?:[A-Z]\. )?{_NAME}(?: {_WORD})?(?:,? (?:Jr\.|II+))?(?= (?:--?|–) )"
_BEFORE_SPEECH = re.compile(rf"(Operator|{_BEFORE_DASH}|{_NAME}(?= ?[A-Z\[(]))(?= ?[A-Z\[(]| [-–])")
_THREE_WORDS = re.compile(rf"({_NAME} {_WORD})(?= ?[A-Z\[(])")
_LISTED = re.compile(rf"(?<![A-Z])(?=({_BEFORE_DASH}) \S+ ([A-Z].{{0,80}}))")
_OPERATOR_LABEL = re.compile(r"^(\[?)Operator(\]|\t| (?:--?|[–—]) )(?!:)", re.MULTILINE | re.IGNORECASE)
_CALLED_ON = re.compile(rf"(?:question (?:\w+ ){{0,3}}from|line of) ({_NAME})")
_LIST_HEADING = r"Executives|Analysts|(?:Company|Corporate|Conference Call) Participants"
_LISTS = re.compile(rf"(?:{_LIST_HEADING}):? ?{_BEFORE_DASH}(?:(?! [a-z]+ [a-z]+ ).)*?(?=Operator)")
_LIST_PART = re.compile(rf"({_LIST_HEADING})|(?<![A-Z])(?={_NAME} (?:--?|–) )")
_TITLE = re.compile(r" (?:--?|–) ")
_QA_HEADING = re.compile(r"Questions?[- ](?:and|&)[- ]Answers?(?: Session)?+:? ?(?=[A-Z])")
_SPEECH_START = re.compile(
    r"(?<=[a-z.])(?=Operator|[A-Z][a-z]*[ ,.'’])|(?<=[A-Z]{2})(?=[A-Z][a-z])| (?=[A-Z])"
)
_SPOKEN_WORDS = re.compile(r" [a-z]{4}|\?|[a-z]{4}\. ")
_LONGEST_TITLE = 100


def with_colons(text: str) -> str:
    """Where a tab, a dash or brackets set off what the operator says, they do so for everyone."""
    marks = Counter(_OPERATOR_LABEL.findall(text)).most_common(1)
    if not marks or marks[0][1] < 2:
        return text
    before, after = map(re.escape, marks[0][0])

    def label(found: re.Match[str]) -> str:
        is_speech = "[" in before or not is_caption(found[2].strip())
        is_label = is_name(found[1]) and not found[1].lower().startswith("operator ")
        return f"{found[1]}: {found[2]}" if is_label and is_speech else found[0]

    return re.sub(rf"(?m)^{before}(.{{2,60}}?){after}(.*)", label, text)


def unfold(lines: list[str]) -> list[str]:
    """Break lines at each name, if names keep turning up inside long lines with talk straight after them."""
    folded = min(_FOLDED_LENGTH, sum(map(len, lines)) // 2)
    evidence = Counter(name for line in lines if len(line) > folded for name in _names_before_talk(line))
    if evidence["Operator"] < 2 and sum(count for count in evidence.values() if count > 1) < 4:
        return lines
    longest = max(lines, key=len)
    lines = [part for line in lines for part in (_with_lists_apart(line) if line is longest else [line])]
    titles = {}
    for line in lines:
        name, *title = _TITLE.split(line[:200], maxsplit=1)
        if title and len(line) < 200 and is_name(name):
            titles[name] = title[0]
    names = {*evidence, *titles, *(name for line in lines for name in _CALLED_ON.findall(line)), "Operator"}
    entries = _LISTED.finditer(longest)
    names |= {entry[1] for entry in entries if entry.start() < _FOLDED_LENGTH or JOB.search(entry[2])}
    return [part for line in lines for part in _split(line, names, titles) if part]


def _with_lists_apart(line: str) -> list[str]:
    """Give each heading and entry of the list of participants a line, since the roles are stated there."""
    lists = _LISTS.search(line, 0, 2 * _FOLDED_LENGTH)
    if lists is None:
        return [line]
    parts = [line[: lists.start()], *_LIST_PART.split(lists.group()), line[lists.end() :]]
    return [part.strip() for part in parts if part and part.strip()]


def _names_before_talk(line: str) -> list[str]:
    names = []
    for boundary in _BOUNDARY.finditer(line):
        if found := _BEFORE_SPEECH.match(line, boundary.end()) or _colon_label(line, boundary.end()):
            speech = line[found.end() : found.end() + 40].lstrip(": ")
            if found[1] == "Operator" or (is_name(found[1]) and opens_like_talk(speech)):
                names.append(found[1])
    return names


def _colon_label(line: str, position: int) -> re.Match[str] | None:
    found = _BEFORE_COLON.match(line, position, position + 160)
    return found if found and is_name(found[1]) else None


def _split(line: str, names: set[str], titles: dict[str, str]) -> list[str]:
    cuts = [0]
    for position in [0, *(boundary.end() for boundary in _BOUNDARY.finditer(line))]:
        if position < cuts[-1]:
            continue
        if (qa := _QA_HEADING.match(line, position)) and heading(qa.group()):
            cuts += [position, qa.end()]
            position = qa.end()
        if label := _colon_label(line, position):
            cuts += [position, label.end()] if label[1] in names or " " in label[1] else []
        elif found := _known_name(line, position, names):
            cuts += [position, _label_end(line, found.end(), titles.get(found[1], ""))]
    return [line[start:end].strip() for start, end in zip(cuts, [*cuts[1:], len(line)], strict=True)]


def _known_name(line: str, position: int, names: set[str]) -> re.Match[str] | None:
    matches = (pattern.match(line, position) for pattern in (_THREE_WORDS, _BEFORE_SPEECH))
    return next((found for found in matches if found and found[1] in names), None)


def _label_end(line: str, name_end: int, listed_title: str) -> int:
    """Past the job or firm: as the list of participants gives it, or else up to the first talk."""
    dash = _TITLE.match(line, name_end)
    if dash is None:
        return name_end
    if listed_title and line.startswith(listed_title, dash.end()):
        return dash.end() + len(listed_title)
    end = dash.end()
    for start in _SPEECH_START.finditer(line, dash.end(), dash.end() + _LONGEST_TITLE):
        if _SPOKEN_WORDS.search(line, dash.end(), start.end()):
            break
        rest = line[start.end() : start.end() + 40]
        is_talk = opens_like_talk(rest) or rest.startswith("Operator")
        if is_talk or not start.group() or starts_sentence(line, start.end()):
            return start.end()
        if JOB.search(line[end : start.end()]):
            end = start.end()
    return len(line) if len(line) - name_end <= _LONGEST_TITLE and is_caption(line[dash.end() :]) else end
