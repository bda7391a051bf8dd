"""What a tree of records holds: speaker turns or one long text, and the call's details."""

import re
from dataclasses import replace

from finflag.documents import columns
from finflag.documents.cleaning import clean_lines
from finflag.documents.dates import EASTERN, Stamp, parse_time
from finflag.documents.furniture import without_annotations, without_trailer
from finflag.documents.header import Identity, read_header, read_stamp
from finflag.documents.limits import count_words
from finflag.documents.lines import heading
from finflag.documents.records import Record
from finflag.documents.speakers import Speaker, is_anonymous, is_operator, read_speaker, with_title
from finflag.documents.tickers import clean_ticker
from finflag.documents.transcript import Speech, Transcript, parse_text
from finflag.documents.wrapping import full_line_length, rejoin
from finflag.errors import InputError

SPEAKER_FIELDS = (*columns.SPEAKER, "transcriptpersonname", "personname", "participantname", "participant")
TEXT_FIELDS = (
    *columns.TEXT, "speeches", "dialogue", "paragraph", "paragraphs", "para", "sentences", "remarks",
    "message",
)  # fmt: skip
_TITLE_FIELDS = (
    "role", "speakerrole", "speakertype", "speakertypename", "type", "title", "speakertitle", "jobtitle",
    "position", "designation", "description", "affiliation", "firm",
)  # fmt: skip
_SECTION_FIELDS = (
    "section", "session", "part", "segment", "sectiontype", "type", "componenttype",
    "transcriptcomponenttypename",
)  # fmt: skip
_DATE_FIELDS = (
    *(name for name in columns.DATE if name != "timestamp"),
    "conferencedate",
    "reporteddate",
    "startdate",
    "time",
)
_HEADLINE_FIELDS = ("title", "headline", "eventtitle")
_PEOPLE = {"participant", "participants", "speakers", "people", "person", "executives", "analysts"}
_DESCRIPTIONS = (*SPEAKER_FIELDS, "speakerinfo", "speakerdata")
KIND_FIELDS = ("speakertype", "speakerrole", "role")
_ASIDES = re.compile(
    r"\w*(?:summary|summaries|highlights|takeaways)|(?:stock|key)?(?:quotes?|prices?)|related\w*"
)
_QUESTION_MARKS = {"q": "Q", "question": "Q", "a": "A", "answer": "A"}


def read_records(root: Record) -> tuple[Transcript, Identity]:
    """The call in a tree. Fields that are not speech, such as a vendor's scores and summaries, stay out."""
    root = _without_asides(root)
    people = {
        person.first(("id", "speakerid", "name")): _described(
            person, person.first(("name", *SPEAKER_FIELDS, "text"))
        )
        for person in root.walk()
        if person.name in _PEOPLE and (not person.first(TEXT_FIELDS) or "participant" in person.name)
    }
    people |= _voices(root)
    turns = _turns(root, people, in_qa=False)
    # Some exports hold the call twice, as turns and as one text; others hold only highlights as turns.
    longest = max((len(value) for record in root.walk() for value in record.fields.values()), default=0)
    if len(turns) > 1 and 2 * sum(len(turn.paragraphs[0]) for turn in turns) > longest:
        transcript = Transcript([], [person for person in people.values() if person], _speeches(turns))
    else:
        transcript = parse_text(_whole_text(root))
        if len(turns) == 1 and len(transcript.speeches) == 1 and root.children:
            transcript = replace(transcript, speeches=_speeches(turns))
    titles = read_header([record.first(_HEADLINE_FIELDS) for record in (root, *root.children[:3])])
    return transcript, _identity(root).completed_by(read_header(transcript.header)).completed_by(titles)


def _without_asides(record: Record) -> Record:
    """Summaries quote speakers, and price quotes have dates, but neither is the call's."""
    children = [_without_asides(child) for child in record.children if not _ASIDES.fullmatch(child.name)]
    return replace(record, children=children)


def _voices(root: Record) -> dict[str, Speaker | None]:
    """The people in a table that gives a name to each numbered voice."""
    voices = {}
    for record in root.walk():
        if record.name.startswith("speaker") and "map" in record.name:
            for person in (record, *record.children):
                if name := person.first(("name",)):
                    voices[record.first(("speaker", "id")) or person.name] = _described(person, name)
    return voices


def _turns(record: Record, people: dict[str, Speaker | None], *, in_qa: bool) -> list[Speech]:
    """The innermost records that have both a speaker and a text, and their siblings that lack a speaker."""
    marks = [record.name, *(record.fields.get(name, "") for name in (*_SECTION_FIELDS, "name"))]
    in_qa = in_qa or any(heading(mark) == "qa" or mark.lower() in _QUESTION_MARKS for mark in marks)
    below = [(child, _turns(child, people, in_qa=in_qa)) for child in record.children]
    if kinds := {child.name for child, found in below if found}:
        turns = []
        for child, found in below:
            text = child.first(TEXT_FIELDS) if child.name in kinds else ""
            turns += found or ([Speech(None, [text], in_qa)] if text else [])
        return turns
    if record.name in _PEOPLE and "participant" in record.name:
        return []
    speaker = _speaker(record, people)
    text = _spoken_text(record) if speaker else ""
    return [Speech(speaker, [text], in_qa)] if text else []


def _speaker(record: Record, people: dict[str, Speaker | None]) -> Speaker | None:
    for child in record.children:
        if child.name in _DESCRIPTIONS and (name := child.first(("name", "text"))) and len(name) < 100:
            return _described(child, name)
    name = record.first((*SPEAKER_FIELDS, "speakerid"))
    if not name and record.name != "section":
        name = record.first(("name", "id") if record.name == "speaker" else ("name",))
        name = "" if heading(name) in ("prepared", "qa") else name
    if not name and (kind := record.first(KIND_FIELDS)):
        return Speaker(kind.title()[:250]) if is_operator(kind) or is_anonymous(kind) else None
    known = people.get(name) or people.get(columns.plain_name(name[:250]))
    if known is None:
        return _described(record, f"Speaker {name}" if name.isdigit() else name)
    return _with_fields(known, record)


def _described(record: Record, name: str) -> Speaker | None:
    name = " ".join(clean_lines(name[:250]))
    return _with_fields(read_speaker(name) or Speaker(name), record) if name else None


def _with_fields(speaker: Speaker, record: Record) -> Speaker:
    for name in (*_TITLE_FIELDS, *_SECTION_FIELDS):
        value = record.fields.get(name, "")[:250]
        if mark := _QUESTION_MARKS.get(value.lower()):
            speaker = with_title(speaker, mark)
        elif value and name in _TITLE_FIELDS and value not in speaker.title:
            speaker = with_title(speaker, value)
    return speaker


def _spoken_text(record: Record) -> str:
    if text := record.first(TEXT_FIELDS):
        return text
    parts = (part for child in record.children if child.name not in _DESCRIPTIONS for part in child.walk())
    return "\n".join(filter(None, (part.first(TEXT_FIELDS) for part in parts)))


def _speeches(turns: list[Speech]) -> list[Speech]:
    """Clean each turn's text, and join the rows in which one speaker goes on, named again or not."""
    count_words("\n".join(turn.paragraphs[0] for turn in turns))
    cleaned = (without_annotations(clean_lines(turn.paragraphs[0])) for turn in turns)
    lines = [[line for line in part if heading(line) != "qa"] for part in cleaned]
    full_length = full_line_length([line for part in lines for line in part])
    speeches: list[Speech] = []
    for index, (turn, part) in enumerate(zip(turns, lines, strict=True)):
        if index and turn == turns[index - 1]:
            continue
        if (
            not speeches
            or turn.speaker not in (None, speeches[-1].speaker)
            or turn.in_qa > speeches[-1].in_qa
        ):
            speeches.append(Speech(turn.speaker, [], turn.in_qa))
        speeches[-1].paragraphs.extend(rejoin(part, full_length))
    return [*speeches[:-1], replace(speeches[-1], paragraphs=without_trailer(speeches[-1].paragraphs))]


def _whole_text(root: Record) -> str:
    """The longest text, or the parts of a call that is kept in sections or paragraphs."""
    fields = [(record, name, value) for record in root.walk() for name, value in record.fields.items()]
    sections = [
        (kind, value)
        for _, name, value in fields
        if (kind := heading(name)) in ("prepared", "qa") and name not in TEXT_FIELDS
    ]
    parts: dict[tuple[str, str], list[str]] = {}
    # One long value shows that a field holds speech, and then its short values are speech too.
    long = {(record.name, name) for record, name, value in fields if len(value.split(maxsplit=50)) > 50}
    for record, name, value in fields:
        if name in TEXT_FIELDS or (record.name, name) in long:
            parts.setdefault((record.name, name), []).append(value)
    texts = ["\n".join(values) for values in parts.values()]
    texts.append(
        "\n".join(f"Questions and Answers\n{value}" if kind == "qa" else value for kind, value in sections)
    )
    text = max(texts, key=len)
    if not text:
        raise InputError("no transcript in it: expected speaker turns, or a field such as text or transcript")
    return text


def _identity(root: Record) -> Identity:
    """Details that the top record gives, or on which all the others agree."""
    values: dict[str, set[str]] = {}
    for record in root.walk():
        for name, value in record.fields.items():
            values.setdefault(name, set()).add(value)
    agreed = Record("", {name: min(found) for name, found in values.items() if len(found) == 1} | root.fields)
    ticker = clean_ticker(agreed.first(columns.TICKER))
    stamp = next(
        filter(None, (read_stamp(agreed.fields[name]) for name in _DATE_FIELDS if name in agreed.fields)),
        None,
    )
    if stamp is None:
        return Identity(ticker)
    clock = Stamp(stamp.date, stamp.time or parse_time(agreed.first(columns.TIME)))
    stamp = Stamp(stamp.date) if clock.is_midnight else clock.in_zone(EASTERN)
    return Identity(ticker, stamp.date, stamp.time)
