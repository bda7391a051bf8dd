"""Parsing and encoding documents into the store."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from finflag.amr.exchange import import_graphs
from finflag.amr.graph import SentenceGraph
from finflag.amr.parser import BUNDLED, Parser
from finflag.archive import fingerprint
from finflag.devices import fast_products, find_device
from finflag.documents.document import Document
from finflag.documents.words import word_spans
from finflag.encoder.batching import map_sentences, thread_a_core
from finflag.encoder.encoder import Encoder, Encoding
from finflag.graphs.analysis import Analysis, SentenceAnalysis
from finflag.graphs.document_graph import DocumentGraph, build_graph, voices_of
from finflag.graphs.store import ENTRY, Store

# Raise this when word splitting, pooling or the parser's rules give other results: it keys the store.
PREPARATION_VERSION = 1


class Prepared(NamedTuple):
    key: str
    analysis: Analysis
    document: Document
    reused: bool

    @property
    def voices(self) -> np.ndarray:
        return voices_of(self.document)

    def graph(self, *, amr_edges: bool = True) -> DocumentGraph:
        return build_graph([self.analysis], [self.voices], amr_edges=amr_edges)


class Preparer:
    """With the parser's own encoder, one pass serves both the parse and the node vectors."""

    def __init__(
        self,
        *,
        encoder: str | Path | None = None,
        parser: str | Path | None = None,
        store: Store | None = None,
        precision: str | None = None,
        device: str = "auto",
    ) -> None:
        self.store = store or Store()
        self.device = find_device(device)
        self.precision = precision or ("int8" if self.device.type == "cpu" else "float")
        self.parser_file = Path(parser).resolve() if parser else None
        self.parser = Parser.load(Path(parser or BUNDLED))
        self.parser.network.to(self.device)
        self.encoder = self._open(str(encoder or self.parser.encoder))

    def _open(self, name: str) -> Encoder:
        return Encoder(name, precision=self.precision, device=self.device)

    @cached_property
    def _parser_encoder(self) -> Encoder:
        if self.encoder.name == self.parser.encoder or self.encoder.identity == self.parser.encoder_identity:
            return self.encoder
        return self._open(self.parser.encoder)

    @cached_property
    def recipe(self) -> str:
        """Everything but the document that decides an entry."""
        encoder = self.encoder.identity, self.encoder.precision
        return fingerprint(ENTRY.version, PREPARATION_VERSION, self.parser.identity, encoder)

    def description(self) -> dict[str, str]:
        """What someone would need to prepare the same graphs."""
        return {
            "encoder": Path(self.encoder.name).name
            if Path(self.encoder.name).is_dir()
            else self.encoder.name,
            "encoder_fingerprint": self.encoder.identity,
            "precision": self.encoder.precision,
            "parser_fingerprint": self.parser.identity,
            "device": self.device.type,
        }

    def key(self, document: Document) -> str:
        """Speakers, sections and dates are no part of it, so correcting them encodes nothing again."""
        if document.graph_file:
            graphs = [hashlib.sha256(document.graph_file.read_bytes()).hexdigest()]
        else:
            graphs = [self._parser_encoder.identity, self._parser_encoder.precision]
        return fingerprint(self.recipe, graphs, [sentence.text for sentence in document.sentences])

    def parse(self, sentences: Sequence[list[str]]) -> list[SentenceGraph]:
        encoder = self._parser_encoder.loaded()
        with thread_a_core() as pool:
            return map_sentences(
                pool, lambda batch: self._parse(batch, encoder.encode(batch)), sentences, self.device
            )()

    def _parse(self, sentences: list[list[str]], encodings: list[Encoding]) -> list[SentenceGraph]:
        with fast_products(self.device, wanted=self.precision != "float"):
            return self.parser.parse(sentences, encodings)

    def analyse(self, sentences: list[list[str]]) -> list[SentenceAnalysis]:
        encodings = self._parser_encoder.encode(sentences)
        graphs = self._parse(sentences, encodings)
        if self.encoder is not self._parser_encoder:
            encodings = self.encoder.encode(sentences)
        return list(map(SentenceAnalysis.of, graphs, encodings, strict=True))

    def _start(self, pool: ThreadPoolExecutor, document: Document) -> Callable[[], Analysis]:
        texts = [sentence.text for sentence in document.sentences]
        spans = [word_spans(text) for text in texts]
        words = [[text[start:end] for start, end in each] for text, each in zip(texts, spans, strict=True)]
        all_spans = np.array([span for each in spans for span in each])
        encoder = self.encoder.loaded()
        if document.graph_file:
            encodings = map_sentences(pool, encoder.encode, words, self.device)
            graphs = import_graphs(document.graph_file, document, self.parser.aligner)
            return lambda: Analysis.join(
                list(map(SentenceAnalysis.of, graphs, encodings(), strict=True)), all_spans
            )
        self._parser_encoder.loaded()
        analyses = map_sentences(pool, self.analyse, words, self.device)
        return lambda: Analysis.join(analyses(), all_spans)

    def prepare(self, documents: Iterable[Document]) -> Iterator[Prepared]:
        """Analyse and store each document, unless the store has it intact."""
        started: deque[tuple[str, Document, Analysis | Callable[[], Analysis]]] = deque()

        def finish() -> Prepared:
            key, document, work = started.popleft()
            if isinstance(work, Analysis):
                return Prepared(key, work, document, reused=True)
            analysis = work()
            self.store.write(key, analysis)
            return Prepared(key, analysis, document, reused=False)

        with thread_a_core() as pool:
            for document in documents:
                key = self.key(document)
                started.append((key, document, self.store.read(key) or self._start(pool, document)))
                # One document ahead keeps the cores busy while this thread reads and writes.
                if len(started) > 1:
                    yield finish()
            while started:
                yield finish()
