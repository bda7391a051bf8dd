"""Lines -> the header, the listed participants and what each speaker said."""

import re
from dataclasses import dataclass, replace

from finflag.documents.cues import Candidate, confirm, find_candidates
from finflag.documents.document import Role
from finflag.documents.furniture import spoken_opening, without_annotations, without_trailer
from finflag.documents.lines import ends_sentence, heading
from finflag.documents.speakers import Speaker, is_operator
from finflag.documents.wrapping import full_line_length, rejoin

_CALL_TITLE = re.compile(r"\b(?:earnings|conference|results) ?call\b|\btranscript\b", re.IGNORECASE)
_LIST_ROLES: dict[str | None, Role] = {"management": "management", "analyst": "analyst"}


@dataclass(frozen=True, slots=True)
class Speech:
    """What one speaker said. ``in_qa`` is set where a heading or a field puts it in the Q&A."""

    speaker: Speaker | None
    paragraphs: list[str]
    in_qa: bool = False


@dataclass(frozen=True)
class Transcript:
    """A document taken apart, before roles and sections are settled."""

    header: list[str]
    participants: list[Speaker]
    speeches: list[Speech]


def parse_transcript(lines: list[str]) -> Transcript:
    """Take a call apart. Text in which nobody is named comes back whole, as one speech."""
    candidates = find_candidates(lines)
    cues = confirm(candidates, lines)
    full_length = full_line_length(lines)
    first = _first_turn(cues, candidates, lines)
    if first is None:
        return _without_speakers(lines, full_length)
    last = next(cue for cue in reversed(cues) if cue.opening)
    turns = [cue for cue in cues if first.start <= cue.start <= last.start]

    opening = spoken_opening(lines[: first.start])
    if opening == first.start and _is_mostly_before(first.start, lines):
        opening = 0
    blocks = _blocks(lines, opening, turns)
    speeches = [
        replace(block, paragraphs=rejoin(without_annotations(block.paragraphs), full_length))
        for block in blocks
    ]
    speeches[-1] = replace(speeches[-1], paragraphs=without_trailer(speeches[-1].paragraphs))
    listed = [entry for entry in candidates if entry.start < opening or entry.start > last.start]
    return Transcript(lines[:opening], _participants(listed, lines), speeches)


def _without_speakers(lines: list[str], full_length: int | None) -> Transcript:
    """A title that names a call, then a greeting, marks a header. Other prose has none."""
    opening = spoken_opening(lines)
    is_call = any(_CALL_TITLE.search(line) and not ends_sentence(line) for line in lines[:opening])
    if not is_call:
        return Transcript([], [], [Speech(None, rejoin(lines, full_length))])
    if _is_mostly_before(opening, lines):
        opening = next(
            (index for index, line in enumerate(lines) if ends_sentence(line) or line[0].islower()), 0
        )
        return Transcript(lines[:opening], [], [Speech(None, rejoin(lines, full_length))])
    paragraphs = without_trailer(rejoin(without_annotations(lines[opening:]), full_length))
    return Transcript(lines[:opening], [], [Speech(None, paragraphs)])


def _is_mostly_before(index: int, lines: list[str]) -> bool:
    """Whether there is too much prose before a line for it to be a header, or a publisher's summary."""
    sizes = [len(line) if len(line) > 60 else 0 for line in lines]
    return sum(sizes[:index]) > max(3 * sum(sizes[index:]), 2000) or index == len(lines)


def _first_turn(cues: list[Candidate], candidates: list[Candidate], lines: list[str]) -> Candidate | None:
    listed = {entry.speaker.key for entry in candidates if not entry.opening}
    roles = _list_roles(lines)
    for cue in cues:
        # Speech with no name over it can follow the list of analysts, and is not the last analyst's.
        ends_list = roles[cue.start] == "analyst" and cue.speaker.title and cue.speaker.key not in listed
        if cue.opening and not (ends_list and _is_broker(cue.speaker)):
            return cue
    return None


def _is_broker(speaker: Speaker) -> bool:
    return not is_operator(speaker.name) and not re.search(
        r"(?i)relations|officer|president|\bIR\b", speaker.title
    )


def _list_roles(lines: list[str]) -> list[Role]:
    """For each line, the role that the heading above gives to the people listed under it."""
    roles: list[Role] = []
    role: Role = "unknown"
    for line in lines:
        if (kind := heading(line)) or len(line) > 250:
            role = _LIST_ROLES.get(kind, "unknown")
        roles.append(role)
    return roles


def _participants(entries: list[Candidate], lines: list[str]) -> list[Speaker]:
    roles = _list_roles(lines)
    return [replace(entry.speaker, role=roles[entry.start]) for entry in entries]


def _blocks(lines: list[str], opening: int, turns: list[Candidate]) -> list[Speech]:
    """The lines under each name, without the headings between them."""
    starts = {turn.start: turn for turn in turns}
    in_qa = opening > 0 and heading(lines[opening - 1]) == "qa"
    blocks = [Speech(None, [], in_qa)]
    index = opening
    while index < len(lines):
        line, turn = lines[index], starts.get(index)
        index += 1
        if turn and not turn.opening and not blocks[-1].paragraphs and line.endswith("."):
            blocks[-1].paragraphs.append(line)  # An operator who says only "Jane Doe, Acme Inc."
        elif turn:
            blocks.append(Speech(turn.speaker, [turn.opening] if turn.inline else [], in_qa))
            index = turn.end
        elif (kind := heading(line)) is None or line.islower():
            blocks[-1].paragraphs.append(line)
        elif kind == "qa" and not in_qa:
            in_qa = True
            blocks.append(Speech(blocks[-1].speaker, [], in_qa))
    while len(blocks) > 1 and not blocks[-1].paragraphs:
        blocks.pop()
    return blocks
