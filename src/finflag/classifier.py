"""The public estimator."""

import dataclasses
import datetime
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from finflag import scoring
from finflag.amr.exchange import AmrFolder
from finflag.documents.corpus import Corpus, ReadOptions, load_corpus
from finflag.documents.omissions import Omission, only_call, report_omissions, unreadable
from finflag.errors import InputError, ModelError
from finflag.explain.attribution import Explainer
from finflag.extras import require
from finflag.graphs.forecast import forecast
from finflag.graphs.preparation import Preparer
from finflag.graphs.store import Store
from finflag.graphs.stored_graphs import prepare_calls
from finflag.market.labels import LabelRule
from finflag.model import Model, model_folder, trained_model
from finflag.team import team
from finflag.training.dataset import as_date, build_dataset
from finflag.training.presets import Preset, find_preset
from finflag.training.splits import split_dataset

if TYPE_CHECKING:
    from finflag.explanation import Explanation

Day = str | datetime.date | None


class Preparation(NamedTuple):
    made: int
    reused: int
    omissions: list[Omission]


class FlagClassifier(ClassifierMixin, BaseEstimator):
    """Classifies long documents, in scikit-learn's manner.

    Wherever ``calls`` is asked for, it may be a file, a folder, a data frame, a text, or a list of
    texts and paths.

    Args:
        preset: ``"default"``, ``"paper"``, or a :class:`Preset`.
        encoder: A Hugging Face name or folder, in place of the preset's.
        parser: A parser file, in place of the bundled one.
        epochs: Run exactly this many. The best on validation is still the one kept.
        seed: The same seed gives the same model.
        store: Where prepared documents are kept. By default, the user's cache folder.
        reading: Column names and overrides for ``calls``.
        precision: Of a BERT encoder: ``"int8"``, the default on a CPU, or ``"float"``, that on a GPU.
        device: ``"auto"``, ``"cpu"``, or a GPU such as ``"cuda:1"``.
        amr: A folder of another parser's graphs, to use in place of parsing.
        amr_parser: That parser's name, which the model records and checks.
        any_parser: Score graphs from another parser than the model was trained on.
    """

    def __init__(
        self,
        *,
        preset: str | Preset = "default",
        encoder: str | Path | None = None,
        parser: str | Path | None = None,
        epochs: int | None = None,
        seed: int = 0,
        store: str | Path | None = None,
        reading: ReadOptions | None = None,
        precision: str | None = None,
        device: str = "auto",
        amr: str | Path | None = None,
        amr_parser: str | None = None,
        any_parser: bool = False,
    ) -> None:
        self.preset = preset
        self.encoder = encoder
        self.parser = parser
        self.epochs = epochs
        self.seed = seed
        self.store = store
        self.reading = reading
        self.precision = precision
        self.device = device
        self.amr = amr
        self.amr_parser = amr_parser
        self.any_parser = any_parser

    def fit(
        self,
        calls: Any,
        y: Iterable[Any] | None = None,
        *,
        prices: Any = None,
        rule: LabelRule | None = None,
        until: Day = None,
        output: str | Path | None = None,
        overwrite: bool = False,
    ) -> "FlagClassifier":
        """Learn ``y``, or else the moves in ``prices``, or else the table's label column.

        The newest fifth of the calls up to ``until`` chooses the epoch. ``omissions_`` lists the calls that
        were left out. With ``output`` the model is saved there, and can be resumed until it is.
        """
        if output:
            model_folder(output).check(overwrite=overwrite)
        preset = find_preset(self.preset)
        if self.epochs is not None:
            schedule = dataclasses.replace(preset.schedule, epochs=self.epochs, patience=None)
            preset = dataclasses.replace(preset, schedule=schedule)
        preparer = cache(self.preparer)
        dataset = build_dataset(
            self.corpus(calls),
            labels=y,
            prices=prices,
            rule=rule,
            until=as_date(until),
            before_reading=lambda calls: forecast(preparer(), calls),
        )
        split = split_dataset(dataset, test=False, seed=self.seed)
        report_omissions(split.omissions)
        with trained_model(
            split, preset=preset, preparer=preparer(), seed=self.seed, graph_source=self.graph_source()
        ) as self.model_:
            self.omissions_ = split.omissions
            if output and team().leads:
                self.save(output, overwrite=overwrite)
        return self

    def prepare(self, calls: Any, *, scheduler: str | None = None) -> Preparation:
        """Fill the store, here or on the Dask cluster at ``scheduler``. Other methods do so as they need."""
        if scheduler:
            require("distributed", "--scheduler")
        corpus, preparer = self.corpus(calls), self.preparer()
        omissions = unreadable(corpus)
        tried = forecast(preparer, corpus.calls)
        if scheduler:
            from finflag.graphs.cluster import prepare_on_cluster

            reused = list(
                prepare_on_cluster(preparer, corpus.calls, omissions, address=scheduler, device=self.device)
            )
        else:
            reused = [prepared.reused for _, prepared in prepare_calls(preparer, corpus.calls, omissions)]
        return Preparation(reused.count(False) + tried, reused.count(True) - tried, omissions)

    def corpus(self, calls: Any) -> Corpus:
        corpus = load_corpus(calls, self.reading)
        return AmrFolder(self.amr).attach(corpus) if self.amr else corpus

    def preparer(self) -> Preparer:
        encoder = self.encoder or find_preset(self.preset).encoder
        return Preparer(
            encoder=encoder,
            parser=self.parser,
            store=Store(self.store),
            precision=self.precision,
            device=self.device,
        )

    def graph_source(self) -> str | None:
        if self.amr_parser and not self.amr:
            raise InputError("--amr-parser names the parser behind --amr, which is not given")
        return self.amr_parser or AmrFolder(self.amr).source if self.amr else None

    def _to_score(self, calls: Any) -> Corpus:
        sources = self._model.record.graph_source, self.graph_source()
        if sources[0] != sources[1] and not self.any_parser:
            trained, given = (source or "its own parser" for source in sources)
            raise ModelError(
                f"the model was trained on graphs from {trained}, and these would come from {given}; "
                "make --amr and --amr-parser as they were in training, or give --any-parser"
            )
        return self.corpus(calls)

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("call fit, or FlagClassifier.load, first")
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self._model.record.classes)

    def predictions(self, calls: Any) -> scoring.Predictions:
        """A table by id. A document that cannot be read is listed, and the rest are scored."""
        return scoring.predict(self._model, self._to_score(calls))

    def predict_proba(self, calls: Any) -> np.ndarray:
        """[documents, classes], in the order of ``classes_``."""
        return _every_row(*scoring.class_probabilities(self._model, self._to_score(calls))[1:])

    def predict(self, calls: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(calls).argmax(1)]

    def transform(self, calls: Any) -> np.ndarray:
        """The document nodes' vectors, [documents, width]."""
        return _every_row(*scoring.document_vectors(self._model, self._to_score(calls))[1:])

    def explain(
        self,
        call: Any,
        *,
        id: str | None = None,
        method: str = "gradients",
        steps: int | None = None,
        seed: int = 0,
    ) -> "Explanation":
        """A signed score for each sentence of one document; ``id`` picks it from several.

        ``method`` is ``"gradients"``, ``"gnnexplainer"`` or ``"attention"``.
        """
        from finflag.explanation import explain_call  # Its pages' libraries would slow every other use.

        explainer = Explainer(method=method, steps=steps, seed=seed)
        explanation = explain_call(self._model, only_call(self._to_score(call), id), explainer)
        scoring.warn_of_short(self._model, [explanation.call.id], [len(explanation.sentences)])
        return explanation

    def evaluate(
        self,
        calls: Any,
        y: Iterable[Any] | None = None,
        *,
        prices: Any = None,
        test_from: Day = None,
        test_until: Day = None,
        include_seen: bool = False,
    ) -> scoring.Evaluation:
        """Score the calls that the model has not seen. Prices are labelled by its own rule."""
        rule = LabelRule(**self._model.record.label_rule or {}) if prices is not None else None
        dataset = build_dataset(
            self._to_score(calls), labels=y, prices=prices, rule=rule, until=as_date(test_until)
        )
        return scoring.evaluate(self._model, dataset, test_from=as_date(test_from), include_seen=include_seen)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        self._model.save(path, overwrite=overwrite)

    @classmethod
    def load(cls, path: str | Path, **settings: Any) -> "FlagClassifier":
        """Open a model's or a study's folder.

        ``settings`` are the constructor's, such as ``store`` or ``amr``. ``encoder`` is needed only if the
        model's encoder has moved.
        """
        classifier = cls(**settings)
        store, precision = Store(classifier.store), classifier.precision
        model = Model.load(
            path, store=store, encoder=classifier.encoder, precision=precision, device=classifier.device
        )
        classifier.set_params(
            preset=model.preset, encoder=model.preparer.encoder.name, seed=model.record.seed
        )
        classifier.model_ = model
        return classifier


def _every_row(rows: np.ndarray, omissions: list[Omission]) -> np.ndarray:
    """An array has no ids, so a missing row would shift the rest."""
    if omissions:
        name, reason = omissions[0]
        raise InputError(f"document {name} is {reason}. `predictions` scores the others and lists such ones")
    return rows
