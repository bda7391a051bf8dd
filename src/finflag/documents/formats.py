"""The bytes of a text, PDF, Word or HTML file -> its text. Each library loads only when it is needed."""

import io
import re
import zipfile
import zlib
from contextlib import closing
from itertools import islice
from typing import Any

from finflag.documents.cleaning import has_content
from finflag.documents.decoding import decode
from finflag.documents.limits import MAX_BYTES, check_size, count_words
from finflag.documents.lines import word_set
from finflag.errors import InputError

_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
# PDFium marks a hyphen at the end of a line with U+FFFE or U+0002.
_PDF_CHARACTERS = str.maketrans(
    {"\ufffe": "-", "\x02": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_PDF_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_MARKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_HTML_UNREAD = word_set("script style noscript template svg nav aside footer button select figcaption")
_HTML_UNREAD_ROLES = word_set("navigation complementary contentinfo dialog tooltip")
_HTML_HIDDEN = re.compile(r"display: ?none")
_HTML_BREAK = re.compile(r"</p>|</div>|<br ?/?>", re.IGNORECASE)
_HTML_BLOCKS = word_set(
    """address article blockquote body br caption dd div dl dt figcaption figure h1 h2 h3 h4 h5 h6 header
    hr li main ol p pre section table td th title tr ul"""
)
_SUBTITLE_TIMES = re.compile(r"^(?:\d+\r?\n)?\d[\d:.,]{4,12} --> .*", re.MULTILINE)
_HTML_SPACE = re.compile(r"\s+")


def plain_text(data: bytes) -> str:
    text = decode(data)
    start = text[:10_000]
    if len(_CONTROL.findall(start)) > 0.03 * len(start) + 3:
        raise InputError("binary data, not text")
    return text


def pdf_text(data: bytes) -> str:
    """The text of the pages, with a form feed between them."""
    import pypdfium2

    _check_pdf_streams(data)
    pages, words = [], 0
    try:
        with closing(pypdfium2.PdfDocument(data)) as pdf:
            for page in pdf:
                with closing(page):
                    pages.append(page.get_textpage().get_text_range().translate(_PDF_CHARACTERS))
                words = count_words(pages[-1], already=words)
    except pypdfium2.PdfiumError as error:
        is_locked = "password" in str(error).lower() or "security" in str(error).lower()
        raise InputError("the PDF is encrypted" if is_locked else "not a PDF, or a damaged one") from error
    if not any(map(has_content, pages)):
        raise InputError("the PDF has no text; if it is a scan, run OCR on it first")
    return "\f".join(pages)


def _check_pdf_streams(data: bytes) -> None:
    """PDFium unpacks a page's content whatever its size. Images are never unpacked, so they do not count."""
    size = position = 0
    while stream := _PDF_STREAM.search(data, position):
        end = data.find(b"endstream", stream.end())
        description = data[max(position, stream.start() - 1000) : stream.start()].rpartition(b" obj")[2]
        position = len(data) if end < 0 else end
        if b"/FlateDecode" in description and not re.search(rb"/Subtype\s*/Image", description):
            try:
                size += len(zlib.decompressobj().decompress(data[stream.end() : position], MAX_BYTES + 1))
            except zlib.error:
                continue  # Encrypted, or packed twice: PDFium will say whether it can be read.
            check_size(size, what="unpacked file")


def docx_text(data: bytes) -> str:
    """The text of the body, tables and tracked insertions included; page headers and footers are not."""
    import docx
    from lxml.etree import XMLSyntaxError

    if data.startswith(_OLE_SIGNATURE):
        raise InputError("the Word file is encrypted, or in the old .doc format")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), what="unpacked file")
        body = docx.Document(io.BytesIO(data)).element.body
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        XMLSyntaxError,
        KeyError,
        ValueError,
        RuntimeError,
        EOFError,
    ) as error:
        raise InputError("not a Word file, or a damaged one") from error
    elements = body.iter(*(_WORD + tag for tag in ("t", *_WORD_MARKS)))
    return "".join(
        _WORD_MARKS.get(element.tag.removeprefix(_WORD), element.text or "") for element in elements
    )


def without_markup(text: str) -> str:
    """Text without what tools leave in it: a page's HTML, escapes for line breaks, subtitles' times."""
    check_size(len(text), what="text")
    if text.lstrip().startswith("<") and len(_HTML_BREAK.findall(text)) >= 5:
        return _shown_text(text)
    if text.count("\\n") >= 5 + 5 * text.count("\n"):
        return text.replace("\\r", "").replace("\\n", "\n")
    return _SUBTITLE_TIMES.sub("", text) if " --> " in text else text


def html_text(data: bytes) -> str:
    return _shown_text(plain_text(data))


def _shown_text(page: str) -> str:
    """The text that a browser shows, a line for each block, without what the page marks as navigation."""
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(page.encode(errors="replace"), parser)
    if root is None:
        return ""
    for element in filter(_is_aside, root.xpath("//body//*[@hidden or @style or @role]")):
        element.tag = "aside"
    etree.strip_elements(root, *_HTML_UNREAD, with_tail=False)
    parts = []
    preformatted = 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        preformatted += (element.tag == "pre") * (1 if event == "start" else -1)
        text = (element.text if event == "start" else element.tail) or ""
        # Bold type alone can set a speaker apart from the speech.
        ends_label = event == "end" and element.tag in ("b", "strong") and re.match(r"\s*[A-Z][a-z]", text)
        if element.tag in _HTML_BLOCKS or ends_label or (event == "end" and _ends_column(element)):
            parts.append("\n")
        parts.append(text if preformatted else _HTML_SPACE.sub(" ", text))
    return "".join(parts)


def _is_aside(element: Any) -> bool:
    """Long hidden text stays: it is the call itself, behind a tab or a "read more"."""
    is_hidden = "hidden" in element.attrib or _HTML_HIDDEN.search(element.get("style", ""))
    is_short = is_hidden and sum(map(len, islice(element.itertext(), 200))) < 300
    return bool(is_short) or element.get("role") in _HTML_UNREAD_ROLES


def _ends_column(element: Any) -> bool:
    """Whether only a style sheet parts this element from the next: "Jane Doe" and "Thank you" would touch."""
    following = element.getnext()
    if element.tail or following is None:
        return False
    end, start = (element.text or "")[-3:], (following.text or "")[:3]
    return len(end) == 3 and end.isalpha() and start.istitle()
