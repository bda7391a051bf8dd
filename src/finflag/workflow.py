"""Preparing, training and scoring from a user's settings: what the commands and the estimator share."""

import dataclasses
import datetime
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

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


class Workflow:
    """:class:`FlagClassifier`, which describes the arguments, without scikit-learn's slow import."""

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
    ) -> Self:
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
        return self.model_

    def predictions(self, calls: Any, *, history: Any = None) -> scoring.Predictions:
        """A table by id. A document that cannot be read is listed, and the rest are scored."""
        return scoring.predict(self._model, self._to_score(calls), self._history(history))

    def explain(
        self,
        call: Any,
        *,
        id: str | None = None,
        history: Any = None,
        method: str = "gradients",
        steps: int | None = None,
        seed: int = 0,
    ) -> "Explanation":  # noqa: UP037  (inspect.signature would look the name up)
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
    def load(cls, path: str | Path = BUNDLED, **settings: Any) -> Self:
        """Open a model's or a study's folder, or by default the model that comes with the package.

        ``settings`` are the constructor's, such as ``store`` or ``amr``. ``encoder`` is needed only if the
        model's encoder has moved.
        """
        loaded = cls(**settings)
        model = loaded.model_ = loaded._opened(path)
        loaded.preset, loaded.seed, loaded.inputs = model.preset, model.record.seed, model.combination.inputs
        loaded.encoder, loaded.parser = model.preparer.encoder.name, model.preparer.parser_file
        return loaded
