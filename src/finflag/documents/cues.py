"""Which lines of a text really name a speaker. A heading or a menu item looks the same on its own."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from finflag.documents.furniture import HANG_UP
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
    is_list_entry,
    is_operator,
    read_cue,
    with_title,
)

_MAX_TITLE_LINES = 3
_LABEL_MARK = re.compile(r"[:^]| (?:--?|[–—]) ")
_RUNS_A_CALL = re.compile(r"(?i)\b(?:call|conference|questions?|instructions|lines?|you|your|we|our)\b")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A name on ``lines[start:end]``. ``opening`` is the first line said after it; a list entry has none."""

    start: int
    end: int
    speaker: Speaker
    opening: str
    inline: bool


def find_candidates(lines: list[str], full_length: int | None) -> list[Candidate]:
    """Everything shaped like a speaker's name, with the job or firm on the lines under it."""
    cue_of = {line: read_cue(line) for line in set(lines)}
    spoken = _wrapped_speech(lines, full_length) if full_length else set()
    cues = [None if index in spoken else cue_of[line] for index, line in enumerate(lines)]
    # A firm under a name can look like a name too, but only a speaker ever comes straight after speech.
    after_speech = {
        cue.speaker.key
        for previous, previous_cue, cue in zip(lines, cues, cues[1:], strict=False)
        if cue and (previous_cue is None or previous_cue.speech) and ends_sentence(previous)
        if not is_caption(previous) and not is_notice(previous)
    }
    candidates = []
    start = 0
    while start < len(lines):
        cue, end = cues[start], start + 1
        below = cues[end] if end < len(lines) else None
        if cue and lines[start] in ("Q", "A") and below and not below.speech:
            cue, end = Cue(replace(below.speaker, role=cue.speaker.role)), end + 1
        if cue and cue.speech:
            candidates.append(Candidate(start, end, cue.speaker, cue.speech, inline=True))
        elif cue and not _is_heading(lines, cues, start):
            speaker = cue.speaker
            while (
                end < min(len(lines), start + 1 + _MAX_TITLE_LINES)
                and end not in spoken
                and _continues_title(cue.speaker, lines[end], cues[end], after_speech)
            ):
                speaker = speaker if is_clock(lines[end]) else with_title(speaker, lines[end])
                end += 1
            is_speech = end in spoken and not is_notice(lines[end])
            opening = lines[end] if is_speech else _speech_at(lines, cues, end)
            candidates.append(Candidate(start, end, speaker, opening, inline=False))
        start = end
    return candidates


def _wrapped_speech(lines: list[str], full_length: int) -> set[int]:
    """Lines that hold part of a sentence. Where it lists colleagues, they look like a name and a job."""
    counts = Counter(lines)
    spoken = set()
    for index, line in enumerate(lines):
        if counts[line] > 1 or _LABEL_MARK.search(line):
            continue
        previous, following = lines[index - 1] if index else "", "".join(lines[index + 1 : index + 2])
        is_full = len(line) >= full_length
        goes_on = is_full and following[:1].islower() and following.split()[0].isalpha()
        was_open = len(previous) >= full_length and (previous[-1].isalpha() or previous[-1] in ",;")
        resumes = was_open and (index - 1 in spoken or not is_caption(previous))
        if goes_on or (resumes and (is_full or line.endswith("."))):
            spoken.add(index)
    return spoken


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
    if (cue and not cue.speech) or heading(line) or is_notice(line) or is_list_entry(line):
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
        # The operator's welcome ends by handing over, and later turns bring in those who ask.
        expects_speaker = operator_turns > 1 or operator_turns == len(confirmed) == 1
        if candidate.inline and not inline_layout:
            is_speaker = is_operator(speaker.name) or (_is_full_name(speaker) and speaker.key in on_own_line)
        elif not candidate.opening:
            is_speaker = operator_turns > 1 and _is_full_name(speaker) and mentions[speaker.key] > 1
        elif _is_evident(candidate):
            is_speaker = True
        elif candidate.inline and expects_speaker and _starts_afresh(candidate, lines):
            is_speaker = _is_full_name(speaker) or _is_announced(candidate, lines)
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
    return next((index for index in late if HANG_UP.search(lines[index][-200:])), len(lines))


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
    return has_two_parts and " of " not in speaker.name and JOB.search(speaker.name) is None


def _starts_afresh(candidate: Candidate, lines: list[str]) -> bool:
    return candidate.opening[0].isupper() and ends_sentence(lines[candidate.start - 1])


def _is_announced(candidate: Candidate, lines: list[str]) -> bool:
    """Whether the line before hands over to this person, or the person asks a question."""
    before = set(_name_words(lines[candidate.start - 1][-200:])) if candidate.start else set()
    return "?" in candidate.opening or not before.isdisjoint(_name_words(candidate.speaker.name))


def _is_conversation(speaking: list[Candidate]) -> bool:
    """Headings in a report recur too, but what follows them does not greet, thank, reply or ask."""
    talk = [
        candidate
        for candidate in speaking
        if (is_operator(candidate.speaker.name) and _RUNS_A_CALL.search(candidate.opening))
        or opens_like_talk(candidate.opening)
        or "?" in candidate.opening
    ]
    if all(candidate.opening.startswith("I ") and "?" not in candidate.opening for candidate in talk):
        return False  # Signed statements.
    has_speaker = any(
        is_operator(candidate.speaker.name)
        or is_anonymous(candidate.speaker.name)
        or (candidate.inline and _is_full_name(candidate.speaker))
        or JOB.search(candidate.speaker.title)
        for candidate in talk
    )
    greetings = sum(opens_with_greeting(candidate.opening) for candidate in talk)
    names = Counter(candidate.speaker.key for candidate in speaking)
    takes_turns = len(talk) > 1 and any(names[candidate.speaker.key] > 1 for candidate in talk)
    return (has_speaker or greetings > 1 or takes_turns) and 5 * len(talk) >= len(speaking)
