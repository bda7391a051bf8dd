import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finflag.documents.dates import EASTERN, Stamp, parse_dates, parse_time
from finflag.errors import InputError

DAY = datetime.date(2019, 1, 30)


def parse(*values, order=None):
    return parse_dates(values, order, option="--date-order", table="calls.csv")


@pytest.mark.parametrize(
    "value",
    [
        *["2019-01-30", "2019/1/30", "30.01.2019", "1/30/19", "30-Jan-19", "30JAN2019", "2019-Jan-30"],
        *["Wednesday, January 30th, 2019", "Jan. 30, 2019", "30 January 2019", "２０１９-01-30"],
        *["20190130", 20190130, "20190130.0", "43495", 1548806400000, "2019-01-30T00:00:00.000Z", DAY],
    ],
)
def test_spellings_of_a_date(value):
    assert parse(value)[value].date == DAY
    assert parse(value)[value].is_midnight


@pytest.mark.parametrize(
    "value",
    [
        *["2019-01-30 20:30", "2019-01-31T01:30:00Z", "2019-01-31 07:00:00+05:30", "2019-01-30T20:30-0500"],
        *["Jan 30, 2019, 8:30 p.m. ET", "1/30/2019 5:30 PM PST", "31-Jan-19 1:30am GMT", "43495.854167"],
    ],
)
def test_instants_are_brought_to_eastern_time(value):
    assert parse(value)[value].in_zone(EASTERN) == Stamp(DAY, datetime.time(20, 30))


@pytest.mark.parametrize("value", ["Q1 2019", "2019", "2019-02-30", "January 2019", "17926", "Total", "1.5"])
def test_what_is_not_a_date(value):
    assert parse(value) == {}


def test_an_ambiguous_day_and_month_names_the_value_and_the_option():
    with pytest.raises(InputError, match=r"calls.csv.*03/04/2019.*March or April.*--date-order"):
        parse("03/04/2019", "05/05/2019")
    with pytest.raises(InputError, match="--date-order"):
        parse("03/04/2019", "13/04/2019", "04/13/2019")


def test_the_option_or_another_value_settles_the_order():
    assert parse("03/04/2019", order="dmy")["03/04/2019"].date.month == 4
    assert parse("03/04/2019", "04/13/2019")["03/04/2019"].date.month == 3
    assert parse("04/13/2019", order="dmy") == {}


@pytest.mark.parametrize(
    "value", ["16:30", "4:30 PM", "4.30pm", "1630", "16:30:00", "0.6875", "1899-12-31 16:30:00"]
)
def test_spellings_of_a_time(value):
    assert parse_time(value) == datetime.time(16, 30)


def test_noon_midnight_and_nonsense():
    times = [parse_time(value) for value in ("12:00 PM", "12 am", "25:00", "after close")]
    assert times == [datetime.time(12), datetime.time(0), None, None]


@given(
    day=st.dates(datetime.date(1980, 1, 1), datetime.date(2060, 1, 1)),
    form=st.sampled_from(
        [
            ("%d/%m/%Y", "dmy"),
            ("%m-%d-%y", "mdy"),
            ("%d %b %Y", None),
            ("%A, %B %d, %Y", None),
            ("%Y%m%d", None),
        ]
    ),
)
def test_any_date_is_read_back(day, form):
    text = day.strftime(form[0])
    assert parse(text, order=form[1]) == {text: Stamp(day)}
