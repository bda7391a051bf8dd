import datetime
import json
import os
import pickle

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finflag.documents.corpus import ReadOptions, load_corpus
from finflag.errors import InputError

DAY = datetime.date(2019, 1, 30)
TEXT = "Sales rose by a tenth. Costs fell."
TRANSCRIPT = (
    "Zorblat Inc. (NYSE:ZBLT) Q4 2018 Earnings Conference Call January 30, 2019 4:30 PM ET\n\n"
    "Operator\n\nGood day, and welcome to the call. Please go ahead.\n"
)


def load(tmp_path, text, name="calls.csv", need_text=True, **options):
    (tmp_path / name).write_text(text)
    return load_corpus(tmp_path / name, ReadOptions(**options), need_text=need_text)


def details(corpus):
    return [(call.id, call.ticker, call.date, call.time) for call in corpus.calls]


def test_usual_columns_in_any_case(tmp_path):
    corpus = load(
        tmp_path, f"Symbol,Call Date,TIME,Transcript,Sector\nna,30 Jan 2019,4:30 PM,{TEXT},Energy\n"
    )
    assert details(corpus) == [("calls-1", "NA", DAY, datetime.time(16, 30))]
    document = corpus.calls[0].read()
    assert (document.text, document.ticker, document.date) == (TEXT, "NA", DAY)
    assert corpus.calls[0].sector == "Energy"


def test_a_spreadsheet_saved_as_text_is_not_one_transcript(tmp_path):
    (tmp_path / "calls.txt").write_text(f"ticker\ttext\nZ\t{TEXT}\nQ\t{TEXT}\n", encoding="utf-16")
    assert [call.ticker for call in load_corpus(tmp_path / "calls.txt").calls] == ["Z", "Q"]


def test_options_name_other_columns(tmp_path):
    table = f"ref,firm,held,words,y\nx,ZBLT,01/02/2019,{TEXT},1\n"
    with pytest.raises(InputError, match=r"calls.csv: no text column.*--text-column"):
        load(tmp_path, table)
    with pytest.raises(InputError, match="no column 'word' for --text-column"):
        load(tmp_path, table, text_column="word")
    names = {"id_column": "ref", "ticker_column": "Firm", "date_column": "held", "text_column": "words"}
    with pytest.raises(InputError, match="--date-order"):
        load(tmp_path, table, **names)
    corpus = load(tmp_path, table, date_order="dmy", label_column="y", **names)
    assert details(corpus) == [("x", "ZBLT", datetime.date(2019, 2, 1), None)]
    assert corpus.calls[0].label == "1"


def test_columns_override_the_header_and_options_override_both():
    frame = pl.DataFrame({"ticker": ["QUUX", None], "text": [TRANSCRIPT] * 2})
    assert [(call.ticker, call.date) for call in load_corpus(frame).calls] == [("QUUX", DAY), ("ZBLT", DAY)]
    document = load_corpus(frame, ReadOptions(ticker="wug", date="2020-05-06", time="8am")).calls[0].read()
    assert (document.ticker, str(document.date), document.time) == ("WUG", "2020-05-06", datetime.time(8))


@pytest.mark.parametrize("options", [{"date": "soon"}, {"time": "25:00"}, {"date_order": "ymd"}])
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
        load_corpus([TEXT, TEXT], ReadOptions(**options))


@pytest.mark.parametrize(
    ("columns", "cells", "time"),
    [
        ("date", "2019-01-31T01:30:00Z", datetime.time(20, 30)),
        ("date", "2019-01-30T00:00:00Z", None),
        ("date", "2019-01-30 00:00:00", None),
        ("date,time", "2019-01-30,2:00 PM PT", datetime.time(17)),
        ("date,time", "2019-01-30,after close", None),
        ("date_utc,time_utc", "2019-01-31,01:30", datetime.time(20, 30)),
    ],
)
def test_times_are_eastern(tmp_path, columns, cells, time):
    corpus = load(tmp_path, f"ticker,{columns}\nZBLT,{cells}\n", need_text=False)
    assert details(corpus) == [("calls-1", "ZBLT", DAY, time)]


def test_labels_agree_however_they_are_written():
    labels = ["1", "1.0", " 1", "Up", "Up", "up", "TRUE", "#DIV/0!", "NaN"]
    calls = load_corpus(pl.DataFrame({"text": TEXT, "label": labels})).calls
    assert [call.label for call in calls] == ["1", "1", "1", "Up", "Up", "Up", "true", None, None]


def test_bad_rows_are_listed_and_the_rest_are_read(tmp_path):
    rows = [
        f"a,Z,2019-01-30,{TEXT}",
        f"b,Z,soon,{TEXT}",
        "c,Z,2019-01-30,One, two.",
        "d,Z,2019-01-30,",
        "e,,,",
    ]
    corpus = load(tmp_path, "\n".join(["id,ticker,date,text", *rows]))
    assert [call.id for call in corpus.calls] == ["a", "d"]
    assert [failure.id for failure in corpus.failures] == ["b", "c", "e"]
    assert "calls.csv, row 2: 'soon'" in corpus.failures[0].reason
    with pytest.raises(InputError, match="row 4: the cell holds no text"):
        corpus.calls[1].read()


def test_labelling_needs_no_text_but_a_ticker_and_a_date(tmp_path):
    (call,) = load(tmp_path, "ticker,date\nTRUE,2019-01-30\n", need_text=False).calls
    assert call.ticker == "TRUE"
    with pytest.raises(InputError, match="--text-column"):
        call.read()
    with pytest.raises(InputError, match="--ticker-column"):
        load(tmp_path, "firm,date\nZ,2019-01-30\n", need_text=False)


def test_a_folder_loses_nothing(tmp_path):
    files = {"a/text.txt": TRANSCRIPT, "b/text.txt": TEXT, "empty.txt": "", "rows.csv": f"text\n{TEXT}"}
    files |= {"odd.csv": "x,y\n1,2", "talk.mp3": "?", ".git/x.txt": TEXT, "~$lock.docx": "?"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    corpus = load_corpus(str(tmp_path))
    assert [call.id for call in corpus.calls] == ["a/text.txt", "b/text.txt", "rows-1"]
    assert [failure.id for failure in corpus.failures] == ["empty", "odd", "talk"]
    assert corpus.calls[0].ticker == "ZBLT"


def test_a_ticker_and_date_in_the_name_of_a_folder_or_of_a_table_of_turns(tmp_path):
    (tmp_path / "20190130_ZBLT").mkdir()
    (tmp_path / "20190130_ZBLT/text.txt").write_text(TEXT)
    (tmp_path / "QUUX_2019-01-30.csv").write_text(f"speaker,text\nOperator,Welcome all.\nAnn Lee,{TEXT}")
    (tmp_path / "WUG_2019-01-30.csv").write_text(f"text\n{TEXT}\n{TEXT}")
    found = [(call.ticker, call.date) for call in load_corpus(tmp_path).calls]
    assert found == [("ZBLT", DAY), ("QUUX", DAY), (None, None), (None, None)]


def test_parquet_texts_are_fetched_on_demand(tmp_path):
    path = tmp_path / "calls.parquet"
    texts = [f"Sales rose by {number} units." for number in range(300)]
    pl.DataFrame({"ticker": "Z", "date": DAY, "text": texts}).write_parquet(path, row_group_size=70)
    calls = load_corpus(path).calls
    assert [calls[number].read().text for number in (129, 0)] == [texts[129], texts[0]]
    assert b"Sales" not in pickle.dumps(calls)
    os.utime(path, ns=(0, 0))
    with pytest.raises(InputError, match="changed"):
        calls[299].read()


def test_parquet_with_only_texts_and_an_empty_row(tmp_path):
    pl.DataFrame({"text": [TEXT, None, TEXT]}).write_parquet(tmp_path / "a.parquet")
    corpus = load_corpus(tmp_path / "a.parquet")
    assert ([call.id for call in corpus.calls], corpus.failures) == (["a-1", "a-3"], ())


def test_turn_rows_of_one_call(tmp_path):
    table = "id,timestamp,speaker,text\n1,00:00:05,Operator,Welcome all.\n2,00:01:10,Ann Lee,Sales rose.\n"
    (call,) = load(tmp_path, table, "talk.csv").calls
    assert call.id == "talk"
    assert [sentence.turn.speaker for sentence in call.read().sentences] == ["Operator", "Ann Lee"]


def test_turn_rows_of_several_calls(tmp_path):
    rows = ["Z,2019-01-30,Operator,Welcome all.", ",,Ann Lee,Sales rose."]
    rows += ["Q,2019-01-30,Operator,Welcome all.", "Q,2019-01-30,Bo Chan,Sales fell."]
    calls = load(tmp_path, "\n".join(["ticker,date,speaker,text", *rows])).calls
    assert [call.id for call in calls] == ["Z_2019-01-30", "Q_2019-01-30"]
    assert [call.read().sentences[-1].text for call in calls] == ["Sales rose.", "Sales fell."]


def test_labelled_speeches_are_not_the_turns_of_one_call(tmp_path):
    corpus = load(tmp_path, f"speaker,text,label\nAnn Lee,{TEXT},a\nBo Chan,{TEXT},b\n")
    assert [call.label for call in corpus.calls] == ["a", "b"]


def test_json_holds_either_one_call_or_several(tmp_path):
    turns = [{"speaker": "Operator", "text": "Welcome all."}, {"speaker": "Ann Lee", "text": "Sales rose."}]
    assert [call.id for call in load(tmp_path, json.dumps(turns), "one.json").calls] == ["one"]
    records = [{"symbol": ticker, "date": "2019-01-30", "transcript": turns} for ticker in "ZQ"]
    calls = load(tmp_path, json.dumps(records), "two.json").calls
    assert [call.ticker for call in calls] == ["Z", "Q"]
    assert calls[1].read().sentences[1].turn.speaker == "Ann Lee"


@pytest.mark.parametrize(
    "kind", [list, tuple, pl.Series, pd.Series, lambda texts: pd.DataFrame({"text": texts})]
)
def test_texts_in_python_containers(kind):
    corpus = load_corpus(kind([TEXT, None, "Costs rose."]))
    assert [(call.id, call.read().text) for call in corpus.calls] == [("0", TEXT), ("2", "Costs rose.")]
    assert [failure.id for failure in corpus.failures] == ["1"]


def test_pandas_types():
    when = pd.to_datetime(["2019-01-30 21:30", None], utc=True)
    corpus = load_corpus(pd.DataFrame({"id": [7, None], "ticker": ["Z", None], "date": when, "text": TEXT}))
    assert details(corpus) == [("7", "Z", DAY, datetime.time(16, 30)), ("1", None, None, None)]


@pytest.mark.parametrize(
    "source", ["calls.csv", "data/calls", "calls", "My Calls/Q1 2019.pdf", "/no/such thing"]
)
def test_a_mistyped_path_is_never_a_text(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        load_corpus(source)
    assert "no such file" in load_corpus([TEXT, source]).failures[0].reason


@pytest.mark.parametrize("text", ["Sales and/or costs rose", "~5% growth is likely.", "Sales rose. " * 40])
def test_a_text_is_never_a_path(text):
    assert load_corpus(text).calls[0].read().text == text.strip()


@given(st.lists(st.tuples(st.sampled_from([None, "a", "a#2", "1"]), st.booleans()), min_size=1, max_size=12))
def test_every_row_comes_out_once_under_its_own_id(rows):
    ids, dates = [name for name, _ in rows], ["2019-01-30" if good else "soon" for _, good in rows]
    corpus = load_corpus(pl.DataFrame({"id": ids, "ticker": "Z", "date": dates}), need_text=False)
    assert len(corpus.calls) == dates.count("2019-01-30")
    assert len({entry.id for entry in corpus.calls + corpus.failures}) == len(rows)


def test_a_text_that_excel_cut_is_refused(tmp_path):
    long = "Sales rose by a tenth. " * 1500
    cut, whole = load(tmp_path, f"id,ticker,date,text\na,ZB,{DAY},{long[:32767]}\nb,ZC,{DAY},{long}").calls
    assert len(whole.read().sentences) == 1500
    with pytest.raises(InputError, match="cut at Excel's limit"):
        cut.read()


@pytest.mark.parametrize(("date", "time"), [("2019-01-30", datetime.time(16, 30)), ("2019-01-31", None)])
def test_a_headers_time_holds_only_for_its_own_day(date, time):
    (call,) = load_corpus(pl.DataFrame({"text": [TRANSCRIPT], "date": [date]})).calls
    assert call.time == call.read().time == time
