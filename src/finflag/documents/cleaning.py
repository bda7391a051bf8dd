"""Raw text -> lines without encoding damage, invisible characters or Markdown marks."""

import html
import re

# The zero-width joiner is not listed: emoji and several scripts need it.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    "\ud800-\udfff\ue000-\uf8ff\ufeff\ufffe\uffff]"
)
# How a two- or three-byte UTF-8 character starts once it has been read as Latin-1 or Windows-1252.
_MOJIBAKE = re.compile("[ÂÃÄÅâï][\x80-\xbf\u0152-\u02dc\u2013-\u2122]")
_ENTITY = re.compile(r"&#?\w{2,8};")
_LINK = re.compile(r"(!?)\[([^\[\]]{0,200})\]\((?:https?:|mailto:|[/#.])[^()\s]{0,500}\)")
_LINE_MARK = re.compile(r"(?:#{1,6} |> ?(?=[A-Z*])|[*•▪●◦·] |- (?=[A-Z*]))+")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,3})(?=[^\s*_])([^*_]{1,300})\1(?![*_])")
_BOLD_LEAD = re.compile(r"\*\*([^*:]{1,60})\*\* (?=[A-Z][a-z]|I\b|\[)")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def has_content(text: str) -> bool:
    """Whether there is a letter or a digit, in any script."""
    return _LETTER_OR_DIGIT.search(text) is not None


def clean_lines(text: str) -> list[str]:
    """The lines that hold a letter or digit, each with single spaces between its words."""
    lines = []
    for raw in text.replace("\r", "\n").replace("\u2028", "\n").replace("\u2029", "\n").split("\n"):
        if has_content(raw):
            lines += [line for line in _without_markdown(_repaired(raw)) if has_content(line)]
    return lines


def _repaired(line: str) -> str:
    if "&" in line:
        line = _ENTITY.sub(lambda entity: html.unescape(entity.group()), line)
    if not line.isascii() and _MOJIBAKE.search(line):
        import ftfy  # Slow to import and to run, and few files need it.

        line = ftfy.fix_encoding(line)
    if not line.isprintable():
        line = " ".join(_INVISIBLE.sub("", line).split())
    return " ".join(line.split()) if "  " in line else line.strip()


def _without_markdown(line: str) -> list[str]:
    if line.startswith("|") and line.endswith("|"):
        return [part for cell in line.split("|") for part in _without_markdown(cell.strip())]
    if mark := _LINE_MARK.match(line):
        line = line[mark.end() :]
    if "](" in line:
        line = _LINK.sub(lambda link: "" if link[1] else link[2], line)
    if "*" not in line and "_" not in line:
        return [line.strip()]
    # Bold type alone can set a speaker apart from the speech, so a line break takes its place.
    lead = _BOLD_LEAD.match(line)
    parts = [lead[1], line[lead.end() :]] if lead else [line]
    return [" ".join(_EMPHASIS.sub(r"\2", part).split()) for part in parts]
