"""Fitting the paths beside a trained graph network, and weighing them all on validation."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from finflag.graphs.stored_graphs import StoredGraphs
from finflag.networks.flag import Architecture
from finflag.paths.blend import Blend, Prior, Scores, covered, fit_blend
from finflag.paths.combination import (
    GRAPH,
    NUMBERS,
    WORDS,
    Combination,
    Fade,
    graph_scores,
    has_history,
    is_earlier,
)
from finflag.paths.history import Memory
from finflag.paths.numbers import NumberPath
from finflag.paths.word_fitting import fit_words
from finflag.progress import log
from finflag.training.dataset import Example
from finflag.training.metrics import log_loss
from finflag.training.splits import Split

TEXT_ALONE, NUMBERS_ALONE = "without the numbers", "the numbers alone"
# History is used only if it makes the validation labels this many nats likelier: by chance, one time in 50.
_EVIDENCE = 4.0
_SHORT = 1 / 3  # of the usual number of sentences


class Combined(NamedTuple):
    combination: Combination
    validation: np.ndarray  # [documents, classes] probabilities, from before anything learnt from them
    test: np.ndarray
    ablation: dict[str, np.ndarray]  # the same for the test documents, with some of the paths
    text_validation: np.ndarray | None  # without the numbers, if there are any


@dataclass(frozen=True, kw_only=True)
class Start:
    """A model to stay near, and the validation documents whose labels it has learnt already."""

    combination: Combination
    seen: list[bool]


def _only(scores: Scores, names: Collection[str]) -> Scores:
    return {name: each for name, each in scores.items() if name in names}


@dataclass(frozen=True)
class _Weigher:
    scores: Scores  # of the validation documents
    split: Split
    start: Combination | None

    def _fitted(self, names: Collection[str], start: Blend | None) -> Blend:
        priors = {name: Prior(0, 0.5, None) for name in names if is_earlier(name)}
        return fit_blend(_only(self.scores, names), self.split, priors=priors, start=start)

    def _is_better(self, blend: Blend, other: Blend) -> bool:
        rows = covered(_only(self.scores, blend.weights))
        targets = self.split.targets(self.split.validation)[rows]
        if not len(targets):
            return False
        losses = [log_loss(targets, each.probabilities(self.scores)[rows]) for each in (other, blend)]
        return len(targets) * (losses[0] - losses[1]) > _EVIDENCE

    def _with_history(self, names: Collection[str], alone: Blend) -> list[Blend]:
        """A start's history is kept: it changes the new weights as it changed the old."""
        if not (self.start and self.start.uses_history):
            whole = self._fitted(names, alone if self.start else None)
            return [whole] * self._is_better(whole, alone)
        before = self.start.blends[-1]
        after = next(filter(has_history, reversed(self.start.blends)))
        changes = {
            name: each - before.weights.get(name, 0)
            for name, each in after.weights.items()
            if name != NUMBERS
        }
        weights = {name: alone.weights.get(name, 0) + changes.get(name, 0) for name in names}
        return [self._fitted(names, Blend(weights, (np.add(alone.bias, after.bias) - before.bias).tolist()))]

    def blends(self, names: Collection[str]) -> list[Blend]:
        """One for each case: with and without numbers, with and without history."""
        found: list[Blend] = []
        for own in [names, set(names) - {NUMBERS}] if NUMBERS in names else [names]:
            if not own:
                return [*found, Blend({GRAPH: 0.0}, found[0].bias)]
            present = [name for name in own if not is_earlier(name)]
            alone = self._fitted(present, self.start.blends[-1] if self.start else None)
            found += [*(self._with_history(own, alone) if len(present) < len(own) else []), alone]
        return found


def _ablations(names: list[str]) -> dict[str, list[str]]:
    """The subsets of the paths that tell what each one adds. Some may be alike."""
    text = [name for name in names if name != NUMBERS]
    subsets = {
        TEXT_ALONE: text,
        NUMBERS_ALONE: [NUMBERS] * (NUMBERS in names),
        "without history": [name for name in names if not is_earlier(name)],
        "the words alone": [name for name in text if name.startswith(WORDS)],
        "the graph alone": [GRAPH],
        "without the graph": [name for name in names if not name.endswith(GRAPH)],
        "without the words": [name for name in names if WORDS not in name],
    }
    return {title: subset for title, subset in subsets.items() if subset and len(names) > 1}


def fit_paths(
    network: Callable[[Sequence[Example]], np.ndarray],
    graphs: StoredGraphs,
    split: Split,
    architecture: Architecture,
    *,
    inputs: Sequence[str] = (),
    start: Start | None = None,
) -> Combined:
    """``network`` gives its probabilities. With no other path they stand as they are, as in the paper."""
    examples, training = split.examples, len(split.train)
    calls, count = [example.call for example in examples], len(split.validation)
    earlier = Memory().weights(calls[training:], calls if architecture.history and split.by_date else [])
    needed = sorted({*earlier.indices.tolist(), *range(training, len(calls))})

    def by_row(found: np.ndarray) -> np.ndarray:
        every = np.zeros((len(calls), found.shape[1]))
        every[needed] = found
        return every

    whole_scores = by_row(graph_scores(network([examples[row] for row in needed])))
    sentences = np.array([[len(graphs.entries[call.id].voices)] for call in calls])
    fade = Fade(
        whole_scores[training:][:count].mean(0).tolist(),
        _SHORT * float(np.median(sentences[:training])) if architecture.words else 1,
    )
    final = {GRAPH: fade.applied(whole_scores, sentences)}
    words = dict(start.combination.words) if start else {}
    for name, path in words.items():
        entries = (graphs.entries[calls[row].id] for row in needed)
        final[name] = by_row(
            np.stack([path.score(graphs.analysis(each.call.id), each.voices) for each in entries])
        )
    held_out = dict(final)
    if architecture.words:
        name = f"{WORDS} {len(words) + 1}" if words else WORDS
        words[name], held_out[name], final[name] = fit_words(graphs, split)
    whole = Combination(
        blends=[Blend({GRAPH: 1.0}, [0.0] * final[GRAPH].shape[1])],
        fade=fade,
        words=words,
        inputs=list(inputs),
        numbers=NumberPath.fit(split, inputs) if inputs else None,
        centres={
            name: each[training:][:count].mean(0).tolist()
            for name, each in held_out.items()
            if architecture.history
        },
    )

    def completed(scores: Scores, rows: slice) -> Scores:
        own = {name: each[training:][rows] for name, each in scores.items()}
        return whole.completed(own, calls[training:][rows], earlier[rows], scores)

    validation, test = completed(held_out, slice(count)), completed(final, slice(count, None))
    unseen = {name: each.copy() for name, each in validation.items()}
    for each in unseen.values():
        each[np.flatnonzero(start.seen if start else [])] = np.nan
    weigher = _Weigher(unseen, split, start.combination if start else None)
    if len(validation) > 1:
        if len({example.label for example in split.validation}) == 1:
            log.warning(
                "The validation documents are all of one class, so the probabilities are not calibrated"
            )
        whole = replace(whole, blends=weigher.blends(list(validation)))
    parts = {
        title: replace(whole, blends=weigher.blends(names))
        for title, names in _ablations(list(validation)).items()
        if split.test
    }
    return Combined(
        whole,
        whole.probabilities(validation),
        whole.probabilities(test),
        {title: part.probabilities(test) for title, part in parts.items()},
        parts[TEXT_ALONE].probabilities(validation) if inputs and parts else None,
    )
