"""Parsing and encoding documents into the store."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from finflag.amr.graph import SentenceGraph
from finflag.amr.parser import BUNDLED, Parser
from finflag.archive import fingerprint
from finflag.documents.document import Document
from finflag.documents.words import word_spans
from finflag.encoder.batching import map_sentences, thread_a_core
from finflag.encoder.encoder import Encoder
from finflag.graphs.analysis import Analysis, SentenceAnalysis
from finflag.graphs.document_graph import DocumentGraph, build_graph, voices_of
from finflag.graphs.store import ENTRY, Store

# Raise this when a change to word splitting or pooling gives other results: it keys the store.
PREPARATION_VERSION = 1


class Prepared(NamedTuple):
    key: str
    analysis: Analysis
    voices: np.ndarray
    reused: bool

    def graph(self) -> DocumentGraph:
        return build_graph([self.analysis], [self.voices])


class Preparer:
    """With the parser's own encoder, one pass serves both the parse and the node vectors."""

    def __init__(self, *, encoder: str | Path | None = None, parser: str | Path | None = None, store: Store | None = None) -> None:
        self.store = store or Store()
        self.parser = Parser.load(Path(parser or BUNDLED))
        self._parser_encoder = Encoder(self.parser.encoder)
        self.encoder = self._parser_encoder
        if encoder and encoder != self.parser.encoder:
            self.encoder = Encoder(str(encoder))
            if self.encoder.identity == self._parser_encoder.identity:
                self._parser_encoder = self.encoder

    @cached_property
    def _recipe(self) -> str:
        encoders = [(encoder.identity, encoder.precision) for encoder in (self._parser_encoder, self.encoder)]
        return fingerprint(ENTRY.version, PREPARATION_VERSION, self.parser.identity, encoders)

    def key(self, document: Document) -> str:
        """Speakers, sections and dates are no part of it, so correcting them encodes nothing again."""
        return fingerprint(self._recipe, [sentence.text for sentence in document.sentences])

    def _load_models(self) -> None:
        """Before the threads start, or each would load its own."""
        _ = self._parser_encoder.backend, self.encoder.backend

    def parse(self, sentences: Sequence[list[str]]) -> list[SentenceGraph]:
        self._load_models()
        with thread_a_core() as pool:
            return map_sentences(
                pool, lambda batch: self.parser.parse(batch, self._parser_encoder.encode(batch)), sentences
            )()

    def _analyse(self, sentences: list[list[str]]) -> list[SentenceAnalysis]:
        encodings = self._parser_encoder.encode(sentences)
        graphs = self.parser.parse(sentences, encodings)
        if self.encoder is not self._parser_encoder:
            encodings = self.encoder.encode(sentences)
        return [SentenceAnalysis.of(*pair) for pair in zip(graphs, encodings, strict=True)]

    def _start(self, pool: ThreadPoolExecutor, document: Document) -> Callable[[], Analysis]:
        self._load_models()
        texts = [sentence.text for sentence in document.sentences]
        spans = [word_spans(text) for text in texts]
        words = [[text[start:end] for start, end in each] for text, each in zip(texts, spans, strict=True)]
        wait = map_sentences(pool, self._analyse, words)
        return lambda: Analysis.join(wait(), np.array([span for each in spans for span in each]))

    def prepare(self, documents: Iterable[Document]) -> Iterator[Prepared]:
        """Analyse and store each document, unless the store has it intact."""
        self.store.sweep()
        started: deque[tuple[str, Document, Analysis | Callable[[], Analysis]]] = deque()

        def finish() -> Prepared:
            key, document, work = started.popleft()
            if isinstance(work, Analysis):
                return Prepared(key, work, voices_of(document), reused=True)
            analysis = work()
            self.store.write(key, analysis)
            return Prepared(key, analysis, voices_of(document), reused=False)

        with thread_a_core() as pool:
            for document in documents:
                key = self.key(document)
                started.append((key, document, self.store.read(key) or self._start(pool, document)))
                if len(started) > 1:  # One document ahead keeps the cores busy while this thread reads and writes.
                    yield finish()
            while started:
                yield finish()
