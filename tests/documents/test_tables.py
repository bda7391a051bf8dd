import csv
import gzip
import io
import json
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finflag.documents.cells import FAULT
from finflag.documents.tables import from_frame, read_table
from finflag.errors import InputError

ROWS = [("NA", "2019-01-30", "Sales rose."), ("TRUE", "2019-02-13", "Costs fell.")]
BODY = "NA,2019-01-30,Sales rose.\nTRUE,2019-02-13,Costs fell.\n"
CSV = "ticker,date,text\n" + BODY


def read(tmp_path, text, name="calls.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", "|"),
        CSV.replace(",", ", "),
        CSV.replace("\n", "\r"),
        CSV.replace("\n", ",,\r\n"),
        CSV.replace("\n", "\n\n,,\n"),
        "sep=;\n" + CSV.replace(",", ";"),
        "Calls, first quarter\n\n" + CSV,
        "Calls,,\nDate:,2020-01-01,\nSource:,Example,\n,,\n" + CSV,
        "Call,Call,Said\n" + CSV,
        CSV.replace("Sales rose.", ' "Sales rose." '),
    ],
)
def test_spellings_of_one_table(tmp_path, text):
    frame = read(tmp_path, text)
    assert frame.columns == ["ticker", "date", "text"]
    assert frame.rows() == ROWS


def test_other_formats_give_the_same_strings(tmp_path):
    records = [dict(zip(["ticker", "date", "text"], row, strict=True)) for row in ROWS]
    assert read(tmp_path, "\r".join(map(json.dumps, records)), "a.jsonl").rows() == ROWS
    assert read(tmp_path, json.dumps(records, indent=1), "a.json").rows() == ROWS
    assert read(tmp_path, gzip.compress(CSV.encode()), "A.CSV.gz").rows() == ROWS
    pl.DataFrame(records).write_parquet(tmp_path / "a [1].parquet")
    assert read_table(tmp_path / "a [1].parquet").rows() == ROWS


def test_a_workbook_gives_every_sheet_of_data_and_not_its_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "made up"])
    for row in ROWS:
        sheet = book.create_sheet()
        for cells in (["Calls"], [], ["ticker", "date", "text"], row):
            sheet.append(cells)
    book.save(tmp_path / "calls.xlsx")
    assert read_table(tmp_path / "calls.xlsx").rows() == ROWS


def test_a_cell_of_200_000_characters(tmp_path):
    text = 'We said "yes",\nand grew. ' * 8000 + "End."
    frame = read(tmp_path, 'id,text\n1,"{}"\n'.format(text.replace('"', '""')))
    assert frame["text"].to_list() == [text]


def test_a_single_column_keeps_its_commas(tmp_path):
    assert read(tmp_path, "text\nYes, sales rose.\nNo, they fell.\n")["text"][0] == "Yes, sales rose."


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "id,text\n1,Fine.\n2,One, two.\n3,Fine.\n", "more cells"),
        ("a.csv", 'id,text\n1,Fine.\n2,"Open.\n2b,"Shut."\n3,Fine.\n', "not closed in lines 3 to 4"),
        ("a.jsonl", '{"id": 1}\n{"id": \n{"id": 3}\n', "not a JSON object"),
    ],
)
def test_a_damaged_row_is_kept_with_its_cause(tmp_path, name, text, cause):
    first, second, third = read(tmp_path, text, name)[FAULT]
    assert (first, third) == (None, None)
    assert cause in second


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx", "a.csv.gz"])
@pytest.mark.parametrize("content", [b"", b"ticker,date\n", bytes(range(256))])
def test_an_unusable_file_is_one_line_that_names_it(tmp_path, name, content):
    with pytest.raises(InputError, match=name) as caught:
        read(tmp_path, content, name)
    assert "\n" not in str(caught.value)


def test_pandas_frames_of_mixed_types():
    frame = pd.DataFrame({"a": [1, "x", None], "b": [1.5, None, 2]}, index=pd.Index(list("pqr"), name="id"))
    assert from_frame(frame).rows() == [("p", "1", 1.5), ("q", "x", None), ("r", None, 2.0)]


cells = st.text(st.sampled_from('ab1 ,;\t|"\n’é'), min_size=1, max_size=12).map(str.strip).filter(bool)


@given(
    rows=st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    title=st.sampled_from(["", "Calls of 2019\r\n\r\n"]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(rows, separator, encoding, quoting, title):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, quoting=quoting).writerows([("id", "Symbol", "text"), *rows])
    with tempfile.TemporaryDirectory() as folder:
        assert read(Path(folder), (title + out.getvalue()).encode(encoding)).rows() == rows
