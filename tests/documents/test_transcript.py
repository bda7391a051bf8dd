"""One made-up call in many layouts. Each must give the same turns, and nothing but them."""

import textwrap

import pytest

from finflag.documents.reader import read_text

FIRM = "Brindle Works"
PEOPLE = {
    "Operator": ("operator", "", ""),
    "Marta Ellingby": ("management", "Chief Executive Officer", FIRM),
    "Odo K. Penhallow": ("management", "Chief Financial Officer", FIRM),
    "Vashti Korrin": ("analyst", "Analyst", "Dunmore Securities"),
    "Tobin O'Quill": ("analyst", "Analyst", "Halvern & Co."),
}
CALL = [
    ("Operator", "prepared", "Good morning, and welcome to the Brindle Works third quarter call. All lines "
     "are muted until we open them for questions later in the hour. I will now turn the call over to Marta."),
    ("Marta Ellingby", "prepared", "Thank you. Revenue grew 6% to $3.5 billion, led by pumps in the U.S. "
     "market, and we now expect growth of 10-15% in valves over the coming year as the "
     "new plant starts to ship."),
    ("Odo K. Penhallow", "prepared", "Gross margin rose two points because steel got cheaper, and we ended "
     "the quarter with more cash than debt. One caution: "
     "freight rates are climbing again on every route we use."),
    ("Operator", "qa", "[Operator Instructions] Our first question comes from Vashti Korrin."),
    ("Vashti Korrin", "qa", "Hi, thanks. How much of the growth came from price, "
     "and will that hold next year?"),
    ("Marta Ellingby", "qa", "About half of it came from price, and our contracts lock most of that in."),
    ("Operator", "qa", "Our next question comes from Tobin O'Quill."),
    ("Tobin O'Quill", "qa", "On freight, could you size the cost for the fourth quarter?"),
    ("Odo K. Penhallow", "qa", "Sure. It is near $4 million."),
    ("Operator", "qa", "This concludes today's call. You may now disconnect."),
]  # fmt: skip
TITLE = "Brindle Works Inc. (NYSE:BRWK) Q3 2021 Earnings Call October 21, 2021 5:00 PM ET\n"
MENU = "Skip to content\nHome\nTop Stocks\nMarket Movers\nZZQ\n+4.25%\nAt close:\nNov 2, 2021, 4:00 PM EDT\n"
SUMMARY = (
    "Key Takeaways\nRevenue: up 6% on the year.\nThe shares jumped 9% after the company beat estimates.\n"
)
FOOTER = (
    "Related Articles\nWhy Brindle soared 9% today\nAbout Us\nMarket news for every investor.\n© 2021 Site\n"
)
RULE = "-" * 60


def listed(role, entry):
    people = [(name, job, firm) for name, (kind, job, firm) in PEOPLE.items() if kind == role]
    return "".join(entry.format(name=name, job=job, firm=firm) for name, job, firm in people)


def body(label, operator="Operator\n", heading="", end="\n", case=str):
    text = ""
    for index, (name, _, speech) in enumerate(CALL):
        role, job, firm = PEOPLE[name]
        mark = "Q" if role == "analyst" else "A"
        details = {"name": case(name), "job": job, "firm": firm, "mark": mark, "n": index + 1}
        text += heading if index == 3 else ""
        text += (operator if role == "operator" else label).format(**details) + speech + end
    return text


def wrapped(text, width=72):
    return "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in text.split("\n"))


LISTS = "Executives\n{}Analysts\n{}".format(
    listed("management", "{name} - {job}\n"), listed("analyst", "{name} - {firm}\n")
)
QA = "Question-and-Answer Session\n"
LAYOUTS = {
    "bare names": body("{name}\n"),
    "lists, then bare names": TITLE + LISTS + body("{name}\n", heading=QA),
    "name and firm": TITLE + LISTS + body("{name} - {firm}\n", heading=QA),
    "marks": TITLE + LISTS + body("{mark} - {name}\n", heading=QA),
    "marks in angle brackets": TITLE + body("<{mark} - {name}>: ", "Operator\n", heading="Q&A\n"),
    "double dash": TITLE
    + "Contents:\nPrepared Remarks\nQuestions and Answers\nCall Participants\nPrepared Remarks:\n"
    + body("{name} -- {firm} -- {job}\n", heading="Questions & Answers:\n")
    + "Duration: 31 minutes\nCall participants:\n"
    + listed("analyst", "{name} -- {firm} -- {job}\n")
    + "More BRWK analysis\nThis article is a transcript of this call. Do your own research.\n",
    "ruled and numbered": TITLE
    + f"Corporate Participants\n{listed('management', ' * {name}~ {firm} - {job}~')}".replace("~", "\n")
    + f"Conference Call Participants\n{listed('analyst', ' * {name}~ {firm} - {job}~')}".replace("~", "\n")
    + "Presentation\n"
    + body(
        f"{RULE}\n{{name}},  {{firm}} - {{job}}  [{{n}}]\n{RULE}\n",
        "Operator  [{n}]\n",
        "Questions and Answers\n",
    )
    + "Disclaimer\nThe publisher is not liable for errors.\n",
    "job under the name": TITLE
    + body("{name}\n{job}, {firm} {mark}\n", "Operator: ", "QUESTION AND ANSWER SECTION\n"),
    "job and firm under the name": TITLE
    + f"Call Participants\nEXECUTIVES\n{listed('management', '{name}~{job}~')}".replace("~", "\n")
    + f"ANALYSTS\n{listed('analyst', '{name}~{firm}, Research~Division~')}".replace("~", "\n")
    + "Presentation\n"
    + body("{name}\n{job}\n{firm}\n", heading="Question and Answer\n"),
    "firm under the name": body("{name}\n{firm}\n"),
    "inline": body("{name}: ", "Operator: "),
    "inline with spaced colon": body("{name} : ", "Operator : "),
    "inline with job": MENU
    + TITLE
    + SUMMARY
    + body("{name}, {job}, {firm}: ", "Conference Operator: ")
    + FOOTER,
    "inline with brackets": body("{name} ({job}): ", "Operator: "),
    "inline in capitals": TITLE + body("{name}: ", "OPERATOR: ", case=str.upper),
    "capitals with job": TITLE + body("{name}, CHAIRMAN, BRINDLE WORKS: ", "OPERATOR: ", QA, case=str.upper),
    "caret": body("{name}^ ", "Operator^ "),
    "colon on its own line": body("{name}:\n", "Operator:\n"),
    "clock after": body("{name} (00:0{n}):\n".replace("0{n}", "{n:02}"), "Operator (00:00):\n"),
    "clock before": body("[00:{n:02}:10] {name}: ", "[00:00:10] Operator: "),
    "clock under": body("{name}\n00:{n:02}:10\n", "Operator\n00:00:10\n"),
    "clock beside": body("{name} {n}:10\n", "Operator 0:10\n"),
    "markdown bold": f"# {TITLE}\n" + body("**{name}:** ", "**Operator:** ", "## Q&A\n\n", "\n\n"),
    "markdown bold, no colon": body("**{name}** ", "**Operator** ", end="\n\n"),
    "markdown bold and italic": body("**{name}** -- *{job}*\n\n", "**Operator**\n\n", end="\n\n"),
    "markdown headings": body("### {name}\n", "### Operator\n", end="\n\n"),
    "saved page": MENU + TITLE + SUMMARY + body("{name}\n{job}, {firm}\n") + FOOTER,
    "saved page with comments": TITLE
    + body("{name}\n")
    + "Comments\nRollo Penn\nThanks, up 9% for me today.\n",
    "advertisement": body("{name}\n", end="\nAdvertisement\nOur Stock Advisor picks are up 400%.\n"),
    "wrapped": wrapped(TITLE + LISTS + body("{name}\n", heading=QA, end="\n\n")),
    "wrapped inline": wrapped(body("{name}: ", "Operator: "), 60),
    "wrapped and double spaced": wrapped(body("{name}\n")).replace("\n", "\n\n"),
    "windows": "\ufeff" + (TITLE + LISTS + body("{name}\n", heading=QA)).replace("\n", "\r\n"),
    "one line with colons": body("{name}: ", "Operator: ", end=" "),
    "one line with bare names": (TITLE + LISTS + body("{name}\n", heading=QA)).replace("\n", " "),
    "line breaks deleted": TITLE + LISTS + body("{name}", "Operator", QA.strip(), end=""),
    "one line with jobs": (TITLE + body("{name} -- {job}\n") + "Duration: 31 minutes").replace("\n", " "),
    "one line with a footer": body("{name}: ", "Operator: ", end=" ") + FOOTER.replace("\n", " "),
    "escaped line breaks": (TITLE + LISTS + body("{name}\n")).replace("\n", "\\n"),
    "markup in a text": "".join(f"<p>{line}</p>" for line in (TITLE + body("{name}\n")).split("\n")),
    "subtitles": body("{n}\n00:00:10.000 --> 00:00:20.000\n{name}: ", "{n}\n0:10.0 --> 0:20.0\nOperator: "),
    "link after the name": TITLE + body("{mark} - {name} {{BIO 1234 <GO>}}\n"),
    "semicolons": TITLE + body("{name}; {job}; {firm}\n"),
    "mark over the name": TITLE + body("{mark}\n{name}\n{job}, {firm}\n"),
    "tab": body("{name}\t", "Operator\t"),
    "dash": body("{name} - ", "Operator - "),
    "square brackets": body("[{name}] ", "[Operator] "),
    "markdown table": "| Speaker | Text |\n|---|---|\n" + body("| {name} | ", "| Operator | ", end=" |\n"),
    "cover with fields": f"Moderator: Ilse Brandt\nPrice: 41.20\n{TITLE}" + body("{name}: ", "Operator: "),
    "news under the title": f"{TITLE}The shares jumped 9%.\n{TITLE}" + body("{name}: ", "Operator: "),
    "greeting above the title": f"Welcome to our site.\nBrindle rose 9%.\n{TITLE}" + body("{name}\n"),
    "summary that quotes": f"{TITLE}Marta Ellingby, CEO: Sales rose 6%.\nFull transcript\n"
    + body("{name}: ", "Operator: "),
    "odd entries in the list": TITLE
    + LISTS.replace("Chief Financial Officer", "Chief Financial Officer of Brindle.")
    + body("{name}\n"),
    "links and quotes": body(
        "{name}\n", end="\nBRWK $45.10 +3.80 (+9.20%)\nRelated: Why Brindle soared\n7\n"
    ),
    "opinion after the call": body("{name}\n") + "We think our pick has further to run.\n",
    "each turn twice": "".join(f"{name}\n{speech}\n" * 2 for name, _, speech in CALL),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_call(layout):
    document = read_text(LAYOUTS[layout])
    spoken = [" ".join(document.text[turn.start : turn.end].split()) for turn in document.turns]
    assert spoken == [speech for _, _, speech in CALL]
    assert [turn.speaker.removeprefix("Conference ") for turn in document.turns] == [
        name for name, _, _ in CALL
    ]
    assert [turn.section for turn in document.turns] == [section for _, section, _ in CALL]
    assert [turn.role for turn in document.turns] == [PEOPLE[name][0] for name, _, _ in CALL]
    assert len(document.sentences) == len(read_text(LAYOUTS["bare names"]).sentences)


PROSE = {
    "filing": "BRINDLE WORKS INC.\nAnnual Report\nItem 1. Business\nWe make pumps.\nPump Segment\nNet Sales\n"
    "Sales rose 4%.\nOperating Income\nIt fell.\nValve Segment\nNet Sales\nNo. 2 valves sold well.\n"
    "Operating Income\nIt rose.\nDisclaimer\nThis document contains estimates.\nMarta Ellingby\n"
    "Chief Executive Officer\nCopyright 2021 Brindle Works\n12",
    "letter": "Brindle Works\nLetter to Shareholders\nDear Shareholders,\n"
    "Thank you for your support this year.\n"
    "Looking Ahead\nWe plan two plants.\nMarta Ellingby, Chief Executive Officer\nBrindle Works",
    "questions as headings": "Brindle Works\nOur Plan\nWe will build.\nWhy Pumps\nWhy do we like pumps?\n"
    "They last.\nOur People\nI am proud of them.",
    "release": "Brindle Works Reports Results\nRevenue: $3.5 billion, up 6%.\nNet Income: $1 million.\n"
    "Conference Call\nThe company will hold a call today.\nContact\nMarta Ellingby: 555 0100",
    "notes": "Note: all figures are unaudited.\nPumps: sales rose.\nValves: sales fell.\nNote: see page 4.",
    "letter that announces a call": "Letter to Shareholders\nSales rose.\nConference Call\n"
    "We will host it today.\nThank you for your support.\nAppendix\nCash was $4 million.",
    "certifications": "Marta Ellingby, Chief Executive Officer\nI have reviewed this report.\n"
    "Odo Penhallow, Chief Financial Officer\nI have reviewed it too.\nExhibit Index",
    "glossary": "Wells are listed below.\nOperator\nThe party that runs a well.\nReserves\nOil left.",
    "review": "Good pump\nPros: Great, quiet motor.\nCons: No, it is not cheap.\nWould Buy Again",
    "mail": "From: Marta Ellingby\nSubject: Thanks for a great year\nWe did well.\nMarta",
    "single word": "Pumps",
}


@pytest.mark.parametrize("kind", PROSE)
def test_prose_comes_through_whole(kind):
    document = read_text(PROSE[kind])
    assert document.text == PROSE[kind]
    assert [(turn.speaker, turn.role, turn.section) for turn in document.turns] == [
        (None, "unknown", "prepared")
    ]
    assert document.date is None


def test_a_call_without_names_loses_only_its_header_and_footer():
    speech = "\n".join(speech for _, _, speech in CALL)
    document = read_text(MENU + TITLE + speech + "\n" + FOOTER)
    assert (document.text, document.ticker) == (speech, "BRWK")


def test_speech_with_no_name_over_it_is_kept_and_is_not_the_last_analysts():
    document = read_text(TITLE + LISTS + "Our speakers are now on the line.\n" + body("{name}\n"))
    first = document.sentences[0]
    assert (first.text, first.turn.speaker) == ("Our speakers are now on the line.", None)


def test_subheadings_and_colons_in_a_speech_are_not_speakers():
    more = "\nIndustrial Pumps\nOrders doubled.\nDeep Well: this brand grew.\nOdo K."
    document = read_text(body("{name}\n").replace("\nOdo K.", more, 1))
    assert [turn.speaker for turn in document.turns] == [name for name, _, _ in CALL]
    assert "Deep Well: this brand grew." in document.text


def test_an_operator_who_says_only_a_name_is_heard():
    text = body("{name}\n").replace(
        "Our next question comes from Tobin O'Quill.", "Tobin O'Quill, Halvern & Co."
    )
    sentence = next(s for s in read_text(text).sentences if s.text == "Tobin O'Quill, Halvern & Co.")
    assert sentence.turn.role == "operator"


def test_clock_times_and_price_quotes_inside_speech_go():
    text = body("{name}\n").replace("steel got", "steel [ph] (12:04) from Ferrow (FRW -1.25%) got")
    assert "because steel from Ferrow got cheaper" in read_text(text).text


def test_a_page_that_prints_the_call_twice_is_read_once():
    once = TITLE + LISTS + "".join(f"{name}\n{f'{speech} ' * 5}\n" for name, _, speech in CALL)
    assert read_text(once + "Symbol: BRWK\n" + once).text == read_text(once).text


@pytest.mark.parametrize("page_break", ["\f", "\n"])
def test_running_headers_go_even_in_mid_sentence(page_break):
    lines = wrapped(body("{name}\n")).split("\n")
    pages = ["\n".join(lines[start : start + 7]) for start in range(0, len(lines), 7)]
    head = "Brindle Works (BRWK) Q3 Earnings Call\nOctober 21, 2021"
    document = read_text(page_break.join(f"{head}\n{page}\n{n}" for n, page in enumerate(pages, 1)))
    assert document.text.split() == " ".join(speech for _, _, speech in CALL).split()
    assert (document.ticker, str(document.date)) == ("BRWK", "2021-10-21")


def test_a_footer_in_prose_goes_with_the_page_number_beside_it():
    lines = wrapped(body("{name}\n")).split("\n")
    footer = "Page 1 of 9\nBrindle Works\nno part of these pages may be copied or sold to anyone"
    text = "\n".join(f"{line}\n{footer}" if index in (2, 5, 9) else line for index, line in enumerate(lines))
    assert read_text(text).text.split() == " ".join(speech for _, _, speech in CALL).split()


@pytest.mark.parametrize("width", range(60, 101, 5))
def test_colleagues_listed_in_wrapped_speech_are_not_speakers(width):
    team = (
        "With me on the call this morning are Ilse Brandt, Vice President of Investor Relations; Rafe "
        "Dunkirk, Senior Vice President, Valves; Pia Lorne, Chief Operating Officer; and Odo Penhallow, CFO. "
    )
    document = read_text(wrapped(body("{name}\n").replace("Revenue grew", f"{team}Revenue grew"), width))
    assert team in " ".join(document.text.split())
    assert [turn.speaker for turn in document.turns] == [name for name, _, _ in CALL]


def test_news_of_the_shares_goes_where_no_operator_ends_the_call():
    text = body("{name}\n").rpartition("Operator")[0] + "Shares of Brindle rose 9% in late trading.\n"
    assert read_text(text).text.endswith("It is near $4 million.")


def test_leave_to_hang_up_at_the_start_does_not_end_the_call():
    speech = "If you object to the recording, you may disconnect. Sales rose 4%."
    assert read_text(f"Operator: Welcome. {speech}").text == f"Welcome. {speech}"


def test_numbered_voices_get_their_roles_from_what_they_do():
    text = "".join(f"Speaker {list(PEOPLE).index(name)}: {speech}\n" for name, _, speech in CALL)
    assert [turn.role for turn in read_text(text).turns] == [PEOPLE[name][0] for name, _, _ in CALL]


def test_a_name_with_a_combining_accent_is_a_speaker():
    name = "Vashti Ko\u0308rrin"
    assert read_text(body("{name}\n").replace("Vashti Korrin", name)).turns[4].speaker == name


def test_a_word_broken_at_its_hyphen_is_mended():
    assert (
        read_text("Sales of pumps rose again year-\nover-year.").text
        == "Sales of pumps rose again year-over-year."
    )


def test_roles_follow_conduct_when_the_host_takes_the_questions():
    text = (
        "Marta Ellingby: Good morning. Sales rose. Odo?\n"
        "Odo Penhallow: Thanks. Costs fell. Vashti, go ahead.\n"
        "Vashti Korrin: Hi. What drove the fall in costs?\nIlse Brandt: Steel did. Does that answer it?\n"
        "Vashti Korrin: Yes."
    )
    assert [(turn.role, turn.section) for turn in read_text(text).turns] == [
        ("management", "prepared"),
        ("management", "prepared"),
        ("analyst", "qa"),
        ("management", "qa"),
        ("analyst", "qa"),
    ]


def test_a_questioner_with_a_grand_title_is_an_analyst():
    text = body("{name} - {job}\n").replace("Korrin - Analyst", "Korrin - Founder and President")
    assert {turn.role for turn in read_text(text).turns if turn.speaker == "Vashti Korrin"} == {"analyst"}


def test_damaged_encodings_and_entities_are_repaired():
    text = "We’re pleased – R&amp;D paid off in São Paulo.".encode().decode("latin-1")
    assert read_text(text).text == "We’re pleased – R&D paid off in São Paulo."


def test_the_first_speaker_after_the_operator_needs_no_greeting():
    document = read_text(
        "Operator: Welcome to the call.\n\nJane Roe: Revenue rose nine percent this quarter."
    )
    assert [turn.speaker for turn in document.turns] == ["Operator", "Jane Roe"]
