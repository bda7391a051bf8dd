"""Who is management and who an analyst, and where the questions start."""

import re
from collections import defaultdict

from finflag.documents.document import Role, Section
from finflag.documents.speakers import Speaker, is_anonymous, is_numbered, is_operator
from finflag.documents.transcript import Speech

_ANALYST_TITLE = re.compile(r"analyst|research division|equity research|audience", re.IGNORECASE)
_MANAGEMENT_TITLE = re.compile(
    r"\b(?:chief|c[efot]o|officer|(?<!vice )president|chair\w*|treasurer|controller|counsel|corprep"
    r"|investor relations|ir|executives?(?! director)|(?<![a-z] )management"
    r"|(?:company|corporate) (?:representative|speaker|participant))\b",
    re.IGNORECASE,
)
_CALLS_ON_QUESTIONER = re.compile(
    r"\b(?:first|next) (?:\w+ )?question|question (?:\w+ ){0,2}(?:comes?|is|coming) from|the line of"
    r"|line is (?:now )?(?:open|live)|\bgo (?:next|first) to",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\?|\bwonder|\bcurious\b|\b(?:can|could) you\b|\bmy (?:first )?questions?\b", re.IGNORECASE
)


def assign(speeches: list[Speech], participants: list[Speaker]) -> list[tuple[Role, Section]]:
    """The role and section of each speech: from what the file states, else from who asks and who answers."""
    listed = _listed_roles(participants)
    stated = [_stated_role(speech.speaker, listed) for speech in speeches]
    operators = _unnamed_operators(speeches)
    stated = [
        "operator" if speech.speaker in operators else role
        for speech, role in zip(speeches, stated, strict=True)
    ]
    called_on = _called_on(speeches, stated)
    stated = [
        "analyst" if speech.speaker and speech.speaker.key in called_on else role
        for speech, role in zip(speeches, stated, strict=True)
    ]
    qa_start = _qa_start(speeches, stated)
    turns_of = defaultdict(list)
    for index, speech in enumerate(speeches):
        if speech.speaker and (is_numbered(speech.speaker.name) or not is_anonymous(speech.speaker.name)):
            turns_of[speech.speaker.key].append(index)
    roles = list(stated)
    for turns in turns_of.values():
        known = [stated[index] for index in turns if stated[index] != "unknown"]
        role = (
            max(dict.fromkeys(known), key=known.count)
            if known
            else _by_conduct(turns, speeches, stated, qa_start)
        )
        for index in turns:
            roles[index] = role
    for index, speech in enumerate(speeches):
        if speech.speaker and roles[index] == "unknown":
            roles[index] = _by_conduct([index], speeches, roles, qa_start)
    return [(role, "qa" if index >= qa_start else "prepared") for index, role in enumerate(roles)]


def _unnamed_operators(speeches: list[Speech]) -> set[Speaker]:
    """The numbered voices that mostly call on questioners."""
    calls = defaultdict(list)
    for speech in speeches:
        if speech.speaker and is_numbered(speech.speaker.name):
            calls[speech.speaker].append(bool(_CALLS_ON_QUESTIONER.search(speech.paragraphs[-1][-200:])))
    return {speaker for speaker, turns in calls.items() if sum(turns) >= max(2, len(turns) / 2)}


def _called_on(speeches: list[Speech], stated: list[Role]) -> set[str]:
    """Those who first speak when the operator names them for a question, whatever their title or listing."""
    firsts = {
        speech.speaker.key: index for index, speech in reversed(list(enumerate(speeches))) if speech.speaker
    }
    called = set()
    for key, index in firsts.items():
        speaker = speeches[index].speaker
        if speaker and index > 1 and stated[index - 1] == "operator" and stated[index] != "operator":
            introduction = speeches[index - 1].paragraphs[-1][-200:]
            is_named = speaker.name.split()[-1].lower() in introduction.lower()
            if is_named and _CALLS_ON_QUESTIONER.search(introduction) and _asks(speeches[index]):
                called.add(key)
    return called


def _spellings(speaker: Speaker) -> list[str]:
    """The full name, then initial and surname, which match "Doug Roe" to "Douglas Roe"."""
    words = speaker.name.lower().split()
    return [speaker.key, f"{words[0][0]} {words[-1]}"] if len(words) > 1 else [speaker.key]


def _listed_roles(participants: list[Speaker]) -> dict[str, Role]:
    listed: dict[str, Role] = {}
    for person in participants:
        role = person.role if person.role != "unknown" else _title_role(person.title)
        if role != "unknown" and not is_anonymous(person.name):
            for spelling in _spellings(person):
                listed[spelling] = role if listed.get(spelling, role) == role else "unknown"
    return listed


def _stated_role(speaker: Speaker | None, listed: dict[str, Role]) -> Role:
    if speaker is None:
        return "unknown"
    if is_operator(speaker.name) or is_operator(speaker.title):
        return "operator"
    by_name = _title_role(speaker.name)
    by_list = [listed.get(spelling, "unknown") for spelling in _spellings(speaker)]
    evidence = [*by_list, speaker.role, by_name, _title_role(speaker.title)]
    return next((role for role in evidence if role != "unknown"), "unknown")


def _title_role(title: str) -> Role:
    if _ANALYST_TITLE.search(title):
        return "analyst"
    return "management" if _MANAGEMENT_TITLE.search(title) else "unknown"


def _qa_start(speeches: list[Speech], stated: list[Role]) -> int:
    """The Q&A starts at its heading, or with the first question and the operator's words that lead to it."""
    seen = set()
    presented = False
    for index, speech in enumerate(speeches):
        if speech.in_qa:
            return index
        key = speech.speaker.key if speech.speaker else None
        after_operator = index > 0 and stated[index - 1] == "operator"
        if stated[index] == "analyst" and (presented or _asks(speech)):
            return index - after_operator
        if stated[index] == "unknown" and presented and key not in seen and _is_question(speeches, index):
            return index - after_operator
        presented = presented or stated[index] != "operator"
        seen.add(key)
    return len(speeches)


def _is_question(speeches: list[Speech], index: int) -> bool:
    """Whether a newcomer was called on, or asks something briefly. "Jane?" only hands over."""
    if _CALLS_ON_QUESTIONER.search(speeches[index - 1].paragraphs[-1][-300:]):
        return True
    text = " ".join(speeches[index].paragraphs)
    return len(text) < 1500 and re.search(r"\S [a-z][^\s.?]* [^\s.?]+\?", text) is not None


def _asks(speech: Speech) -> bool:
    return any(_ASKS.search(paragraph) for paragraph in speech.paragraphs)


def _by_conduct(turns: list[int], speeches: list[Speech], roles: list[Role], qa_start: int) -> Role:
    """Management presents and answers; an analyst is called on, or asks."""
    first = turns[0]
    if first < qa_start:
        return "management"
    before = roles[first - 1] if first else "unknown"
    if before == "operator":
        return "analyst" if first + 2 < len(speeches) or _asks(speeches[first]) else "management"
    if before == "analyst" and _asks(speeches[first - 1]):
        return "management"
    asking = sum(_asks(speeches[index]) for index in turns)
    after_question = first > 0 and _asks(speeches[first - 1]) and before != "management"
    return (
        "analyst"
        if _asks(speeches[first]) and 3 * asking >= len(turns) and not after_question
        else "management"
    )
