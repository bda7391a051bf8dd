import re

import pytest

from finflag.amr.entities import find_entities
from finflag.amr.graph import SentenceGraph
from finflag.amr.notation import encode
from finflag.amr.slots import restore_roles
from finflag.documents.words import split_words


def entities(text):
    found = []
    for entity in find_entities(words := split_words(text)):
        graph = SentenceGraph(words, [entity.head])
        entity.expand(graph, 0)
        restore_roles(graph)
        found.append(
            entity.head.label if entity.head.constant else re.sub(r"\w+ / ", "", encode(graph, bare=True))
        )
    return found


def money(amount, unit="dollar"):
    return f"(monetary-quantity :quant {amount} :unit ({unit}))"


def percent(value):
    return f"(percentage-entity :value {value})"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("We earned $2.5 billion", [money(2500000000)]),
        ("$0.07 a share, or 7 cents", [money(0.07), money(7, "cent")]),
        ("€4m and twenty-five million euros", [money(4000000, "euro"), money(25000000, "euro")]),
        ("$718 to $720 million", [money(718000000), money(720000000)]),
        ("from $5 to $720 million", [money(5), money(720000000)]),
        ("$10-15 million", [money("(between :op1 10000000 :op2 15000000)")]),
        ("up 3.5% or nine percent", [percent(3.5), percent(9)]),
        ("25 bps or 9 basis points", [f"(point :mod (basis) :quant {number})" for number in (25, 9)]),
        ("debt of 2.5x", ["(product-of :op1 2.5)"]),
        ("AUD 75 billion", [money(75000000000)]),
        ("10-15%", [percent("(between :op1 10 :op2 15)")]),
        ("1,200 stores and 3 million users", ["1200", "3000000"]),
        ("in the third quarter of 2018", ["(date-entity :quarter 3 :year 2018)"]),
        ("4Q99 or 4Q1999", ["(date-entity :quarter 4 :year 1999)"] * 2),
        ("Q1 and 4Q17", ["(date-entity :quarter 1)", "(date-entity :quarter 4 :year 2017)"]),
        ("on Sept. 30, 2029", ["(date-entity :day 30 :month 9 :year 2029)"]),
        ("in May, as in FY19", ["(date-entity :month 5)", "(date-entity :year 2019)"]),
        ("$2019 and 2000 million", [money(2019), "2000000000"]),
        ("May I ask one thing? Jan, you may march on 3M", []),
    ],
)
def test_entities(text, wanted):
    assert entities(text) == wanted
