import datetime
import re
from itertools import permutations

import numpy as np
import penman
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import connected

from finflag.amr.corpus import sample_sentences
from finflag.amr.decoding import choose_edges
from finflag.amr.files import read_graphs
from finflag.amr.notation import decode, encode
from finflag.amr.scoring import edge_f1, smatch_f1
from finflag.amr.slots import prune
from finflag.documents.corpus import load_corpus
from finflag.documents.words import split_words

ODD_WORDS = st.sampled_from(
    [*'"()/:~#\\-$%', "::", "~e.5", "x2", "imperative", "May", "Q3", "3.5", "10-15", "大阪", "\u200b"]
)


def relations(graph):
    return {
        (graph.nodes[source].label, role, graph.nodes[target].label) for source, role, target in graph.edges
    }


def test_it_writes_real_amr(preparer):
    texts = "The boy wants to go.", "We did not raise our prices in Europe.", "Revenue was $2.5 billion."
    wants, prices, revenue = map(relations, preparer.parse([split_words(text) for text in texts]))
    assert {("want-01", "ARG0", "boy"), ("want-01", "ARG1", "go-02"), ("go-02", "ARG0", "boy")} <= wants
    assert {("raise-01", "polarity", "-"), ("raise-01", "ARG0", "we"), ("name", "op1", '"Europe"')} <= prices
    assert ("monetary-quantity", "quant", "2500000000") in revenue


@given(
    st.lists(
        ODD_WORDS | st.sampled_from(["we", "grew", "and", "Brindle", "million"]), min_size=1, max_size=12
    )
)
def test_any_words_give_a_connected_aligned_graph_that_reads_back(preparer, words):
    (graph,) = preparer.parse([words])
    assert connected(graph)
    assert all(0 <= node.anchor < len(words) for node in graph.nodes)
    assert len(penman.decode(encode(graph)).instances()) == sum(not node.constant for node in graph.nodes)
    assert sorted(decode(encode(graph)).nodes) == sorted(graph.nodes)


def test_a_very_long_sentence_is_parsed_to_its_end(preparer):
    words = split_words("the plant shipped more pumps; " * 150 + "the bank failed")
    (graph,) = preparer.parse([words])
    assert connected(graph)
    assert ("fail-01", len(words) - 1, False) in graph.nodes


def test_decoding_keeps_the_best_tree_and_likely_reentrancies():
    probability = np.zeros((5, 5), np.float32)
    for edge, value in {
        (0, 1): 0.9,
        (0, 2): 0.8,
        (2, 1): 0.7,
        (3, 2): 0.2,
        (3, 0): 0.1,
        (4, 0): 0.9,
        (2, 4): 0.3,
    }.items():
        probability[edge] = value
    concepts = np.array([[True] * 4 + [False], [True] * 2 + [False] * 3])
    constants = np.array([[False] * 4 + [True], [False] * 5])
    edges = choose_edges(np.stack([probability, 0 * probability]), concepts, constants)
    assert sorted(edges[edges[:, 0] == 0, 1:].tolist()) == [[0, 1], [0, 2], [2, 1], [2, 4], [3, 2]]
    assert edges[edges[:, 0] == 1, 1:].tolist() == [[0, 1]]


def test_scores():
    wanted = decode("# ::tok a b c\n(a / alpha~0 :ARG0 (b / beta~1) :ARG1 (c / gamma~2))")
    found = decode("# ::tok a b c\n(a / alpha~0 :ARG0 (b / beta~1 :ARG1 (c / gamma~2)))")
    assert edge_f1([found], [wanted]) == 50
    assert smatch_f1([found], [wanted]) == pytest.approx(100 * 5 / 6)


def small_grammar(marked):
    nouns = ["bank", "plant", "buyer", "market", "team"]
    graphs = "\n\n".join(
        f"# ::tok The {actor} {verb}s the {other}\n"
        f"(v / {verb}-01~2 :ARG0 (a / {actor}~1) :ARG1 (b / {other}~4))"
        for actor, other in permutations(nouns, 2)
        for verb in ("help", "want", "need")
    )
    return graphs if marked else re.sub(r"~\d", "", graphs)


@pytest.mark.parametrize("taught", [False, True])
def test_training_learns_a_small_grammar_from_a_folder(finflag, preparer, tmp_path, taught):
    folder, output = tmp_path / "amr", tmp_path / "out/parser"
    folder.mkdir()
    (folder / "small.amr").write_text(small_grammar(marked=taught))
    (tmp_path / "call.txt").write_text("The bank helps the store. The store wants the team.")
    lesson = ["--text", tmp_path / "call.txt", "--teacher", preparer.encoder.name, "--teacher-epochs", "2"]
    result = finflag("train-parser", folder, "-o", output, "--epochs", "25", *(lesson if taught else []))
    assert (result.status, "Training the teacher" in result.err) == (0, taught)
    assert "Smatch 100.0" in finflag("evaluate-parser", folder, "--parser", output).out
    assert list(output.parent.iterdir()) == [output]


def test_a_teacher_reads_no_call_after_the_last_date():
    table = pl.DataFrame(
        {"date": ["2018-12-31", "2019-01-01", None], "text": ["It rose.", "It fell.", "It held."]}
    )
    found = sample_sentences(load_corpus(table).calls, 9, until=datetime.date(2018, 12, 31), seed=0)
    assert found == [["It", "rose", "."]]


def test_the_bundled_parser_reaches_its_figures(preparer, shared):
    wanted = list(read_graphs(shared / "data/amr/eval/speeches.amr.gz"))
    found = preparer.parse([graph.words for graph in wanted])
    assert edge_f1(found, wanted) >= 81
    assert smatch_f1(found, wanted) >= 80.9  # Its search is random.


def test_empty_frames_and_repeated_constants_are_dropped():
    graph = decode(
        "(c / call :polarity - :polarity - :ord (o / ordinal-entity)"
        " :ARG1-of (i / include-91 :ARG2 (a / all)))"
    )
    prune(graph)
    assert relations(graph) == {
        ("include-91", "ARG1", "call"),
        ("include-91", "ARG2", "all"),
        ("call", "polarity", "-"),
    }
    assert len(graph.nodes) == 4


def test_every_sentence_of_real_calls_gets_a_sound_graph(preparer, shared):
    calls = load_corpus(shared / "data/calls/energy.parquet").calls[:2]
    for graph in preparer.parse([split_words(each.text) for call in calls for each in call.read().sentences]):
        assert connected(graph)
        assert sorted(decode(encode(graph)).nodes) == sorted(graph.nodes)
        assert graph.aligned
