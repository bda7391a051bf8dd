"""Files of every kind: the same made-up call in each, the faults, and the real cases."""

import io
import json
import zipfile
import zlib

import docx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finflag.documents.corpus import load_corpus
from finflag.documents.limits import MAX_BYTES, MAX_WORDS
from finflag.documents.reader import TRANSCRIPT_SUFFIXES, is_turn_table, read_file, read_text, read_turn_rows
from finflag.errors import InputError

TITLE = "Brindle Works (NYSE:BRWK) Q3 2021 Earnings Call October 21, 2021 5:00 PM ET"
TURNS = [
    ("Operator", "operator", "prepared", "Good morning, and welcome."),
    ("Marta Ellingby", "management", "prepared", "Thank you. Revenue grew 6% to $3.5 billion."),
    ("Operator", "operator", "qa", "Our first question comes from Vashti Korrin."),
    ("Vashti Korrin", "analyst", "qa", "How much of that was price?"),
    ("Marta Ellingby", "management", "qa", "About half."),
]
LINES = [TITLE, *(line for name, _, _, speech in TURNS for line in (name, speech))]
TEXT = "\n".join(LINES)
DETAILS = {"symbol": "BRWK", "date": "2021-10-21 17:00:00"}
IDS = {"Operator": 0, "Marta Ellingby": 1, "Vashti Korrin": 2}


def pdf(*pages, padding=0, trailer=b""):
    """The smallest PDF that shows these lines. PDFium rebuilds the missing index."""
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"", b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    for lines in pages:
        shown = "".join(f"({line}) Tj T* " for line in lines)
        content = zlib.compress(f"BT /F 10 Tf 14 TL 40 750 Td {shown}ET".encode() + b" " * padding)
        objects.append(b"<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream" % (len(content), content))
        page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]"
        page += b"/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>"
        objects.append(page % len(objects))
    kids = b" ".join(b"%d 0 R" % (5 + 2 * number) for number in range(len(pages)))
    objects[1] = b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R" + trailer + b">>\n%%EOF"


def word(lines, rows=()):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Shares rose 9% today."
    for line in lines:
        document.add_paragraph(line)
    table = document.add_table(0, 2)
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def archive(content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("word/document.xml", content)
    return stream.getvalue()


def each(template, section=None):
    return "".join(
        template.format(name=name, role=role, speech=speech, id=IDS[name])
        for name, role, part, speech in TURNS
        if section in (None, part)
    )


def turns(**keys):
    values = [dict(zip(("name", "role", "section", "speech"), turn, strict=True)) for turn in TURNS]
    return [{key: value[source] for key, source in keys.items()} for value in values]


FILES = {
    "plain.txt": TEXT,
    "wide.TXT": TEXT.encode("utf-16"),
    "notes.md": f"# {TITLE}\n\n" + each("**{name}**\n\n{speech}\n\n"),
    "pages.pdf": pdf(["Brindle Works", *LINES[:5], "Page 1"], ["Brindle Works", *LINES[5:], "Page 2"]),
    "paragraphs.docx": word(LINES),
    "table.docx": word([TITLE], [(name, speech) for name, _, _, speech in TURNS]),
    "page.html": f"<html><script>var a</script><nav>Thanks for visiting.</nav><h1>{TITLE}</h1>"
    + each(
        "<p><strong>{name}</strong></p><aside>Shares rose 9%.</aside><!-- x --><p><span>{speech}\n</span></p>"
    )
    + "<footer>Thank you for reading.</footer>",
    "bold.htm": f"{TITLE}<br>" + each("<p><b>{name}</b> {speech}"),
    "hidden.html": f"<h1>{TITLE}</h1><div hidden>{'<p>Menu</p>' * 80}"
    + each(
        "<div><span>{name}</span><span>{speech}</span></div><p style='display:none'>It rose 9%.</p>"
        "<figcaption>It jumped.</figcaption><div role='complementary'>It soared.</div>"
    ),
    "preformatted.html": f"<pre>{TEXT}</pre>",
    "body.xml": f"<Event lastUpdate='2021-11-05'><Story><Body><![CDATA[{TEXT}]]></Body></Story></Event>",
    "attributes.xml": '<call xmlns="urn:calls" ticker="BRWK" date="2021-10-21" time="17:00">'
    + each('<turn speaker="{name}" role="{role}">{speech}</turn>')
    + "</call>",
    "elements.xml": f"<call><title>{TITLE}</title>"
    + each("<turn><speaker>{name}</speaker><text>{speech}</text></turn>")
    + "</call>",
    "flat.xml": f"<call><title>{TITLE}</title>"
    + each("<speaker>{name}</speaker><text>{speech}</text>")
    + "</call>",
    "references.xml": f"<transcript><meta><title>{TITLE}</title><participants>"
    + "".join(f'<participant id="{number}">{name}</participant>' for name, number in IDS.items())
    + '</participants></meta><body><section name="MANAGEMENT DISCUSSION SECTION">'
    + each('<speaker id="{id}"><plist><p>{speech}</p></plist></speaker>', "prepared")
    + '</section><section name="Q&amp;A">'
    + each('<speaker id="{id}"><plist><p>{speech}</p></plist></speaker>', "qa")
    + "</section></body></transcript>",
    "turns.json": {
        **DETAILS,
        "summary": "Shares rose.",
        "transcript": turns(speaker="name", content="speech"),
    },
    "list.json": [{**turn, **DETAILS, "sentiment": 0.4} for turn in turns(Speaker="name", Text="speech")],
    "sessions.json": {
        "symbol": "BRWK",
        "time": "2021-10-21T21:00:00Z",
        "participant": [{"name": name, "role": role, "description": ""} for name, role, _, _ in TURNS],
        "transcript": [
            {"name": name, "speech": [speech], "session": part} for name, _, part, speech in TURNS
        ],
    },
    "nested.json": {
        "event": DETAILS,
        "speakers": [
            {"speaker": f"spk{IDS[name]}", "speaker_info": {"name": name}, "text": speech}
            for name, _, _, speech in TURNS
        ],
    },
    "voices.json": {
        **DETAILS,
        "speakers": [{"speaker": f"spk_{IDS[name]}", "text": speech} for name, _, _, speech in TURNS],
        "speaker_name_map": {f"spk_{number}": {"name": name} for name, number in IDS.items()},
    },
    "keyed.json": {**DETAILS, "turns": [{name: speech} for name, _, _, speech in TURNS]},
    "asides.json": {
        "event": DETAILS,
        "quote": {"date": "2021-11-05", "price": 41},
        "highlights": [{"speaker": "Marta Ellingby", "text": "Shares rose 9%."}],
        "turns": turns(speaker="name", text="speech"),
    },
    "text.json": {
        "name": "Brindle",
        "scraped_at": "2021-11-05",
        "transcript": TEXT,
        "prepared_remarks": TEXT,
    },
    "halves.json": {"prepared_remarks": "\n".join(LINES[:5]), "qa_section": "\n".join(LINES[5:])},
    "lines.json": {"content": LINES},
    "both.json": {**DETAILS, "transcript": TEXT, "transcript_split": turns(speaker="name", text="speech")},
    "rows.csv": "Symbol;Date;Speaker;Role;Statement\n"
    + each("BRWK;2021-10-21 17:00;{name};{role};{speech}\n"),
}


def write(folder, name, content):
    content = json.dumps(content) if isinstance(content, dict | list) else content
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def described(document):
    return [(t.speaker, t.role, t.section, document.text[t.start : t.end]) for t in document.turns]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_call(tmp_path, name):
    (call,) = load_corpus(write(tmp_path, name, FILES[name])).calls
    document = call.read()
    assert described(document) == TURNS
    assert (document.ticker, str(document.date), str(document.time)) == ("BRWK", "2021-10-21", "17:00:00")


def test_the_header_outranks_the_file_name_which_fills_its_gaps(tmp_path):
    document = read_file(write(tmp_path, "DUN_2021-11-05.txt", TEXT.replace("(NYSE:BRWK) ", "")))
    assert (document.ticker, str(document.date)) == ("DUN", "2021-10-21")


def test_rows_of_sentences_join_into_turns():
    frame = pl.DataFrame(
        {
            "speaker": ["Marta Ellingby", "Marta Ellingby", None, "Vashti Korrin", "Marta Ellingby"],
            "type": ["Presenter Speech", "Presenter Speech", "Presenter Speech", "Question", "Answer"],
            "text": ["Sales rose.", "Costs fell.", "That is all.", "Tell me more.", "No."],
        }
    )
    assert is_turn_table(frame) and not is_turn_table(frame.drop("speaker"))
    assert described(read_turn_rows(frame)) == [
        ("Marta Ellingby", "management", "prepared", "Sales rose.\nCosts fell.\nThat is all."),
        ("Vashti Korrin", "analyst", "qa", "Tell me more."),
        ("Marta Ellingby", "management", "qa", "No."),
    ]


def test_a_column_of_names_holds_speakers_only_if_the_operator_is_among_them():
    frame = pl.DataFrame(turns(name="name", text="speech"))
    assert is_turn_table(frame) and not is_turn_table(frame.filter(pl.col("name") != "Operator"))


def test_turns_with_a_role_and_no_name_keep_the_role():
    document = read_turn_rows(pl.DataFrame(turns(speaker_type="role", text="speech")))
    assert [turn[1:] for turn in described(document)] == [turn[1:] for turn in TURNS]


def test_short_turns_are_kept_in_a_field_with_an_unusual_name(tmp_path):
    said = ["Sales rose again. " * 20 + "That is all.", "Why?", "Price."]
    path = write(tmp_path, "call.json", {"items": [{"said": speech} for speech in said]})
    assert read_file(path).text == "\n".join(said)


def test_xml_prose_keeps_every_paragraph(tmp_path):
    path = write(
        tmp_path, "report.xml", "<doc><p>Sales <b>rose</b> 4%.</p><part><p>Costs fell.</p></part></doc>"
    )
    assert read_file(path).text == "Sales rose 4%.\nCosts fell."


LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/O(%s)/U(%s)/P -4>>/ID[(a)(a)]" % (b"o" * 32, b"u" * 32)
FAULTS = {
    "empty.txt": (lambda: "", "empty file"),
    "blank.txt": (lambda: " \n--\n\u200b", "empty file"),
    "image.txt": (lambda: bytes(range(128)) * 20, "binary"),
    "sound.mp3": (lambda: "x", "not a kind of file"),
    "scan.pdf": (lambda: pdf([]), "no text"),
    "locked.pdf": (lambda: pdf(LINES, trailer=LOCK), "encrypted"),
    "broken.pdf": (lambda: TEXT, "not a PDF"),
    "bomb.pdf": (lambda: pdf(LINES, padding=MAX_BYTES), "too large"),
    "broken.docx": (lambda: archive("<a/>"), "not a Word file"),
    "locked.docx": (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
    "bomb.docx": (lambda: archive(b" " * (MAX_BYTES + 1)), "too large"),
    "huge.txt": (lambda: b" " * (MAX_BYTES + 1), "too large"),
    "long.txt": (lambda: "word " * (MAX_WORDS + 1), "200,000 words"),
    "long.json": (lambda: [{"speaker": name, "text": "word " * 70_000} for name in IDS], "200,000 words"),
    "broken.json": (lambda: '{"text": ', "not valid JSON"),
    "deep.json": (lambda: "[" * 100_000, "nested too deeply"),
    "settings.json": (lambda: {"theme": "dark"}, "no transcript"),
    "broken.xml": (lambda: "<call>", "not valid XML"),
    "entities.xml": (lambda: '<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><a>&d;</a>', "entities"),
    "script.html": (lambda: "<script>show()</script>", "empty file"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_one_line_with_the_file_and_the_cause(tmp_path, name):
    make, cause = FAULTS[name]
    with pytest.raises(InputError, match=cause) as caught:
        read_file(write(tmp_path, name, make()))
    assert str(caught.value).count(name) == 1 and "\n" not in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.txt: No such file"):
        read_file(tmp_path / "gone.txt")


def test_a_document_at_the_word_limit_is_read_in_full():
    assert len(read_text("Sales rose again today. " * (MAX_WORDS // 4)).sentences) == MAX_WORDS // 4


def test_an_external_definition_is_not_loaded(tmp_path):
    definitions = write(tmp_path, "outside.dtd", '<!ENTITY outside "loaded">')
    xml = f'<!DOCTYPE text SYSTEM "{definitions.as_uri()}"><text>Sales &outside; rose.</text>'
    assert read_file(write(tmp_path, "call.xml", xml)).text == "Sales rose."


def check_offsets(document):
    assert document.sentences
    position = 0
    for sentence in document.sentences:
        end = sentence.start + len(sentence.text)
        assert document.text[sentence.start : end] == sentence.text == sentence.text.strip()
        assert max(position, sentence.turn.start) <= sentence.start < end <= sentence.turn.end
        assert any(map(str.isalnum, sentence.text))
        position = end
    assert tuple(dict.fromkeys(sentence.turn for sentence in document.sentences)) == document.turns
    document.text.encode()


PIECES = [
    *LINES,
    "Analysts",
    "Executives",
    "Q&A",
    "Q - ",
    "A",
    ": ",
    " - ",
    "**",
    "(",
    "[1]",
    "\f",
    "Disclaimer",
]
JUMBLES = st.lists(st.sampled_from(PIECES) | st.sampled_from(["\n", " "]) | st.text(max_size=4), max_size=60)


@given(JUMBLES)
def test_any_text_gives_a_sound_document_or_a_named_fault(pieces):
    try:
        check_offsets(read_text("".join(pieces), name="jumble"))
    except InputError as error:
        assert str(error).startswith("jumble: empty file")


@given(st.sampled_from(sorted(FILES)), st.integers(0, 10**6), st.integers(0, 40), st.binary(max_size=8))
def test_a_damaged_file_gives_a_sound_document_or_a_named_fault(tmp_path_factory, name, at, length, junk):
    path = write(tmp_path_factory.mktemp("damaged"), name, FILES[name])
    data = path.read_bytes()
    at %= len(data)
    path.write_bytes(data[:at] + junk + data[at + length :])
    try:
        check_offsets(read_file(path))
    except InputError as error:
        assert name in str(error) and "\n" not in str(error)


WORDS = st.lists(
    st.sampled_from(["sales", "rose", "by", "$3.5", "10-15%", "and", "costs"]), min_size=1, max_size=60
)


@given(
    st.lists(st.tuples(st.sampled_from(sorted(IDS)), WORDS), max_size=12),
    st.sampled_from(["\n", ": ", ":\r\n"]),
)
def test_any_dialogue_is_read_back_as_spoken(dialogue, separator):
    spoken = [("Operator", "Welcome to the call.")]
    for name, words in dialogue:
        if name != spoken[-1][0]:
            spoken.append((name, f"Yes, {' '.join(words)}."))
    document = read_text("".join(f"{name}{separator}{speech}\n" for name, speech in spoken))
    assert [(name, speech) for name, _, _, speech in described(document)] == spoken


def test_the_real_transcripts(shared):
    for case in json.loads((shared / "cases" / "transcripts.json").read_text(encoding="utf-8")):
        (call,) = load_corpus(shared / "cases" / "transcripts" / case["file"]).calls
        document = call.read()
        check_offsets(document)
        heard = " ".join(sentence.text for sentence in document.sentences)
        found = {"ticker": document.ticker, "date": str(document.date), "time": str(document.time)[:5]}
        assert all(case[key] in (None, value) for key, value in found.items()), case["file"]
        assert [phrase for phrase in case["spoken"] if phrase not in heard] == []
        assert [phrase for phrase in case["not_spoken"] if phrase in heard] == []
        assert any(turn.speaker for turn in document.turns) == case["has_speakers"], case["file"]


def test_hard_text_keeps_every_letter_and_digit(shared):
    paths = [path for path in (shared / "cases" / "hard-text").iterdir() if path.stat().st_size]
    assert {path.suffix for path in paths} <= TRANSCRIPT_SUFFIXES and len(paths) == 8
    for path in paths:
        document = read_file(path)
        check_offsets(document)
        heard = "".join(sentence.text for sentence in document.sentences)
        assert list(filter(str.isalnum, heard)) == list(filter(str.isalnum, path.read_text(encoding="utf-8")))


def test_plain_text_keeps_what_looks_like_markup():
    text = "=SUM(1,2) was shown. Churn is <2% & retention is >95%. A stray <b>tag</b> and {{ 7*7 }} appeared."
    assert read_text(text).text == text


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ({"date": ["2021-10-21"], "close": ["4"]}, "no column of text"),
        ({"id": ["a", "b"], "text": ["Sales rose.", "Sales fell."]}, "several documents"),
    ],
)
def test_rows_that_are_no_turns_are_refused(rows, cause):
    with pytest.raises(InputError, match=f"^calls: .*{cause}"):
        read_turn_rows(pl.DataFrame(rows), name="calls")
