"""What one line looks like on its own: speech, a caption, a heading of the call or a publisher's notice."""

import re
from typing import Literal

Heading = Literal["management", "analyst", "participants", "prepared", "qa", "other"]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PEOPLE = r"(?:particip\w+|representatives?|speakers?|attendees)"
_HEADINGS: dict[Heading, str] = {
    "management": rf"executives?|management|presenters|hosts?|(?:company|corporate|management){_PEOPLE}",
    "analyst": rf"analysts?|(?:conferencecall|other|analyst|qanda){_PEOPLE}",
    "participants": r"(?:call|event)?(?:participants|speakers|attendees)",
    "prepared": r"presentation(?:operatormessage|session)?|presenterspeech|(?:prepared|opening)remarks"
    r"|managementdiscussion(?:section)?|(?:full)?(?:earnings|conference)?(?:call)?transcript",
    "qa": r"(?:questions?(?:and)?answers?|qanda|qa)(?:session|section|period|operatormessage)?",
    "other": r"endofqanda|question|answer|closingremarks",
}
_HEADING = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _HEADINGS.items()))
_NOT_LETTER = re.compile("[^a-z]")

_NOTICE_START = re.compile(
    r"(?:legal |important )?(?:disclaimers?|definitions|disclosures?|copyright policy)(?::|$)"
    r"|(?:copyright|\(c\)) .{0,30}\d{4}|duration: ?\d|call (?:start|end):|(?:image|data) source:"
    r"|this document (?:contains|may|has been|is)|\W*editor.s note|\[?end(?: of (?:call|transcript))?\]?$"
)
_NOTICE_PHRASES = (
    "©",
    "all rights reserved",
    "this article",
    "this transcript",
    "transcripts are provided",
    "reserves the right to make changes",
)
_CALL_TITLE = re.compile(
    r"\b(?:earnings|conference|results|investor|analyst) ?(?:call|webcast)\b|\btranscript\b"
    r"|\b(?:earnings|results) (?:presentation|briefing)\b",
    re.IGNORECASE,
)
_GREETING = (
    r"good (?:morning|afternoon|evening|day)|greetings|hello|hi(?!-)|hey|welcome|ladies and gentlemen"
    r"|thanks?(?! to (?!all|every|you))|please stand by"
)
_REPLY = (
    r"yes|yeah|yep|no(?=,|\.(?! \d))|okay|ok|sure|great(?=[,.!]|$)"
    r"|(?:well|so|right|good|perfect|sorry|correct|morning)(?=[,.!]|$)"
    r"|all right|alright|absolutely|got it|i(?= [a-z]|['’])"
)
_OPENS_WITH_GREETING = re.compile(rf"(?:[\[(][^\])]{{1,30}}[\])] )?(?:{_GREETING})\b", re.IGNORECASE)
_ADDRESSES_LISTENERS = re.compile(rf"\b(?:{_GREETING}|i|you|everyone)\b", re.IGNORECASE)
_OPENS_WITH_REPLY = re.compile(rf"(?:{_REPLY})\b", re.IGNORECASE)

_CONNECTORS = word_set(
    """of and the for at in to on with de del della der den di da du dos la le van von bin al el y plc ll"""
)
# Common in headings and menus, and in nobody's name.
_TOPICS = word_set(
    """about ahead analysis conference contents dear discussion earnings factors financial glossary guidance
    highlights how income information letter newsletter note notes our outlook overview quarter remarks
    report results revenue revenues review risk risks sales segment shareholders source statement
    statements stocks summary takeaways transcript transcripts update what why"""
)
_NAME_WORD = re.compile(r"""["“'‘(\[]?[^\W\d_](?:[^\W\d_]|[-‐.'’`\u0300-\u036f\ufffd])*["”)\]]?""")
_ENDS_SENTENCE = re.compile(r"""[.?!…。！？]["”’')\]]*$""")
_ENDS_WITH_ABBREVIATION = re.compile(
    r"\b(?:inc|co|corp|ltd|llc|llp|lp|plc|jr|sr|cos|bhd|pty|pte|ph\.d|[a-z]\.[a-z])\.\)?$", re.IGNORECASE
)
JOB = re.compile(
    r"\b(?:chief|officer|president|chair\w*|director|head|treasurer|controller|counsel|secretary|founder|manager"
    r"|analysts?|executives?|relations|research|c[efot]o|[es]?vp|ir|md)\b",
    re.IGNORECASE,
)


def heading(line: str) -> Heading | None:
    """The part of a call that the line announces, however it is spaced, cased or punctuated."""
    if len(line) > 60 or line.endswith((".", "?")):
        return None
    found = _HEADING.fullmatch(_NOT_LETTER.sub("", line.lower().replace("&", "and")))
    return next(kind for kind in _HEADINGS if found[kind]) if found else None


def names_a_call(line: str) -> bool:
    """Whether the line could be the title of a call, and is not talk about one."""
    if len(line) > 300 or not _CALL_TITLE.search(line) or opens_like_talk(line):
        return False
    return heading(line) in (None, "prepared") and (not ends_sentence(line) or line.lower().endswith(".m."))


def is_call_title(line: str) -> bool:
    """Whether the line is surely a call's title: it has a quarter or a year, and is capitalised."""
    if not names_a_call(line) or not any(map(str.isdigit, line)):
        return False
    return is_caption(line.rstrip("."))


def is_notice(line: str) -> bool:
    """Whether a publisher wrote the line: a disclaimer, a credit or a copyright."""
    start = line[:160].lower().partition("disconnect")[0]  # A footer can share the last line of a call.
    is_legal = _NOTICE_START.match(start) is not None or any(phrase in start for phrase in _NOTICE_PHRASES)
    return is_legal and not opens_like_talk(line)


def opens_with_greeting(line: str) -> bool:
    return _OPENS_WITH_GREETING.match(line) is not None


def opens_like_talk(line: str) -> bool:
    """Whether the line starts as people start to speak, and as written prose seldom does."""
    return opens_with_greeting(line) or _OPENS_WITH_REPLY.match(line) is not None


def addresses_listeners(line: str) -> bool:
    return _ADDRESSES_LISTENERS.search(line) is not None


def ends_sentence(line: str) -> bool:
    return _ENDS_SENTENCE.search(line[-6:]) is not None


def is_prose(line: str) -> bool:
    """Whether the line is a sentence, or a good part of one, that no publisher added."""
    is_sentence = ends_sentence(line) or sum(word.islower() for word in line.split(maxsplit=20)) >= 6
    return is_sentence and not is_caption(line) and not is_notice(line)


def is_caption(line: str) -> bool:
    """Whether the line is capitalised words and no sentence: a name, a job, a firm, a menu item."""
    if len(line) > 250 or (ends_sentence(line) and not _ENDS_WITH_ABBREVIATION.search(line[-8:])):
        return False
    if opens_like_talk(line) or (line.endswith(("--", "—")) and not JOB.search(line) and " " not in line):
        return False
    words = line.split()
    lower = sum(word.islower() and word.strip(",") not in _CONNECTORS for word in words)
    return lower == 0 or (lower <= 2 and 3 * lower <= len(words) and JOB.search(line) is not None)


def is_name(text: str) -> bool:
    """Whether the words could be a person's name."""
    words = text.split()
    if not 1 <= len(words) <= 6 or not text[0].isupper() or opens_like_talk(text):
        return False
    if not _TOPICS.isdisjoint(text.lower().split()) and not JOB.search(text):
        return False
    return all(
        (word in _CONNECTORS or not word.islower()) and _NAME_WORD.fullmatch(word) for word in words
    ) and words[-1] not in ("of", "and", "the", "for", "at", "in", "to", "on", "with")
