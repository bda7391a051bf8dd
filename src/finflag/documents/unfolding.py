"""Calls that lost their line breaks, as scrapers and table cells leave them -> a line for each name."""

import re
from collections import Counter

from finflag.documents.lines import JOB, heading, is_name, opens_like_talk

_FOLDED_LENGTH = 1500
_BOUNDARY = re.compile(
    r"""(?:[.?!…\])]["”]?|\b[ECMP][SD]?T\b) ?(?=[A-Z])"""
    r"""| (?=Operator:? (?:Good|Greet|Hello|Ladies|Thank|Welc))"""
)
_WORD = r"[A-Z](?:[a-z][A-Z](?=[a-z]))?(?:['’][A-Z])?[^\WA-Z\d_]+(?:-[A-Z][a-z]+)?"
_NAME = rf"{_WORD}(?: [A-Z]\.){{0,2}}(?: (?:de|van|von|la))? {_WORD}"
_BEFORE_COLON = re.compile(
    r"((?:[A-Z]\. ?){0,2}[A-Z][\w'’-]+(?: [A-Z]\.| [\w'’-]+){0,3})(?:(?:,| -+| –) [^:.?!]{2,80})? ?:(?!\d)"
)
_BEFORE_SPEECH = re.compile(rf"(Operator|{_NAME})(?= ?[A-Z\[(]| [-–] )")
_CALLED_ON = re.compile(rf"(?:question (?:\w+ ){{0,3}}from|line of) ({_NAME})")
_TITLE = re.compile(r" (?:--?|–) ")
_QA_HEADING = re.compile(r"Questions?[- ](?:and|&)[- ]Answers?(?: Session)?+:? ?(?=[A-Z])")
_SPEECH_START = re.compile(r"(?<=[a-z.])(?=[A-Z][a-z]*[ ,.'’])|(?<=[A-Z]{2})(?=[A-Z][a-z])| (?=[A-Z])")
_LONGEST_TITLE = 100


def unfold(lines: list[str]) -> list[str]:
    """Break lines at each name, if names keep turning up inside long lines with talk straight after them."""
    folded = min(_FOLDED_LENGTH, sum(map(len, lines)) // 2)
    evidence = Counter(name for line in lines if len(line) > folded for name in _names_before_talk(line))
    if evidence["Operator"] < 2 and sum(count for count in evidence.values() if count > 1) < 4:
        return lines
    titles = {}
    for line in lines:
        name, *title = _TITLE.split(line[:200], maxsplit=1)
        if title and len(line) < 200 and is_name(name):
            titles[name] = title[0]
    names = {*evidence, *titles, *(name for line in lines for name in _CALLED_ON.findall(line)), "Operator"}
    return [part for line in lines for part in _split(line, names, titles) if part]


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
        elif (found := _BEFORE_SPEECH.match(line, position)) and found[1] in names:
            cuts += [position, _label_end(line, found.end(), titles.get(found[1], ""))]
    return [line[start:end].strip() for start, end in zip(cuts, [*cuts[1:], len(line)], strict=True)]


def _label_end(line: str, name_end: int, listed_title: str) -> int:
    """Past the job or firm: as the list of participants gives it, or else up to the first talk."""
    dash = _TITLE.match(line, name_end)
    if dash is None:
        return name_end
    if listed_title and line.startswith(listed_title, dash.end()):
        return dash.end() + len(listed_title)
    end = dash.end()
    for start in _SPEECH_START.finditer(line, dash.end(), dash.end() + _LONGEST_TITLE):
        if opens_like_talk(line[start.end() : start.end() + 40]) or not start.group():
            return start.end()
        if JOB.search(line[end : start.end()]):
            end = start.end()
    return end if len(line) - name_end > _LONGEST_TITLE else len(line)
