"""Why a model scored one document as it did."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from finflag.documents.call import Call
from finflag.documents.corpus import Corpus
from finflag.explain.attribution import Beside, Explainer
from finflag.explain.sentences import ScoredSentence, scored_sentences, strongest
from finflag.files import write_atomically
from finflag.graphs.preparation import Prepared
from finflag.model import Model, Record
from finflag.paths.blend import Blend, Scores, as_logits
from finflag.paths.combination import GRAPH, has_history
from finflag.reports.explanation_page import explanation_page
from finflag.scoring import Scored, all_scores

TOP = 10


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """``probability`` is that of ``target``, and a sentence with a positive score raises it.

    With two classes the target is the second, which is "up" for prices. With more it is the predicted one.
    """

    call: Call
    prediction: Any
    target: Any
    probability: float
    method: str
    with_history: bool
    sentences: list[ScoredSentence] = field(repr=False)  # in the document's order
    record: Record = field(repr=False)

    @property
    def sides(self) -> tuple[str, str]:
        """What to call the target, and its opposite."""
        if self.record.label_rule:
            return "up", "down"
        classes = self.record.classes
        return str(self.target), str(classes[0]) if len(classes) == 2 else "another class"

    @property
    def leaning(self) -> str:
        """The prediction, as one of the ``sides``."""
        return self.sides[self.prediction != self.target]

    def top(self, direction: int = 1, count: int = TOP) -> list[ScoredSentence]:
        """The sentences most for the target, or with ``direction`` -1 most against it."""
        return [self.sentences[number] for number in strongest(self.sentences, direction, count)]

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints. The top sentences each way have their concepts and relations."""
        top = {number for direction in (1, -1) for number in strongest(self.sentences, direction, TOP)}
        return {
            "id": self.call.id,
            **{
                name: getattr(self, name)
                for name in ("prediction", "target", "probability", "method", "with_history")
            },
            "sentences": [
                each.summary() | (each.parts() if number in top else {})
                for number, each in enumerate(self.sentences)
            ],
        }

    def to_html(self) -> str:
        is_short = self.record.is_far_shorter(len(self.sentences))
        return explanation_page(**vars(self), sides=self.sides, leaning=self.leaning, is_short=is_short)

    def save_html(self, path: str | Path) -> None:
        write_atomically(Path(path), self.to_html().encode(errors="replace"))

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and the notebook's leave each other alone."""
        style, page = "width:100%;height:760px;border:0", html.escape(self.to_html())
        return (
            f'<iframe title="Explanation" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
        )


def _beside(model: Model, prepared: Prepared, scores: Scores, blend: Blend) -> Beside:
    """What the model adds to its network's scores, laid on the sentences and concepts that it comes from."""
    combination, analysis = model.combination, prepared.analysis
    words = np.zeros((len(analysis.word_hashes), len(blend.bias)))
    for name, path in combination.words.items():
        words += blend.weights[name] * path.shares(analysis, prepared.voices)
    words, anchors = as_logits(words), analysis.node_words
    weight, kept = blend.weights[GRAPH], float(combination.fade.kept(len(prepared.voices)))
    from_network = scores[GRAPH] - (1 - kept) * np.array(combination.fade.centre)
    return Beside(
        weight=weight * kept,
        sentences=np.add.reduceat(words, analysis.word_starts[:-1]),
        concepts=words[anchors] / np.bincount(anchors)[anchors, None],
        rest=(blend.logits(scores) - weight * as_logits(from_network))[0] - words.sum(0),
    )


def explain_call(
    model: Model, call: Call, explainer: Explainer, history: Corpus | None = None
) -> Explanation:
    document = call.read()
    (prepared,) = model.preparer.prepare([document])
    graph, classes = model.graph(prepared), model.record.classes
    own = model.text_scores(prepared, graph)
    scores = all_scores(model, [Scored(call, prepared.key, prepared.voices.tobytes(), own)], history)
    blend = model.combination.blends[model.combination.choices(scores)[0]]
    (found,) = model.combination.probabilities(scores)
    target = 1 if len(classes) == 2 else int(found.argmax())
    attribution = explainer.attribute(model.network, graph, target, _beside(model, prepared, scores, blend))
    return Explanation(
        call=call,
        prediction=classes[found.argmax()],
        target=classes[target],
        probability=float(found[target]),
        method=explainer.method,
        with_history=has_history(blend),
        sentences=scored_sentences(document, prepared.analysis, graph, attribution),
        record=model.record,
    )
