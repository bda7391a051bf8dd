import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from samples import analyse, random_sentence

from finflag.amr.notation import decode
from finflag.encoder.encoder import Encoding
from finflag.graphs.analysis import Analysis, SentenceAnalysis
from finflag.graphs.document_graph import build_graph


def edges_of(graph):
    targets = np.repeat(np.arange(graph.nodes), np.diff(graph.starts))
    return sorted(zip(graph.sources.tolist(), targets.tolist(), strict=True))


def test_the_graph_is_the_papers():
    first = decode("# ::tok we grew\n(g / grow-01~1 :ARG0 (w / we~0) :ARG1 w :polarity -~1)")
    second = decode("# ::tok oh thanks\n(t / thank-01~1)")
    vectors = np.array([[1, 0], [0, 2]], np.float32)
    sentences = [
        SentenceAnalysis.of(each, Encoding(vectors, vectors, vectors[0])) for each in (first, second)
    ]
    graph = build_graph([Analysis.join(sentences, np.zeros((4, 2), int))], [np.zeros(2)])
    document, one, two, grow, we, minus, thank = range(7)
    joined = [
        (document, one),
        (document, two),
        (one, two),
        (one, grow),
        (one, we),
        (one, minus),
        (two, thank),
    ]
    joined += [(grow, we), (grow, minus)]
    assert edges_of(graph) == sorted(
        joined + [pair[::-1] for pair in joined] + [(node, node) for node in range(7)]
    )
    assert graph.edges == 18
    np.testing.assert_allclose(
        graph.vectors[graph.vector_rows], [[0, 0]] * 3 + [[0, 2], [1, 0], [0, 2], [0, 2]]
    )
    assert graph.reach(3) == [1, 3, 7, 7]


@given(st.integers(0, 999))
def test_a_batch_keeps_documents_apart(seed):
    random = np.random.default_rng(seed)
    analyses = [analyse([random_sentence(random) for _ in range(count)], random, 4) for count in (3, 1, 2)]
    voices = [np.zeros(len(each.roots)) for each in analyses]
    batch = build_graph(analyses, voices)
    concepts = [len(each.node_words) for each in analyses]
    owner = np.concatenate([np.repeat([0, 1, 2], counts) for counts in (1, (3, 1, 2), concepts)])
    for number, analysis in enumerate(analyses):
        alone, nodes = build_graph([analysis], [voices[number]]), np.flatnonzero(owner == number)
        assert [(nodes[a], nodes[b]) for a, b in edges_of(alone)] == [
            e for e in edges_of(batch) if e[1] in nodes
        ]
        np.testing.assert_array_equal(
            alone.vectors[alone.vector_rows], batch.vectors[batch.vector_rows[nodes]]
        )
