"""Search: the nearest sentences by vector, reranked by their AMR graphs."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from finflag.amr.notation import encode
from finflag.archive import fingerprint
from finflag.documents.corpus import ReadOptions, as_path, load_corpus
from finflag.documents.omissions import only_call
from finflag.documents.tables import visible_files
from finflag.documents.words import split_words
from finflag.errors import InputError
from finflag.graphs.analysis import Analysis, Quantised
from finflag.graphs.preparation import Preparer
from finflag.graphs.store import Store
from finflag.search.catalogue import Catalogue, updated
from finflag.search.matching import Meaning, agreement, unit_vectors
from finflag.search.query import Hit, Query

NEAREST = 5000
CANDIDATES = 150
_ALL_WORDS = 0.4  # What having every one of the query's words adds to a cosine, in choosing the candidates.


def _stamp(path: Path, reading: ReadOptions | None) -> str:
    """Changes when any of the files does, or the way that they are read."""
    states = {
        str(file): file.stat() for file in (visible_files(path) if path.is_dir() else [path]) if file.exists()
    }
    changes = {name: (each.st_size, each.st_mtime_ns, each.st_ctime_ns) for name, each in states.items()}
    return fingerprint(changes, reading, version("finflag"))


class SearchIndex:
    """The sentences of ``calls``, ready for queries.

    The index of a file or folder is kept in the store. Opening it again costs only what has changed.
    """

    def __init__(
        self,
        calls: Any,
        *,
        encoder: str | Path | None = None,
        store: str | Path | None = None,
        reading: ReadOptions | None = None,
        device: str = "auto",
    ) -> None:
        self._source, self._reading = calls, reading
        path = as_path(calls)
        stamp = _stamp(path.absolute(), reading) if path else None
        self._preparer = Preparer(encoder=encoder, store=Store(store), device=device)
        file = path and self._preparer.store.index(fingerprint(path.absolute(), self._preparer.recipe))
        catalogue = Catalogue.load(file) if file else None
        if catalogue is None or catalogue.stamp != stamp:
            catalogue = updated(catalogue, load_corpus(calls, reading), self._preparer, stamp)
            if file:
                catalogue.save(file)
        self._catalogue, self._owners = catalogue, catalogue.owners()
        self.omissions = catalogue.omissions

    def __len__(self) -> int:
        return len(self._owners)

    def search(self, text: str, **options: Any) -> list[Hit]:
        """The best sentences first. The options are ``top``, ``ticker``, ``since``, ``until``, ``role``,
        ``ranking`` and ``context``."""
        return self.answer(Query(text=text, **options))

    def answer(self, query: Query) -> list[Hit]:
        (asked,) = self._preparer.analyse([split_words(query.text)])
        vectors = asked.vectors.floats()
        by_graph = query.ranking == "graph"
        nearest = self._nearest(unit_vectors(vectors[-1:]), query, max(query.top, by_graph * NEAREST))
        meaning = Meaning(asked.graph, vectors[np.unique(asked.anchors, return_inverse=True)[1]])
        if by_graph:
            nearest = self._candidates(nearest, meaning, max(query.top, CANDIDATES))
        scored = []
        for owner in np.unique(self._owners[list(nearest)]).tolist():
            analysis = self._analysis(owner)
            word_rows = np.unique(analysis.node_words, return_inverse=True)[1]
            for row in (row for row in nearest if self._owners[row] == owner):
                number, text = self._catalogue.sentences.row(row)[:2]
                graph, score = analysis.sentence_graph(number, text), nearest[row]
                if by_graph:
                    own = word_rows[analysis.node_starts[number] : analysis.node_starts[number + 1]]
                    words = Quantised(analysis.word_vectors[own], analysis.word_scales[own]).floats()
                    score += agreement(meaning, Meaning(graph, words))
                scored.append((score, row, graph))
        best = sorted(scored, key=lambda each: (-each[0], each[1]))[: query.top]
        return [self._hit(row, score, encode(graph, bare=True), query.context) for score, row, graph in best]

    def _nearest(self, vector: np.ndarray, query: Query, count: int) -> dict[int, float]:
        """Cosines by row, among the sentences that pass the filters."""
        allowed = self._catalogue.calls.select(query.call_filter()).to_series().to_numpy()[self._owners]
        if query.role:
            allowed &= (self._catalogue.sentences["role"] == query.role).to_numpy()
        bits = np.packbits(allowed, bitorder="little")
        only = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))
        (cosines,), (rows,) = self._catalogue.vectors.search(vector, min(count, len(self)), params=only)
        return {row: cosine for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True) if row >= 0}

    def _candidates(self, nearest: dict[int, float], meaning: Meaning, count: int) -> dict[int, float]:
        """Reading graphs is slow, and the very nearest sentences often share only the query's topic."""
        rows, promise = np.array(list(nearest), int), np.array(list(nearest.values()))
        texts, patterns = self._catalogue.sentences["text"].gather(rows), meaning.spellings()
        for pattern in patterns:
            promise += _ALL_WORDS / len(patterns) * texts.str.contains(pattern).to_numpy()
        return {row: nearest[row] for row in rows[np.argsort(-promise, kind="stable")[:count]].tolist()}

    def _analysis(self, owner: int) -> Analysis:
        call = self._catalogue.calls.row(owner, named=True)
        if analysis := self._preparer.store.read(call["key"]):
            return analysis
        document = only_call(load_corpus(self._source, self._reading), call["id"]).read()
        if document.digest() != call["digest"]:
            raise InputError(f"{call['id']} has changed since the index was opened; open it again")
        (again,) = self._preparer.prepare([document])  # Its entry was damaged or cleared.
        return again.analysis

    def _hit(self, row: int, score: float, amr: str, context: int) -> Hit:
        sentence = self._catalogue.sentences.row(row, named=True)
        call, texts = (
            self._catalogue.calls.row(int(self._owners[row]), named=True),
            self._catalogue.sentences["text"],
        )
        first = row - sentence["sentence"]
        return Hit(
            **sentence,
            **{name: call[name] for name in ("id", "ticker", "date")},
            score=round(float(score), 4),
            before=" ".join(texts[max(first, row - context) : row]),
            after=" ".join(texts[row + 1 : min(first + call["length"], row + 1 + context)]),
            amr=amr,
        )
