"""Which lines of a text really name a speaker. A heading or a menu item looks the same on its own."""

import re
from collections import Counter
from dataclasses import dataclass

from finflag.documents.lines import (
    JOB,
    ends_sentence,
    heading,
    is_caption,
    is_notice,
    opens_like_talk,
    opens_with_greeting,
)
from finflag.documents.speakers import (
    Cue,
    Speaker,
    can_be_title,
    is_anonymous,
    is_clock,
    is_operator,
    read_cue,
    with_title,
)

_MAX_TITLE_LINES = 3
_HANG_UP = re.compile(r"(?:may|can|please) (?:now |all )*disconnect|Operator sign-?off")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A name on ``lines[start:end]``. ``opening`` is the first line said after it; a list entry has none."""

    start: int
    end: int
    speaker: Speaker
    opening: str
    inline: bool


def find_candidates(lines: list[str]) -> list[Candidate]:
    """Everything shaped like a speaker's name, with the job or firm on the lines under it."""
    cue_of = {line: read_cue(line) for line in set(lines)}
    cues = [cue_of[line] for line in lines]
    # A firm under a name can look like a name too, but only a speaker ever comes straight after speech.
    after_speech = {
        cue.speaker.key
        for previous, previous_cue, cue in zip(lines, cues, cues[1:], strict=False)
        if cue and (previous_cue is None or previous_cue.speech) and ends_sentence(previous)
        if not is_caption(previous)
    }
    candidates = []
    start = 0
    while start < len(lines):
        cue, end = cues[start], start + 1
        if cue and cue.speech:
            candidates.append(Candidate(start, end, cue.speaker, cue.speech, inline=True))
        elif cue and not _is_heading(lines, cues, start):
            speaker = cue.speaker
            while end < min(len(lines), start + 1 + _MAX_TITLE_LINES) and _continues_title(
                cue.speaker, lines[end], cues[end], after_speech
            ):
                speaker = speaker if is_clock(lines[end]) else with_title(speaker, lines[end])
                end += 1
            candidates.append(Candidate(start, end, speaker, _speech_at(lines, cues, end), inline=False))
        start = end
    return candidates


def _is_heading(lines: list[str], cues: list[Cue | None], index: int) -> bool:
    """ "Analyst" heads a list when names follow, and is a speaker when speech does."""
    if heading(lines[index]) is None:
        return False
    return not (is_anonymous(lines[index].rstrip(":")) and _speech_at(lines, cues, index + 1))


def _continues_title(speaker: Speaker, line: str, cue: Cue | None, after_speech: set[str]) -> bool:
    if is_clock(line):
        return True
    if not can_be_title(line):
        return False
    if is_operator(speaker.name):
        return is_operator(line)
    if cue is None:
        return JOB.search(line) is not None or not any(map(str.isdigit, line))
    name = cue.speaker.name
    if cue.speech or is_operator(name):
        return False
    if JOB.search(name):
        return not speaker.title or cue.speaker.key not in after_speech
    return not speaker.title and cue.speaker.key not in after_speech


def _speech_at(lines: list[str], cues: list[Cue | None], index: int) -> str:
    if index == len(lines):
        return ""
    line, cue = lines[index], cues[index]
    if (cue and not cue.speech) or heading(line) or is_notice(line):
        return ""
    if cue and (is_operator(cue.speaker.name) or opens_like_talk(cue.speech)):
        return ""
    return line if line.startswith(("[", "(")) or not is_caption(line) else ""


def confirm(candidates: list[Candidate], lines: list[str]) -> list[Candidate]:
    """The candidates whose name something else in the text shows to be a speaker's. None, in prose."""
    speaking = [candidate for candidate in candidates if candidate.opening]
    if not _is_conversation(speaking):
        return []
    mentions = Counter(candidate.speaker.key for candidate in candidates)
    on_own_line = {candidate.speaker.key for candidate in candidates if not candidate.inline}
    listed_words = {
        word for entry in candidates if not entry.opening for word in _name_words(entry.speaker.name)
    }
    inline_layout = 2 * sum(candidate.inline for candidate in speaking) >= len(speaking)
    hang_up = _hang_up(lines)
    confirmed: set[str] = set()
    operator_turns = 0
    for candidate in candidates:
        speaker = candidate.speaker
        operator_turns += is_operator(speaker.name)
        if speaker.key in confirmed or (candidate.start > hang_up and _is_stranger(speaker, mentions)):
            continue
        if candidate.inline and not inline_layout:
            is_speaker = is_operator(speaker.name) or (_is_full_name(speaker) and speaker.key in on_own_line)
        elif not candidate.opening:
            is_speaker = operator_turns > 1 and _is_full_name(speaker) and mentions[speaker.key] > 1
        elif _is_evident(candidate):
            is_speaker = True
        elif candidate.start == 0 or heading(lines[candidate.start - 1]) in ("prepared", "qa"):
            is_speaker = _is_full_name(speaker) and not is_caption(candidate.opening)
        else:
            # Prepared remarks can have subheadings, but questions and answers do not.
            is_placed = (
                not candidate.inline
                and ends_sentence(lines[candidate.start - 1])
                and (operator_turns > 1 or not listed_words.isdisjoint(_name_words(speaker.name)))
            )
            is_speaker = _is_full_name(speaker) and (
                mentions[speaker.key] > 1 or is_placed or _is_announced(candidate, lines)
            )
        if is_speaker:
            confirmed.add(speaker.key)
    return [candidate for candidate in candidates if candidate.speaker.key in confirmed]


def _is_stranger(speaker: Speaker, mentions: Counter[str]) -> bool:
    return mentions[speaker.key] == 1 and not is_operator(speaker.name) and not is_anonymous(speaker.name)


def _hang_up(lines: list[str]) -> int:
    """The line that ends the call. New names after it belong to a footer or to readers' comments."""
    late = range(len(lines) - 1, len(lines) // 2, -1)
    return next((index for index in late if _HANG_UP.search(lines[index][-200:])), len(lines))


def _name_words(text: str) -> list[str]:
    return re.findall(r"[A-Z][a-z]{2,}", text.title() if text.isupper() else text)


def _is_evident(candidate: Candidate) -> bool:
    speaker = candidate.speaker
    if is_operator(speaker.name) or is_anonymous(speaker.name) or speaker.role != "unknown":
        return True
    has_job = _is_full_name(speaker) and JOB.search(speaker.title) is not None
    return has_job or opens_like_talk(candidate.opening)


def _is_full_name(speaker: Speaker) -> bool:
    has_two_parts = " " in speaker.name or len(_name_words(speaker.name)) > 1
    return has_two_parts and JOB.search(speaker.name) is None


def _is_announced(candidate: Candidate, lines: list[str]) -> bool:
    """Whether the line before hands over to this person, or the person asks a question."""
    before = set(_name_words(lines[candidate.start - 1][-200:])) if candidate.start else set()
    return "?" in candidate.opening or not before.isdisjoint(_name_words(candidate.speaker.name))


def _is_conversation(speaking: list[Candidate]) -> bool:
    """Headings in a report recur too, but what follows them does not greet, thank, reply or ask."""
    talk = [
        candidate
        for candidate in speaking
        if is_operator(candidate.speaker.name)
        or opens_like_talk(candidate.opening)
        or "?" in candidate.opening
    ]
    has_speaker = any(
        is_operator(candidate.speaker.name) or candidate.inline or JOB.search(candidate.speaker.title)
        for candidate in talk
    )
    greetings = sum(opens_with_greeting(candidate.opening) for candidate in talk)
    names = Counter(candidate.speaker.key for candidate in speaking)
    takes_turns = len(talk) > 1 and any(names[candidate.speaker.key] > 1 for candidate in talk)
    return (has_speaker or greetings > 1 or takes_turns) and 5 * len(talk) >= len(speaking)
