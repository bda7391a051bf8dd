"""The public estimator."""

import dataclasses
import datetime
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from finflag import scoring
from finflag.amr.exchange import AmrFolder
from finflag.documents.call import Call
from finflag.documents.call_columns import overrides
from finflag.documents.corpus import Corpus, ReadOptions, load_corpus
from finflag.documents.dates import as_date
from finflag.documents.omissions import Omission, nothing_readable, only_call, report_omissions, unreadable
from finflag.errors import InputError, ModelError
from finflag.evaluation import Evaluation, evaluate
from finflag.explain.attribution import Explainer
from finflag.extras import require
from finflag.graphs.forecast import forecast
from finflag.graphs.preparation import Preparer
from finflag.graphs.store import Store
from finflag.graphs.stored_graphs import prepare_calls
from finflag.market.labels import LabelRule
from finflag.model import BUNDLED, Model, model_folder
from finflag.model_training import fine_tuning, trained_model
from finflag.team import team
from finflag.training.dataset import build_dataset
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
    texts and paths. So may ``history``: each call is set against its company's earlier calls in it.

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
        inputs: Columns of numbers to learn from beside the text, such as the earnings surprise.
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
        inputs: str | Sequence[str] = (),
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
        self.inputs = inputs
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
        start: str | Path | None = None,
        output: str | Path | None = None,
        overwrite: bool = False,
    ) -> "FlagClassifier":
        """Learn ``y``, or else the moves in ``prices``, or else the table's label column.

        The newest fifth of the calls up to ``until`` chooses the epoch. ``omissions_`` lists the calls that
        were left out. With ``output`` the model is saved there, and can be resumed until it is.
        ``start`` is a model to fine-tune: its folder, or ``"bundled"``.
        """
        if output:
            model_folder(output).check(overwrite=overwrite)
        preset, first = find_preset(self.preset), None
        if start is not None:
            if self.preset != "default" or self.parser:
                raise InputError(
                    "--from keeps that model's network and parser: leave out --preset and --parser"
                )
            first = self._opened(start)
            self._check_source(first)
            preset = fine_tuning(first)
        if self.epochs is not None:
            schedule = dataclasses.replace(preset.schedule, epochs=self.epochs, patience=None)
            preset = dataclasses.replace(preset, schedule=schedule)
        preparer = cache(lambda: first.preparer if first else self.preparer())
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
            split,
            preset=preset,
            preparer=preparer(),
            seed=self.seed,
            graph_source=self.graph_source(),
            inputs=self.input_columns,
            start=first,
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
        if not reused:
            raise nothing_readable(omissions)
        return Preparation(reused.count(False) + tried, reused.count(True) - tried, omissions)

    @property
    def input_columns(self) -> tuple[str, ...]:
        names = self.inputs.split(",") if isinstance(self.inputs, str) else self.inputs
        return tuple(dict.fromkeys(filter(None, map(str.strip, names))))

    def corpus(self, calls: Any, **changes: Any) -> Corpus:
        changes = {"input_columns": self.input_columns} | changes
        corpus = load_corpus(calls, dataclasses.replace(self.reading or ReadOptions(), **changes))
        return AmrFolder(self.amr).attach(corpus) if self.amr else corpus

    def _history(self, calls: Any) -> Corpus | None:
        """An overriding date is the scored call's. An overriding ticker serves for calls that name none."""
        if calls is None:
            return None
        corpus = self.corpus(calls, input_columns=(), ticker=None, date=None, time=None)
        company = Call("", overrides(self.reading or ReadOptions()).ticker)
        return dataclasses.replace(corpus, calls=tuple(call.completed_from(company) for call in corpus.calls))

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

    def _check_source(self, model: Model) -> None:
        sources = model.record.graph_source, self.graph_source()
        if sources[0] != sources[1] and not self.any_parser:
            trained, given = (source or "its own parser" for source in sources)
            raise ModelError(
                f"the model was trained on graphs from {trained}, and these would come from {given}; "
                "make --amr and --amr-parser as they were in training, or give --any-parser"
            )

    def _to_score(self, calls: Any) -> Corpus:
        self._check_source(self._model)
        return self.corpus(calls, input_columns=tuple(self._model.combination.inputs))

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("call fit, or FlagClassifier.load, first")
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self._model.record.classes)

    def predictions(self, calls: Any, *, history: Any = None) -> scoring.Predictions:
        """A table by id. A document that cannot be read is listed, and the rest are scored."""
        return scoring.predict(self._model, self._to_score(calls), self._history(history))

    def predict_proba(self, calls: Any, *, history: Any = None) -> np.ndarray:
        """[documents, classes], in the order of ``classes_``."""
        return _every_row(
            *scoring.class_probabilities(self._model, self._to_score(calls), self._history(history))[1:]
        )

    def predict(self, calls: Any, *, history: Any = None) -> np.ndarray:
        return self.classes_[self.predict_proba(calls, history=history).argmax(1)]

    def transform(self, calls: Any) -> np.ndarray:
        """The document nodes' vectors, [documents, width]."""
        return _every_row(*scoring.document_vectors(self._model, self._to_score(calls)))

    def explain(
        self,
        call: Any,
        *,
        id: str | None = None,
        history: Any = None,
        method: str = "gradients",
        steps: int | None = None,
        seed: int = 0,
    ) -> "Explanation":
        """A signed score for each sentence of one document; ``id`` picks it from several.

        ``method`` is ``"gradients"``, ``"gnnexplainer"`` or ``"attention"``.
        """
        from finflag.explanation import explain_call  # Its pages' libraries would slow every other use.

        explainer = Explainer(method=method, steps=steps, seed=seed)
        explanation = explain_call(
            self._model, only_call(self._to_score(call), id), explainer, self._history(history)
        )
        scoring.warn_of_short(self._model, [explanation.call.id], [len(explanation.sentences)])
        return explanation

    def evaluate(
        self,
        calls: Any,
        y: Iterable[Any] | None = None,
        *,
        prices: Any = None,
        history: Any = None,
        test_from: Day = None,
        test_until: Day = None,
        include_seen: bool = False,
    ) -> Evaluation:
        """Score the calls that the model has not seen. Prices are labelled by its own rule."""
        rule = LabelRule(**self._model.record.label_rule or {}) if prices is not None else None
        dataset = build_dataset(
            self._to_score(calls), labels=y, prices=prices, rule=rule, until=as_date(test_until)
        )
        return evaluate(
            self._model,
            dataset,
            history=self._history(history),
            test_from=as_date(test_from),
            include_seen=include_seen,
        )

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        self._model.save(path, overwrite=overwrite)

    def _opened(self, path: str | Path) -> Model:
        return Model.load(
            path, store=Store(self.store), encoder=self.encoder, precision=self.precision, device=self.device
        )

    @classmethod
    def load(cls, path: str | Path = BUNDLED, **settings: Any) -> "FlagClassifier":
        """Open a model's or a study's folder, or by default the model that comes with the package.

        ``settings`` are the constructor's, such as ``store`` or ``amr``. ``encoder`` is needed only if the
        model's encoder has moved.
        """
        classifier = cls(**settings)
        model = classifier._opened(path)
        classifier.set_params(
            preset=model.preset,
            encoder=model.preparer.encoder.name,
            parser=model.preparer.parser_file,
            seed=model.record.seed,
            inputs=model.combination.inputs,
        )
        classifier.model_ = model
        return classifier


def _every_row(rows: np.ndarray, omissions: list[Omission]) -> np.ndarray:
    """An array has no ids, so a missing row would shift the rest."""
    if omissions:
        name, reason = omissions[0]
        raise InputError(f"document {name} is {reason}. `predictions` scores the others and lists such ones")
    return rows
