import datetime
import random

from finflag.documents.corpus import Call, load_corpus
from finflag.documents.document import Document, Turn
from finflag.documents.duplicates import DuplicateFinder, Signature

DAY = datetime.date(2019, 1, 30)


def words(seed, count=2000):
    return [f"w{number}" for number in random.Random(seed).choices(range(3000), k=count)]


def document(words, role="analyst"):
    text = " ".join(words)
    return Document(text, (Turn(None, role, "prepared", 0, len(text)),), ())


def originals(*pairs):
    finder = DuplicateFinder()
    return [
        finder.original(call, Signature.of(document), own_label=bool(call.label)) for call, document in pairs
    ]


def test_one_company_holds_one_call_a_day():
    calls = [Call("a", "ZB.B", DAY), Call("b", "ZB-B", DAY, label="1"), Call("c", "QUUX", DAY)]
    assert originals(*((call, document(words(call.id))) for call in calls)) == [None, "a", None]


def test_labelled_filings_of_one_day_differ_by_their_text():
    texts = {"a": words(1), "b": words(1)[:1400] + words(2, 600), "c": words(1)}
    pairs = [(Call(name, "Z", DAY, label="x"), document(text, "unknown")) for name, text in texts.items()]
    assert originals(*pairs) == [None, None, "a"]


def test_a_corrected_or_shortened_copy_is_found():
    corrected = ["oh" if number % 50 == 0 else word.upper() + "," for number, word in enumerate(words(1))]
    texts = [words(1), corrected, words(1)[:1500]]
    assert originals(*((Call(str(n)), document(text)) for n, text in enumerate(texts))) == [None, "0", "0"]


def test_calls_of_other_companies_or_quarters_must_be_nearly_equal():
    later = DAY + datetime.timedelta(days=91)
    pairs = [
        (Call("a", "Z", DAY), document(words(1))),
        (Call("b", "Y", DAY), document(words(1)[:1500] + words(2, 500))),
        (Call("c", "Z", later), document(words(1)[:1500] + words(3, 500))),
        (Call("d", "X", later), document(words(1)[:1990])),
    ]
    assert originals(*pairs) == [None, None, None, "a"]


def test_shared_boilerplate_is_not_a_repeat():
    pairs = [(Call(str(seed)), document(words("legal", 100) + words(seed, 200))) for seed in range(1100)]
    assert originals(*pairs, (Call("again"), pairs[1050][1])) == [None] * 1100 + ["1050"]


def test_short_texts_must_match_exactly():
    texts = ["Sales rose.", "Sales fell.", "sales  rose"]
    assert originals(*((Call(text), document([text])) for text in texts)) == [None, None, "Sales rose."]


def test_one_real_call_in_two_formats(shared):
    calls = load_corpus(shared / "cases/transcripts").calls
    found = zip(calls, originals(*((call, call.read()) for call in calls)), strict=True)
    assert {call.id: twin for call, twin in found if twin} == {
        "Statements_With_Speaker_&_Role": "Apple Con Call Transcript"
    }
