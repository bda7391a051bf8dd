"""Lines broken to fit a page -> paragraphs."""

from finflag.documents.lines import ends_sentence, is_notice

_WIDEST_PAGE = 220
_FULL_SHARE = 0.7  # In proportional type, a full line can have this few of the characters of the longest.


def full_line_length(lines: list[str]) -> int | None:
    """The length from which a line ran to the margin, or None where each line is a paragraph."""
    lengths = sorted(len(line) for line in lines if len(line) >= 25)
    if not lengths:
        return None
    width = lengths[len(lengths) * 9 // 10]
    full = [line for line in lines if len(line) >= _FULL_SHARE * width]
    broken = sum(not ends_sentence(line) for line in full)
    # Lists and tables lack full stops too, but their lines do not start in mid-sentence.
    resumed = sum(line[0].islower() for line in lines)
    is_wrapped = width <= _WIDEST_PAGE and 2 * broken >= len(full) and 3 * resumed >= broken
    return int(_FULL_SHARE * width) if is_wrapped else None


def rejoin(lines: list[str], full_length: int | None) -> list[str]:
    """Join each line that continues the one before it."""
    paragraphs: list[list[str]] = []
    previous = ""
    for line in lines:
        if not previous or not _continues(previous, line, full_length):
            paragraphs.append([line])
        elif previous.endswith("-") and previous[-2:-1].isalnum():
            # The hyphen stays: in calls it is nearly always part of a word such as "year-over-year".
            paragraphs[-1].append(line)
        else:
            paragraphs[-1] += [" ", line]
        previous = line
    return ["".join(parts) for parts in paragraphs]


def _continues(previous: str, line: str, full_length: int | None) -> bool:
    if full_length is not None and len(previous) >= full_length:
        return not (ends_sentence(previous) and is_notice(line))
    return line[0].islower() and not ends_sentence(previous)
