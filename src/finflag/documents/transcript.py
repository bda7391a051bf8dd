"""Lines -> the header, the listed participants and what each speaker said."""

import re
from dataclasses import dataclass, replace
from itertools import dropwhile

from finflag.documents.cleaning import clean_lines
from finflag.documents.cues import Candidate, confirm, find_candidates
from finflag.documents.document import Role
from finflag.documents.formats import without_markup
from finflag.documents.furniture import (
    second_copy_start,
    spoken_opening,
    without_annotations,
    without_trailer,
)
from finflag.documents.limits import count_words
from finflag.documents.lines import (
    JOB,
    addresses_listeners,
    ends_sentence,
    heading,
    is_call_title,
    is_caption,
    is_notice,
    is_prose,
    names_a_call,
    opens_like_talk,
)
from finflag.documents.pages import join_pages, running_lines
from finflag.documents.speakers import Speaker, is_operator
from finflag.documents.unfolding import unfold, with_colons
from finflag.documents.wrapping import full_line_length, rejoin

_LIST_ROLES: dict[str | None, Role] = {"management": "management", "analyst": "analyst"}
_WELCOME = re.compile(
    r"(?i)\b(?:welcome|good (?:morning|afternoon|evening|day)|everyone|operator|joining|stand)"
)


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


def parse_text(text: str) -> Transcript:
    """Take a call apart. Text in which nobody is named comes back whole, as one speech."""
    text = without_markup(text)
    count_words(text)
    text = with_colons(text)
    return _parse_lines(unfold(clean_lines(join_pages(text) if "\f" in text else text)))


def _parse_lines(lines: list[str]) -> Transcript:
    full_length = full_line_length(lines)
    candidates = find_candidates(lines, full_length)
    cues = confirm(candidates, lines)
    roles = _list_roles(lines, candidates)
    first = _first_turn(_after_front_matter(cues, lines), candidates, roles)
    if first is None:
        return _without_speakers(lines, full_length)
    if (end := second_copy_start(lines)) < len(lines):
        return _parse_lines(lines[:end])
    last = _last_turn(cues, first, lines)
    turns = [cue for cue in cues if first.start <= cue.start <= last.start]

    opening = _opening(lines, turns, candidates, roles)
    blocks = _blocks(lines, opening, turns)
    running = running_lines([line for block in blocks for line in block.paragraphs]) if full_length else set()
    speeches = []
    for block in blocks:
        spoken = without_annotations([line for line in block.paragraphs if line not in running])
        speeches.append(replace(block, paragraphs=rejoin(spoken, full_length)))
    speeches[-1] = replace(speeches[-1], paragraphs=without_trailer(speeches[-1].paragraphs))
    listed = [entry for entry in candidates if entry.start < opening or entry.start > last.start]
    return Transcript(
        lines[:opening], [replace(entry.speaker, role=roles[entry.start]) for entry in listed], speeches
    )


def _opening(lines: list[str], turns: list[Candidate], candidates: list[Candidate], roles: list[Role]) -> int:
    """The first line that is not header. Speech may start before anyone is named."""
    before = lines[: turns[0].start]
    # Nothing above the title or the list of participants was said.
    lists = [at for at, line in enumerate(before) if heading(line) in _LIST_ROLES]
    top = lists[-1] if lists else next((at for at in range(len(before)) if _is_title(before, at)), 0)
    opening = top + spoken_opening(before[top:])
    for entry in candidates:
        is_listed = top <= entry.start < opening and roles[entry.start] != "unknown"
        if is_listed and entry.end <= opening and entry.opening and not entry.inline:
            return entry.end  # Straight after the list of participants.
    is_call = any(is_operator(turn.speaker.name) for turn in turns) or any(
        names_a_call(line) or heading(line) for line in before
    )
    is_interview_in_prose = not is_call and any(map(is_prose, before))
    return 0 if is_interview_in_prose or _is_mostly_before(opening, lines) else opening


def _is_title(lines: list[str], index: int) -> bool:
    """Wrapping can leave a spoken title on a line of its own, but then the line before is unfinished."""
    previous = lines[index - 1] if index else ""
    return is_call_title(lines[index]) and (ends_sentence(previous) or not addresses_listeners(previous))


def _without_speakers(lines: list[str], full_length: int | None) -> Transcript:
    """A title that names a call, then a greeting, marks a header. Other prose has none."""
    opening = spoken_opening(lines)
    is_call = any(map(names_a_call, lines[:opening]))
    if not is_call:
        return Transcript([], [], [Speech(None, rejoin(lines, full_length))])
    # A letter can announce a call and then thank its readers. Only a call's own welcome ends a summary.
    is_letter = any(map(is_prose, lines[:opening])) and not _WELCOME.search(
        " ".join(lines[opening : opening + 3])
    )
    if is_letter or _is_mostly_before(opening, lines):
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


def _after_front_matter(cues: list[Candidate], lines: list[str]) -> list[Candidate]:
    """Without "Moderator: Jane Doe" on a cover, or a summary that quotes people above the call's heading."""
    cues = list(dropwhile(lambda cue: cue.inline and is_caption(cue.opening), cues))
    turns = [cue for cue in cues if cue.opening]
    start = 0
    for index in range(turns[0].start if turns else len(lines), len(lines)):
        if heading(lines[index]) in ("management", "analyst", "prepared") or is_call_title(lines[index]):
            start = index
        elif addresses_listeners(lines[index]) or is_operator(lines[index].partition(":")[0]):
            return [cue for cue in cues if cue.start >= start] if 2 * index < len(lines) else cues
    return cues


def _first_turn(cues: list[Candidate], candidates: list[Candidate], roles: list[Role]) -> Candidate | None:
    listed = {entry.speaker.key for entry in candidates if not entry.opening}
    for cue in cues:
        # Speech with no name over it can follow the list of analysts, and is not the last analyst's.
        ends_list = roles[cue.start] == "analyst" and cue.speaker.title and cue.speaker.key not in listed
        if cue.opening and not (ends_list and _is_broker(cue.speaker)):
            return cue
    return None


def _last_turn(cues: list[Candidate], first: Candidate, lines: list[str]) -> Candidate:
    """After the last sure talk, a notice or a list of participants ends the call, unless the call goes on."""
    turns = [cue for cue in cues if cue.opening and cue.start >= first.start]
    sure = [cue for cue in turns if is_operator(cue.speaker.name) or opens_like_talk(cue.opening)]
    after = range((sure or turns)[-1].end, len(lines))
    end = next(
        (at for at in after if is_notice(lines[at]) or heading(lines[at]) == "participants"), len(lines)
    )
    spoke = {cue.speaker.key for cue in turns if cue.start < end}
    return [cue for cue in turns if cue.start < end or (cue.speaker.key in spoke and is_prose(cue.opening))][
        -1
    ]


def _is_broker(speaker: Speaker) -> bool:
    return not is_operator(speaker.name) and not re.search(
        r"(?i)relations|officer|president|\bIR\b", speaker.title
    )


def _list_roles(lines: list[str], candidates: list[Candidate]) -> list[Role]:
    """For each line, the role that the heading above gives to the people listed under it."""
    roles: list[Role] = []
    role: Role = "unknown"
    titles = {index for entry in candidates for index in range(entry.start, entry.end)}
    for index, line in enumerate(lines):
        kind = None if index in titles else heading(line)
        if kind or len(line) > 250:
            role = _LIST_ROLES.get(kind, "unknown")
        roles.append(role)
    return roles


def _blocks(lines: list[str], opening: int, turns: list[Candidate]) -> list[Speech]:
    """The lines under each name, without the headings between them."""
    starts = {turn.start: turn for turn in turns}
    in_qa = opening > 0 and heading(lines[opening - 1]) == "qa"
    blocks = [Speech(None, [], in_qa)]
    index = opening
    while index < len(lines):
        line, turn = lines[index], starts.get(index)
        index += 1
        if turn and not turn.opening and line.endswith(".") and " - " not in line and " – " not in line:
            blocks[-1].paragraphs.append(line)  # An operator who says only "Jane Doe, Acme Inc."
        elif turn:
            blocks.append(Speech(turn.speaker, [turn.opening] if turn.inline else [], in_qa))
            # With nothing else said, what looked like a job under the name was a word or two of speech.
            index = turn.end if turn.opening or JOB.search(turn.speaker.title) else index
        elif (kind := heading(line)) is None or line.islower():
            blocks[-1].paragraphs.append(line)
        elif kind == "qa" and not in_qa:
            in_qa = True
            blocks.append(Speech(blocks[-1].speaker, [], in_qa))
    while len(blocks) > 1 and not blocks[-1].paragraphs:
        blocks.pop()
    return blocks
