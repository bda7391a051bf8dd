"""All of a model but its graph network: the other paths, and the blends that add them up."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse, special

from finflag.documents.call import Call
from finflag.graphs.analysis import Analysis
from finflag.paths.blend import Blend, Scores, as_columns, covered
from finflag.paths.numbers import NumberPath
from finflag.paths.words import WordPath

GRAPH, WORDS, NUMBERS, EARLIER = "graph", "words", "numbers", "earlier "


def is_earlier(name: str) -> bool:
    return name.startswith(EARLIER)


def has_history(blend: Blend) -> bool:
    return any(map(is_earlier, blend.weights))


def graph_scores(probabilities: np.ndarray) -> np.ndarray:
    return as_columns(np.log(probabilities.clip(min=1e-300)))


@dataclass(frozen=True)
class Fade:
    """The graph's score is like a mean over sentences, so that of far fewer than usual is mostly noise."""

    centre: list[float]
    least_sentences: float  # Below so many, the score moves towards the centre.

    def kept(self, sentences: np.ndarray | int) -> np.ndarray:
        return np.minimum(sentences / self.least_sentences, 1)

    def applied(self, scores: np.ndarray, sentences: np.ndarray | int) -> np.ndarray:
        return scores + (1 - self.kept(sentences)) * (self.centre - scores)


@dataclass(frozen=True, kw_only=True)
class Combination:
    """``logits = bias + weighted sum of the paths' scores, and of their means over earlier calls``

    A document gets the first blend for which it has every score. The last needs only its text.
    """

    blends: list[Blend]
    fade: Fade
    words: dict[str, WordPath] = field(default_factory=dict)  # A fine-tuned model keeps its start's too.
    inputs: list[str] = field(default_factory=list)
    numbers: NumberPath | None = None
    centres: dict[str, list[float]] = field(default_factory=dict)  # Each text path's usual score.

    @property
    def uses_history(self) -> bool:
        return any(map(has_history, self.blends))

    def text_scores(self, graph: np.ndarray, analysis: Analysis, voices: np.ndarray) -> Scores:
        """Of one document, given the network's [1, classes] probabilities."""
        words = {name: path.score(analysis, voices)[None] for name, path in self.words.items()}
        return {GRAPH: self.fade.applied(graph_scores(graph), len(voices)), **words}

    def completed(
        self, own: Scores, calls: Sequence[Call], earlier: sparse.csr_matrix, past: Scores
    ) -> Scores:
        """The calls' text scores, with their numbers' and the ``earlier``-weighted means of ``past`` ones."""
        scores = dict(own)
        for name, centre in self.centres.items():
            means = earlier @ (past[name] - centre) if earlier.nnz else own[name]
            scores[EARLIER + name] = np.where(earlier.getnnz(1)[:, None] > 0, means, np.nan)
        return scores | ({NUMBERS: self.numbers.scores(calls)} if self.numbers else {})

    def choices(self, scores: Scores) -> np.ndarray:
        """Each document's blend."""
        return np.stack(
            [covered({name: scores[name] for name in each.weights}) for each in self.blends]
        ).argmax(0)

    def probabilities(self, scores: Scores) -> np.ndarray:
        logits, choices = np.stack([each.logits(scores) for each in self.blends]), self.choices(scores)
        return special.softmax(logits[choices, np.arange(len(choices))], 1)

    def reversed(self) -> Combination:
        """For two classes in the other order, and a network whose scores are swapped."""
        return replace(
            self,
            blends=[replace(each, bias=[-each.bias[0]]) for each in self.blends],
            words={name: replace(each, weights=-each.weights) for name, each in self.words.items()},
        )

    def stored(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        paths = {**self.words, **({NUMBERS: self.numbers} if self.numbers else {})}
        arrays = {
            f"{name}/{part}": array for name, path in paths.items() for part, array in vars(path).items()
        }
        blends = list(map(asdict, self.blends))
        return arrays, {
            "blends": blends,
            "fade": asdict(self.fade),
            "words": list(self.words),
            "inputs": self.inputs,
            "centres": self.centres,
        }

    @classmethod
    def restored(cls, arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> Combination:
        def parts(path: str) -> dict[str, np.ndarray]:
            return {
                name.partition("/")[2]: each for name, each in arrays.items() if name.startswith(f"{path}/")
            }

        return cls(
            blends=[Blend(**each) for each in header["blends"]],
            fade=Fade(**header["fade"]),
            words={name: WordPath(**parts(name)) for name in header["words"]},
            inputs=header["inputs"],
            numbers=NumberPath(**parts(NUMBERS)) if header["inputs"] else None,
            centres=header["centres"],
        )
