"""The ways in which a transcript says who speaks next."""

import re
from dataclasses import dataclass
from functools import cached_property

from finflag.documents.document import Role
from finflag.documents.lines import (
    JOB,
    addresses_listeners,
    ends_sentence,
    heading,
    is_call_title,
    is_caption,
    is_name,
    opens_like_talk,
)


@dataclass(frozen=True)
class Speaker:
    """A name as printed, the job or firm beside it, and the role that a "Q" or "A" mark or a list gives."""

    name: str
    title: str = ""
    role: Role = "unknown"

    @cached_property
    def key(self) -> str:
        """The same for "JANE Q. DOE", "Jane Doe" and "JaneDoe"."""
        words = _LETTERS.findall(self.name.lower())
        return (
            "".join(word for word in words if (len(word) > 1 or word.isdigit()) and word not in _HONORIFICS)
            or self.name
        )


@dataclass(frozen=True, slots=True)
class Cue:
    """A line that may name a speaker. ``speech`` is what follows the name on the same line."""

    speaker: Speaker
    speech: str = ""


_LETTERS = re.compile(r"[^\W_]+")
_HONORIFICS = frozenset({"mr", "mrs", "ms", "dr", "jr", "sr", "ii", "iii", "iv", "phd", "cfa"})
_OPERATOR = re.compile(r"(?:the |conference |call )*(?:operator|moderator|coordinator) ?\d?", re.IGNORECASE)
_ANONYMOUS = re.compile(
    r"(?:un(?:identified|known|verifi\w+|named) ?[a-z ]{0,30}|speaker[ _]?#?\w{0,2}"
    r"|analysts?(?: for .{1,40})?|executives?|company representative|management|attendees?|shareholder"
    r"|participant|question|answer|[qa])(?: ?#?\d+)?",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:speaker|spk)[ _]?#?\d+", re.IGNORECASE)
CLOCK = r"\d{1,2}:\d\d?(?::\d\d)?(?:\.\d+)?"
_CLOCK_LINE = re.compile(rf"[\[(]?{CLOCK}[\])]?")
_STAMP = re.compile(
    rf"^[\[(]?{CLOCK}[\])]? (?:[-–] )?| ?[\[(](?:{CLOCK}|\d{{1,3}}|[Pp]h)[\])]| {CLOCK}(?=:?$|: )"
    r"| ?\{[^{}]*\}"
)
_MARK_BEFORE = re.compile(r"([QA]) ?[-–—:] ?(?=\S)")
_MARK_AFTER = re.compile(r" ([QA])$")
_TITLE_SEPARATOR = re.compile(r" ?(?:--|[–—|]) ?| -(?: |$)?|- |[,;] ?| (?=\([^()]*\)$)")
_SPEECH_SEPARATOR = re.compile(r"(?<!\d):|:(?!\d)|\^")
_DASHED_NAME = re.compile(r"\S+(?: [^\s,]+){1,4}? (?:--?|[–—]) ")
_GLUED_FIRM = re.compile(r"([A-Z][a-z]+ [A-Za-z]+)-([A-Z]\w* .*)")
_FIRM_THEN_JOB = re.compile(r"(\S+(?: [A-Z]\.| [a-z]{2,3})* \S+) (.+ - (.+))")
_SENTENCE = re.compile(r" [a-z]+ [a-z]+ [a-z]+ [a-z]+ ")
_MARKS: dict[str, Role] = {"Q": "analyst", "A": "management"}


def is_operator(name: str) -> bool:
    return _OPERATOR.fullmatch(name) is not None


def is_anonymous(name: str) -> bool:
    """Whether the name stands for a kind of speaker, and so perhaps for several people."""
    return _ANONYMOUS.fullmatch(name) is not None


def is_numbered(name: str) -> bool:
    """Whether the name is a number that speech recognition gave to one voice."""
    return _NUMBERED.fullmatch(name) is not None


def is_clock(line: str) -> bool:
    return _CLOCK_LINE.fullmatch(line) is not None


def is_list_entry(line: str) -> bool:
    """Whether the line is a name, a dash and a job or firm, however long or oddly capitalised."""
    dashed = _DASHED_NAME.match(line)
    if dashed is None or not is_name(dashed.group().rstrip(" -–—")) or addresses_listeners(line):
        return False
    rest = line[dashed.end() :]
    return rest[:1].isupper() and (
        JOB.search(rest[:30]) is not None or (len(rest.split()) <= 5 and not ends_sentence(rest))
    )


def read_cue(line: str) -> Cue | None:
    """Read "Name", "Name - Title", "Q - Name" or "Name, Title: speech", with any clock time beside it."""
    if len(line) <= 250 and not _SENTENCE.search(line) and (speaker := read_speaker(line.rstrip(": "))):
        return Cue(speaker)
    separator = _SPEECH_SEPARATOR.search(line, 0, 160)
    if separator and (speaker := read_speaker(line[: separator.start()].strip())):
        return Cue(speaker, line[separator.end() :].strip())
    return None


def read_speaker(label: str) -> Speaker | None:
    """The speaker that a label names, or None if it cannot be a name."""
    label = _STAMP.sub("", label).strip("<>\\ ")
    if label.count("(") > label.count(")") or is_call_title(label):
        return None
    if label.startswith("[") and label.endswith("]") and (" " not in label or _TITLE_SEPARATOR.search(label)):
        label = label[1:-1]
    role = _MARKS.get(label.rstrip(" -–"), "unknown")
    if mark := _MARK_BEFORE.match(label):
        role, label = _MARKS[mark[1]], label[mark.end() :]
    name, title = [*_TITLE_SEPARATOR.split(label, maxsplit=1), ""][:2]
    name = name.strip()
    if not is_name(name) and (glued := _GLUED_FIRM.fullmatch(label)):
        name, title = glued.groups()
    elif not is_name(name) and (run := _FIRM_THEN_JOB.fullmatch(label)) and JOB.search(run[3]):
        name, title = run[1], run[2]  # Only the type told the name from the firm.
    if not (is_operator(name) or is_anonymous(name) or is_name(name)):
        return None
    if title and (_SPEECH_SEPARATOR.search(re.sub(r"\([^()]*\)", "", title)) or not _is_title(label, title)):
        return None
    if not title and name.endswith(".") and not name.endswith(("Jr.", "Sr.")):
        return None
    return with_title(Speaker(name, role=role), title.strip("() "))


def _is_title(label: str, title: str) -> bool:
    if is_caption(title):
        return True
    # A full name and a dash are enough to excuse lower case or a stray full stop in the job or firm.
    words = title.split()
    lower = sum(word.isalpha() and word.islower() for word in words)
    is_plain = 2 * lower < len(words) and not opens_like_talk(title) and not title.endswith(("?", "!"))
    is_sentence = title.endswith(".") and lower > 1
    return is_plain and not is_sentence and _DASHED_NAME.match(label) is not None


def with_title(speaker: Speaker, title: str) -> Speaker:
    """Add a job or firm, which may end in a "Q" or "A" mark."""
    role = speaker.role
    if mark := _MARK_AFTER.search(f" {title}"):
        role, title = _MARKS[mark[1]], title[:-1]
    return Speaker(speaker.name, f"{speaker.title} {title}".strip(), role)


def can_be_title(line: str) -> bool:
    """Whether the line, coming under a name, could give that person's job or firm."""
    if not is_caption(line) or line.startswith(("[", "(")) or line.endswith(("U.S.", "U.K.")):
        return False
    return heading(line) is None or line == "Analyst"
