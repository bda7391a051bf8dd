import numpy as np
import penman
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import connected

from finflag.amr import training
from finflag.amr.decoding import choose_edges
from finflag.amr.notation import decode, encode, read_graphs
from finflag.amr.scoring import edge_f1, smatch_f1, triple_f1
from finflag.documents.words import split_words

ODD_WORDS = st.sampled_from([*'"()/:~#\\-$%', "::", "~e.5", "x2", "imperative", "May", "Q3", "3.5", "10-15", "大阪", "\u200b"])


def relations(graph):
    return {(graph.nodes[source].label, role, graph.nodes[target].label) for source, role, target in graph.edges}


def test_it_writes_real_amr(preparer):
    texts = "The boy wants to go.", "We did not raise our prices in Europe.", "Revenue was $2.5 billion."
    wants, prices, revenue = map(relations, preparer.parse([split_words(text) for text in texts]))
    assert {("want-01", "ARG0", "boy"), ("want-01", "ARG1", "go-02"), ("go-02", "ARG0", "boy")} <= wants
    assert {("raise-01", "polarity", "-"), ("raise-01", "ARG0", "we"), ("name", "op1", '"Europe"')} <= prices
    assert ("monetary-quantity", "quant", "2500000000") in revenue


@given(st.lists(ODD_WORDS | st.sampled_from(["we", "grew", "and", "Brindle", "million"]), min_size=1, max_size=12))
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
    for edge, value in {(0, 1): 0.9, (0, 2): 0.8, (2, 1): 0.6, (3, 2): 0.2, (3, 0): 0.1, (4, 0): 0.9, (2, 4): 0.3}.items():
        probability[edge] = value
    edges = choose_edges(probability, np.array([False] * 4 + [True]))
    assert sorted(edges.tolist()) == [[0, 1], [0, 2], [2, 1], [2, 4], [3, 2]]


def test_scores():
    wanted = decode("# ::tok a b c\n(a / alpha~0 :ARG0 (b / beta~1) :ARG1 (c / gamma~2))")
    found = decode("# ::tok a b c\n(a / alpha~0 :ARG0 (b / beta~1 :ARG1 (c / gamma~2)))")
    assert edge_f1([found], [wanted]) == 50
    assert smatch_f1([found], [wanted]) == pytest.approx(100 * 5 / 6)


def test_training_learns_a_small_grammar(preparer, tmp_path):
    nouns = ["bank", "plant", "buyer", "market", "team"]
    graphs = [
        f"# ::tok The {actor} {verb}s the {other}\n(v / {verb}-01~2 :ARG0 (a / {actor}~1) :ARG1 (b / {other}~4))"
        for actor in nouns
        for other in nouns
        for verb in ("help", "want")
    ]
    path = tmp_path / "small.amr"
    path.write_text("\n\n".join(graphs))
    settings = training.ParserTraining(epochs=4, words_a_batch=50)
    parser = training.train_parser([path], tmp_path / "parser", encoder=preparer.encoder, lexicon_folder=None, settings=settings)
    wanted = list(read_graphs(path))
    sentences = [graph.words for graph in wanted]
    assert triple_f1(parser.parse(sentences, preparer.encoder.encode(sentences)), wanted) > 95
    assert sorted(each.name for each in tmp_path.iterdir()) == ["parser", "small.amr"]


def test_the_bundled_parser_reaches_its_figures(preparer, shared):
    wanted = list(read_graphs(shared / "data/amr/eval/speeches.amr.gz"))
    found = preparer.parse([graph.words for graph in wanted])
    assert edge_f1(found, wanted) >= 77
    assert smatch_f1(found, wanted) >= 78
