"""JSON, XML and table rows -> one kind of tree, whatever their fields are called."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any

from finflag.documents.columns import SPEAKER, TEXT, plain_name
from finflag.documents.lines import is_name
from finflag.errors import InputError

_plain = lru_cache(maxsize=1024)(plain_name)


@dataclass(frozen=True)
class Record:
    """An object, element or row. Names are spelled as ``plain_name`` spells them."""

    name: str
    fields: dict[str, str] = field(default_factory=dict)
    children: list[Record] = field(default_factory=list)

    def first(self, names: Iterable[str]) -> str:
        """The value of the first of these fields that has one."""
        return next((self.fields[name] for name in names if name in self.fields), "")

    def walk(self) -> Iterator[Record]:
        """This record and all below it, in the order of the file."""
        pending = [self]
        while pending:
            record = pending.pop()
            yield record
            pending += reversed(record.children)


def from_json(text: str) -> Record:
    try:
        return from_value("", json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg.lower()} (line {error.lineno})") from error
    except (RecursionError, ValueError) as error:
        raise InputError("the JSON is nested too deeply, or holds an overlong number") from error


def from_value(name: str, value: Any) -> Record:
    """A record from dicts, lists and scalars. A list of scalars becomes one field, with a line for each."""
    if isinstance(value, dict) and len(value) == 1:
        ((key, content),) = value.items()
        if isinstance(content, str) and (key == "Operator" or (" " in key and is_name(key))) and name:
            return _record(name, [("speaker", key), ("text", content)])
    items = value.items() if isinstance(value, dict) else [(name or "text", value)]
    pairs: list[tuple[str, str | Record]] = []
    for key, content in items:
        key = _plain(key)
        for item in content if isinstance(content, list) else [content]:
            if isinstance(item, dict | list):
                pairs.append((key, from_value(key, item)))
            elif item is not None:
                pairs.append((key, str(item)))
    return _record(name, pairs)


def from_xml(text: str) -> Record:
    from lxml import etree

    if "<!ENTITY" in text:
        raise InputError("the XML declares entities, which are never fetched or expanded")
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        huge_tree=True,
    )
    try:
        root = etree.fromstring(text.lstrip("\ufeff \t\r\n").encode(errors="replace"), parser)
        etree.strip_elements(root, etree.Entity, with_tail=False)
        return _from_element(root)
    except etree.XMLSyntaxError as error:
        raise InputError(f"not valid XML: {error.msg.splitlines()[0]}") from error
    except RecursionError as error:
        raise InputError("the XML is nested too deeply") from error


def _from_element(element: Any) -> Record:
    pairs: list[tuple[str, str | Record]] = [(_local(key), value) for key, value in element.items()]
    is_text = any(part and part.strip() for part in (element.text, *(child.tail for child in element)))
    own_text = [element.text or ""]
    for child in element:
        name = _local(child.tag)
        if is_text and name not in (*SPEAKER, "name"):
            own_text += child.itertext() if name != "br" else ["\n"]  # Emphasis inside a paragraph.
        elif len(child) or child.attrib or name == "p":
            pairs.append((name, _from_element(child)))
        else:
            pairs.append((name, child.text or ""))
        own_text.append(child.tail or "")
    return _record(_local(element.tag), [*_grouped(pairs), ("text", "".join(own_text))])


def _grouped(pairs: list[tuple[str, str | Record]]) -> list[tuple[str, str | Record]]:
    """Make a record of each turn, where speakers and speeches alternate with no element around them."""
    starts = [index for index, (key, value) in enumerate(pairs) if key in SPEAKER and isinstance(value, str)]
    if len(starts) < 2 or not any(key in TEXT for key, _ in pairs[starts[0] : starts[1]]):
        return pairs
    turns = [_record("turn", pairs[start:end]) for start, end in pairwise([*starts, len(pairs)])]
    return [*pairs[: starts[0]], *(("turn", turn) for turn in turns)]


def _local(tag: str) -> str:
    return _plain(tag.rpartition("}")[2])


def _record(name: str, pairs: list[tuple[str, str | Record]]) -> Record:
    values: dict[str, list[str]] = {}
    for key, value in pairs:
        if isinstance(value, str) and value.strip():
            values.setdefault(key, []).append(value.strip())
    children = [value for _, value in pairs if isinstance(value, Record)]
    return Record(name, {key: "\n".join(parts) for key, parts in values.items()}, children)
