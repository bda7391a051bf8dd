"""What a publisher puts around and inside the speech. It can hold the day's price move, so it must go."""

import re

from finflag.documents.lines import (
    ends_sentence,
    heading,
    is_caption,
    is_notice,
    is_prose,
    opens_with_greeting,
)
from finflag.documents.sentences import sentence_spans
from finflag.documents.speakers import CLOCK

_DISTINCTIVE_LENGTH = 200  # Nobody says the same thing twice, word for word, at this length.
_SIGN_OFF = re.compile(
    r"\bconcludes? (?:\S+ ){0,8}?(?:(?:tele)?conference|call|webcast|program|today.s presentation)\b"
    r"|\bdisconnect\b|\bgoodbye\b|operator sign-?off"
    r"|\bhave a (?:good|great|nice|wonderful) (?:day|evening|night|afternoon)",
    re.IGNORECASE,
)
HANG_UP = re.compile(r"(?:may|can|please) (?:now |all )*disconnect|Operator sign-?off")
_FAREWELL = re.compile(
    r"\b(?:thanks?|every(?:one|body)|replay|dial\w*|code|(?:good)?-?bye|care|conference|disconnect|concludes?"
    r"|operator|participat\w+|stand by|lines?"
    r"|(?:a|good|your|the) (?:\w+ )?(?:day|evening|night|afternoon|morning|week|weekend))\b",
    re.IGNORECASE,
)
_PRICE_MOVE = re.compile(
    r"\b(?:shares|stock)\b[^.]{0,60}\b(?:rose|fell|jumped|dropped|gained|lost|climbed|slid|surged|soared"
    r"|plunged|tumbled|closed|traded|up|down)\b[^.]{0,30}[\d.]+%",
    re.IGNORECASE,
)
_LONGEST_TRAILER = 6000  # In characters, where it shares a line with the end of the call.
_TALK = re.compile(
    r"\b(?:we|our|i|you|your|thanks?|everyone|everybody|replay|dial\w*|code|please|bye|goodbye|good|care"
    r"|conference|disconnect|concludes?|operator)\b",
    re.IGNORECASE,
)
_ANNOTATION = re.compile(
    rf"[\[(](?:{CLOCK}(?: ?[-–] ?{CLOCK})?|[Pp]h|(?:[A-Z]+: ?)?[A-Z.]{{1,6}} ?[-+−]?\d+\.\d\d%)[\])]"
)
# Sites that publish calls sell stock tips, and advertise them in the middle of a speech.
_PROMOTIONS = (
    "Stock Advisor",
    "InvestingPro",
    "stocks we like better",
    "best stocks for",
    "See the 10 stocks",
    "Should you invest $",
    "Before you buy stock in",
    "time of our recommendation",
    "our privacy policy",
)
_LONGEST_PROMOTION = 700  # A longer line holds speech too.
_LINK = re.compile(
    r"(?i:related|(?:also )?read(?: more| next| also)?|also read|trending|recommended|don.t miss): "
    r"|See [Aa]lso:? [A-Z\d]|(?:or )?Subscribe (?:to|with|now)|Follow .{1,80}\([A-Z]+: ?[A-Z.]+\)$"
)
_INTERRUPTION = re.compile(
    rf"advertisement|story continues(?: below)?|continue reading|page \d+(?: of \d+)?|\d{{1,3}}|{CLOCK}"
    r"|[A-Z.: ]{0,14}(?:\$?[\d,.]{1,9} (?:[-+−]\$?[\d.]+ )?)?\(?[-+−]\d+\.\d\d ?%\)?",
    re.IGNORECASE,
)


def spoken_opening(lines: list[str]) -> int:
    """Where speech starts in the lines before the first named speaker: past their end, if all is header."""
    starts_in_prose = lines and is_prose(lines[0]) and not is_caption(lines[0][:100])
    if starts_in_prose and not any(heading(line) for line in lines):
        return 0
    for index, line in enumerate(lines):
        if opens_with_greeting(line) and is_prose(line):
            return index
    return len(lines)


def without_trailer(paragraphs: list[str]) -> list[str]:
    """The last turn up to where the publisher's disclaimer, links or widgets begin."""
    fragments_left = sum(not ends_sentence(paragraph) for paragraph in paragraphs)
    signed_off = hung_up = False
    for index, paragraph in enumerate(paragraphs):
        is_fragment = not ends_sentence(paragraph)
        mostly_fragments = is_fragment and 2 * fragments_left >= len(paragraphs) - index
        if index and (is_notice(paragraph) or _is_news(paragraph, len(paragraphs) - index)):
            return paragraphs[:index]
        if hung_up and not _FAREWELL.search(paragraph):
            return paragraphs[:index]
        if index and (signed_off or mostly_fragments) and not _sounds_spoken(paragraph, signed_off):
            return paragraphs[:index]
        fragments_left -= is_fragment
        signed_off = signed_off or _SIGN_OFF.search(paragraph[-200:]) is not None
        if (hang_up := _hang_up(paragraph)) is not None:
            hung_up = True
            for start, end in sentence_spans(paragraph):
                said = paragraph[start:end]
                if start > hang_up and (is_notice(said) or not _FAREWELL.search(said)):
                    return [*paragraphs[:index], paragraph[:start].rstrip()]
    return paragraphs


def _hang_up(paragraph: str) -> int | None:
    """Where the operator ends the call. At its start, those who object to the recording may hang up too."""
    for found in HANG_UP.finditer(paragraph, max(0, len(paragraph) - _LONGEST_TRAILER)):
        if "object" not in paragraph[max(0, found.start() - 100) : found.end() + 100]:
            return found.start()
    return None


def _is_news(paragraph: str, paragraphs_left: int) -> bool:
    """Whether a closing paragraph reports a move in the shares, and speaks to nobody."""
    return paragraphs_left <= 10 and _PRICE_MOVE.search(paragraph) is not None and not _TALK.search(paragraph)


def _sounds_spoken(paragraph: str, signed_off: bool) -> bool:
    if is_caption(paragraph) and not paragraph.startswith(("[", "(")):
        return False
    return _TALK.search(paragraph) is not None or (not signed_off and is_prose(paragraph))


def without_annotations(lines: list[str]) -> list[str]:
    """Speech without clock times, "[ph]" marks, price quotes and advertisement markers."""
    kept = []
    for line in lines:
        if ("(" in line or "[" in line) and _ANNOTATION.search(line):
            marked = _ANNOTATION.sub("\0", line)
            line = " ".join(marked.replace(" \0", "").replace("\0", "").split())
        if line and not _INTERRUPTION.fullmatch(line) and not _is_promotion(line):
            kept.append(line)
    return kept


def _is_promotion(line: str) -> bool:
    if len(line) > _LONGEST_PROMOTION:
        return False
    return _LINK.match(line) is not None or any(words in line for words in _PROMOTIONS)


def second_copy_start(lines: list[str]) -> int:
    """Where a page starts to print the whole call again: past the last line, if it does not."""
    seen: set[str] = set()
    for index, line in enumerate(lines):
        if len(line) > _DISTINCTIVE_LENGTH and line in seen:
            rest = [later in seen for later in lines[index:] if len(later) > _DISTINCTIVE_LENGTH]
            if len(rest) < 5 or sum(rest) < 0.9 * len(rest):
                break
            first_at = {text: at for at, text in reversed(list(enumerate(lines)))}
            while first_at[lines[index - 1]] < index - 1:
                index -= 1
            return index
        seen.add(line)
    return len(lines)
