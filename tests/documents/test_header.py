import pytest

from finflag.documents.header import read_file_name, read_header


def shown(identity):
    time = identity.time and identity.time.strftime("%H:%M")
    return " ".join(str(part or "-") for part in (identity.ticker, identity.date, time))


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Brindle (NYSE:BRWK) Q3 2021 Earnings Call October 21, 2021 5:00 PM ET", "BRWK 2021-10-21 17:00"),
        ("Brindle (BRWK -1.25%)|Q3 2021 Earnings Call|Oct 21, 2021, 8:30 a.m. ET", "BRWK 2021-10-21 08:30"),
        ("Brindle|BRWK|+0.03%|Q3 2021 Earnings Call|Oct 21, 2021|5:00 p.m. ET", "BRWK 2021-10-21 17:00"),
        ("Q3 2021 Brindle Earnings Call|OCTOBER 22, 2021 / 12:30AM GMT", "- 2021-10-21 20:30"),
        ("BRWK.OQ - Q4 2021 Brindle Earnings Call|JANUARY 20, 2022 / 3:00PM GMT", "BRWK 2022-01-20 10:00"),
        ("Corrected Transcript|21-Oct-2021|Brindle, Inc. (BRWK)|Q3 2021 Earnings Call", "BRWK 2021-10-21 -"),
        (
            "Brindle NasdaqGS:BRWK|FQ3 Earnings Call|Thursday, October 21, 2021 2:00 PM PT",
            "BRWK 2021-10-21 17:00",
        ),
        ("Company Ticker: BRWK US|Date: 2021-10-21|Event Description: Q3 Earnings Call", "BRWK 2021-10-21 -"),
        ("NYSE:BRW.B|DATE|Thursday, Oct. 21, 2021 at 9 a.m. ET", "BRW.B 2021-10-21 09:00"),
        ("Brindle Earnings Call|Event Date/Time: Oct 21, 2021 / 09:00PM GMT", "- 2021-10-21 17:00"),
        ("Brindle F3Q21 (Qtr End 09/30/2021) Earnings Call 21 October 2021", "- 2021-10-21 -"),
        ("Earnings Call for the quarter ended September 30, 2021", "- - -"),
        ("Earnings call transcript: Brindle beats|Published 10/22/2021, 05:00 PM", "- - -"),
        ("Brindle Earnings Call|Scraped on: 2021-11-05", "- - -"),
        ("At close:|Nov 2, 2021, 4:00 PM EDT|Earnings Call: Q3 2021|Oct 21, 2021", "- 2021-10-21 -"),
        (
            "Brindle (BRWK) Q3 Earnings Call Transcript|Oct. 22, 2021 1:10 AM ET|Follow|Share|"
            "Brindle (NYSE:BRWK) Q3 Earnings Call October 21, 2021 5:00 PM ET",
            "BRWK 2021-10-21 17:00",
        ),
        ("Brindle Earnings Call Transcript|By Site Staff - Oct 22, 2021 at 1:00AM EST", "- - -"),
        ("Brindle Earnings Call|Fri, Oct 22, 2021, 3:10 AM 45 min read", "- - -"),
        ("Brindle Earnings Call Transcript|Oct. 22, 2021 1:13 AM ET", "- - -"),
        ("Brindle Earnings Call|Fiscal period: 2021-09-30|Replay available: October 28, 2021", "- - -"),
        ("Brindle Results Presentation|5:00 p.m. ET, Thursday, October 21, 2021", "- 2021-10-21 17:00"),
        ("Brindle (TSX:BW) (NYSE:BRWK) Q3 Earnings Call", "BRWK - -"),
        ("BW Q3 2021 Earnings Call|BW Holdings (NYSE:BRWK)", "BRWK - -"),
        ("BRWK Q3 2021 Earnings Call", "BRWK - -"),
        ("BRINK Q3 2021 EARNINGS CALL (AUDIO)", "- - -"),
        ("Brindle Earnings Call|Ticker|BRWK|Call date|2021-10-21", "BRWK 2021-10-21 -"),
        ('ticker: "BRWK"|date: 2021-10-21', "BRWK 2021-10-21 -"),
        ("Brindle Earnings Call|03/04/2021", "- - -"),
        ("Brindle Earnings Call|February 30, 2021", "- - -"),
        ("Brindle Earnings Call|October 21, 2021 5:00 PM", "- 2021-10-21 -"),
        ("Brindle Earnings Call|October 21, 2021 5:00 PM CET", "- 2021-10-21 -"),
        ("Brindle Earnings Call|Analysts|Vashti Korrin - Dunmore (NYSE:DUN)", "- - -"),
    ],
)
def test_header(header, expected):
    assert shown(read_header(header.split("|"))) == expected


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("BRWK_2021-10-21", "BRWK 2021-10-21 -"),
        ("20211021_BRWK_text", "BRWK 2021-10-21 -"),
        ("2021-Oct-21-BRWK", "BRWK 2021-10-21 -"),
        ("BRWK_2021_10_21", "BRWK 2021-10-21 -"),
        ("BRWK_Q3_2021_FINAL", "BRWK - -"),
        ("BRW.B Oct 21 2021", "BRW.B 2021-10-21 -"),
        ("F_2021-10-21", "F 2021-10-21 -"),
        ("NA_2021-10-21", "NA 2021-10-21 -"),
        ("BRWK_10-K_2021", "BRWK - -"),
        ("Brindle (BRWK) CEO on Q3 2021 Results", "BRWK - -"),
        ("PUMPS_Q3_2021", "- - -"),
        ("BRWK vs DUN", "- - -"),
        ("BRWK_03-04-2021", "BRWK - -"),
        ("BRWK_2021-10-21_2021-11-05", "BRWK - -"),
        ("4506332_T", "- - -"),
        ("brindle_call_3Q", "- - -"),
    ],
)
def test_file_name(stem, expected):
    assert shown(read_file_name(stem)) == expected
