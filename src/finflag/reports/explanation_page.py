"""One document's explanation as a page."""

from itertools import groupby
from typing import Any

import numpy as np

from finflag.explain.sentences import ScoredSentence, strongest
from finflag.reports.pages import render

_LISTED = 5


def _drawing(sentence: ScoredSentence) -> dict[str, Any]:
    graph = sentence.graph
    nodes = zip(graph.nodes, sentence.node_scores, strict=True)
    return {
        "root": graph.root,
        "nodes": [[node.label, float(f"{score:.2g}")] for node, score in nodes],
        "edges": graph.edges,
        "parts": sentence.named_parts(),
    }


def explanation_page(*, sentences: list[ScoredSentence], **about: Any) -> str:
    scores = np.array([sentence.score for sentence in sentences])
    # One outlier must not leave all the others pale.
    full = max(np.percentile(np.abs(scores), 99), 1e-12)
    shades = np.minimum(np.abs(scores) / full, 1).round(2).tolist()
    turns = groupby(
        range(len(sentences)),
        lambda each: (sentences[each].section, sentences[each].speaker, sentences[each].role),
    )
    return render(
        "explanation.html",
        **about,
        sentences=sentences,
        shades=shades,
        turns=[(*who, list(numbers)) for who, numbers in turns],
        top={direction: strongest(sentences, direction, _LISTED) for direction in (1, -1)},
        drawings=list(map(_drawing, sentences)),
    )
