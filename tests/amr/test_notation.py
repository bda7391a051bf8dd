from collections import Counter

import numpy as np
import penman
from hypothesis import given
from hypothesis import strategies as st
from samples import random_sentence

from finflag.amr.graph import Node
from finflag.amr.notation import decode, encode, quote, symbol

WORDS = st.text(st.sampled_from('ab1~e.()"/:#\\é大'), min_size=1, max_size=6)


def triples(graph):
    return Counter((graph.nodes[source], role, graph.nodes[target]) for source, role, target in graph.edges)


@given(st.integers(0, 9999), st.lists(WORDS, min_size=7, max_size=7))
def test_penman_round_trip(seed, words):
    random = np.random.default_rng(seed)
    graph = random_sentence(random)
    graph.words = words
    graph.nodes = [node._replace(label=symbol(words[node.anchor])) for node in graph.nodes]
    graph.root = int(random.integers(len(graph.nodes)))
    graph.attach(0, "op1", Node(quote(words[0]), 0, constant=True))
    graph.attach(0, "polarity", Node("-", 1, constant=True))
    text = encode(graph)
    again = decode(text)
    assert again.words == words
    assert Counter(again.nodes) == Counter(graph.nodes)
    assert triples(again) == triples(graph)
    assert again.nodes[again.root] == graph.nodes[graph.root]
    assert len(penman.decode(text).instances()) == len(graph.nodes) - 2


def test_isi_markers_inverse_roles_and_wiki():
    graph = decode(
        '# ::tok a b c\n(c / cost~e.1,2 :wiki "X" :ARG1-of~e.0 (f / fall-01~2) :consist-of (p / part))'
    )
    assert graph.nodes == [Node("cost", 1), Node("fall-01", 2), Node("part", None)]
    assert graph.edges == [(1, "ARG1", 0), (0, "consist-of", 2)]
