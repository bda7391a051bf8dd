import random

from finflag.amr.aligner import Aligner, AlignmentCounts
from finflag.amr.conventions import to_amr3
from finflag.amr.files import read_graphs
from finflag.amr.graph import SentenceGraph
from finflag.amr.lexicon import learn_lexicon
from finflag.amr.notation import decode
from finflag.amr.scoring import smatch_f1


def words_of(graph):
    return [(node.label, node.anchor) for node in graph.nodes]


def test_nodes_find_derived_words_names_and_negation(preparer):
    graph = decode(
        "# ::snt Brindle did not expect growth in 12 stores.\n"
        '(e / expect-01 :polarity - :ARG0 (c / company :name (n / name :op1 "Brindle"))'
        " :ARG1 (g / grow-01 :location (s / store :quant 12)))"
    )
    assert dict(words_of(preparer.parser.aligner.align(graph))) == {
        **dict.fromkeys(["company", "name", '"Brindle"'], 0),
        **{"-": 2, "expect-01": 3, "grow-01": 4, "12": 6, "store": 7},
    }


def test_a_repeated_word_goes_to_the_node_whose_neighbours_are_near(preparer):
    graph = decode(
        "# ::snt Old pumps sold well and new pumps failed\n"
        "(a / and :op2 (f / fail-01 :ARG1 (p / pump :mod (n / new)))"
        " :op1 (s / sell-01 :ARG1 (p2 / pump :mod (o / old))))"
    )
    pumps = [anchor for label, anchor in words_of(preparer.parser.aligner.align(graph)) if label == "pump"]
    assert pumps == [6, 1]


def test_given_alignments_are_kept(preparer):
    graph = decode("# ::tok costs fell\n(f / fall-01~e.0 :ARG1 (c / cost))")
    assert words_of(preparer.parser.aligner.align(graph)) == [("fall-01", 0), ("cost", 0)]


def test_a_comparison_in_amr_2_becomes_amr_3():
    old = decode("(h / high :degree (m / more) :domain (p / price) :compared-to (c / cost))")
    new = decode("(d / have-degree-91 :ARG1 (p / price) :ARG2 (h / high) :ARG3 (m / more) :ARG4 (c / cost))")
    assert smatch_f1([old], [new]) < 60
    assert smatch_f1([to_amr3(old)], [new]) == smatch_f1([to_amr3(new)], [new]) == 100


def test_it_recovers_real_alignments(shared):
    graphs = [graph for graph in read_graphs(shared / "data/amr/train/speeches.amr.gz") if graph.aligned]
    random.Random(0).shuffle(graphs)
    known, hidden = graphs[300:], graphs[:300]
    aligner = Aligner(AlignmentCounts.of(known), learn_lexicon(known, None))
    same = []
    for graph in hidden:
        bare = SentenceGraph(graph.words, [node._replace(anchor=None) for node in graph.nodes], graph.edges)
        same += [
            ours == theirs for ours, theirs in zip(aligner.align(bare).anchors, graph.anchors, strict=True)
        ]
    assert sum(same) > 0.88 * len(same)
