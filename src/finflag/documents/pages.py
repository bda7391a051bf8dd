"""Paged text -> running text, without the headers, footers and numbers that each page repeats."""

import re
from collections import Counter
from itertools import pairwise

from finflag.documents.cleaning import has_content
from finflag.documents.lines import is_caption, is_notice
from finflag.documents.speakers import is_operator

_NUMBER = re.compile(r"\d+")
_MARGIN_LINES = 16
_SHARE_OF_PAGES = 0.4  # Odd and even pages may have different headers.


def join_pages(text: str) -> str:
    """Join the pages between form feeds. One copy of each running line goes on top: it may hold the date."""
    pages = [[line for line in page.splitlines() if has_content(line)] for page in text.split("\f")]
    anywhere = Counter(_pattern(line) for page in pages for line in page)
    running: dict[str, str] = {}
    for edge in [0] * _MARGIN_LINES + [-1] * _MARGIN_LINES:
        at_edge = Counter(_pattern(page[edge]) for page in pages if page)
        for page in filter(None, pages):
            pattern = _pattern(page[edge])
            is_frequent = at_edge[pattern] >= max(2, _SHARE_OF_PAGES * len(pages))
            # A speaker who often starts a page also speaks in the middle of pages.
            is_marginal = pattern == "0" or 3 * at_edge[pattern] >= 2 * anywhere[pattern]
            is_marginal = is_marginal or at_edge[pattern] == len(pages) > 2
            if pattern in running or (is_frequent and is_marginal and not is_operator(pattern)):
                running.setdefault(pattern, page.pop(edge))
    if not running:
        return text.replace("\f", " ")
    titles = [line for pattern, line in running.items() if len(pattern) > 12 or pattern.count("0") > 1]
    return "\n".join(titles + [line for page in pages for line in page])


def running_lines(lines: list[str]) -> set[str]:
    """Where the page breaks are lost: the titles, numbers and notices that recur in the midst of speech."""
    furniture = {line for line in lines if line[0] not in "[(" and (is_caption(line) or is_notice(line))}
    counts = Counter(_pattern(line) for line in lines if line in furniture)
    running = {line for line in furniture if counts[_pattern(line)] >= 3}
    # A footer's other lines read like prose, but are never seen apart from it.
    anywhere = Counter(lines)
    for order in (lines, lines[::-1]) * 2:
        beside = Counter(line for other, line in pairwise(order) if other in running)
        running |= {line for line, count in beside.items() if count == anywhere[line] >= 3}
    return running


def _pattern(line: str) -> str:
    return _NUMBER.sub("0", " ".join(line.split()))
