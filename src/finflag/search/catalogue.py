"""Every sentence of some calls, with its vector in a FAISS index, kept in step with the calls."""

import io
from dataclasses import dataclass
from pathlib import Path

import faiss
import numpy as np
import polars as pl

from finflag.archive import Archive, DamagedError
from finflag.documents.call import Call
from finflag.documents.corpus import Corpus
from finflag.documents.document import Document
from finflag.documents.omissions import Omission, nothing_readable, read_each, unreadable
from finflag.documents.tickers import ticker_key
from finflag.graphs.analysis import Quantised
from finflag.graphs.forecast import forecast
from finflag.graphs.preparation import Preparer
from finflag.graphs.stored_graphs import prepare_calls
from finflag.progress import track
from finflag.search.matching import unit_vectors

INDEX = Archive("search index", 1)
_CALLS = {"id": pl.String, "ticker": pl.String, "ticker_key": pl.String, "date": pl.Date, "digest": pl.String}
_SENTENCES = {
    "sentence": pl.UInt32,
    "text": pl.String,
    "speaker": pl.String,
    "role": pl.String,
    "section": pl.String,
}
_LARGEST_COMPONENT = 0.3  # of a unit vector: the range that the index's 8 bits cover


def _new_index(width: int) -> faiss.Index:
    """Exhaustive, so that it learns nothing from the calls, grows freely and misses nothing."""
    index = faiss.IndexScalarQuantizer(
        width, faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT
    )
    index.train(np.full((2, width), _LARGEST_COMPONENT, np.float32) * np.array([[-1], [1]], np.float32))
    return index


def _sentences(document: Document) -> pl.DataFrame:
    rows = [
        (number, each.text, each.turn.speaker, each.turn.role, each.turn.section)
        for number, each in enumerate(document.sentences)
    ]
    return pl.DataFrame(rows, _SENTENCES, orient="row")


@dataclass(frozen=True, kw_only=True)
class Catalogue:
    """``sentences`` and ``vectors`` hold the sentences of ``calls``, call after call."""

    calls: pl.DataFrame  # with each one's ``key`` in the store, and its ``length`` in sentences
    sentences: pl.DataFrame
    vectors: faiss.Index
    omissions: list[Omission]
    stamp: str | None  # of the files that it was made from

    def owners(self) -> np.ndarray:
        """Each sentence's row in ``calls``."""
        return np.repeat(np.arange(self.calls.height), self.calls["length"].to_numpy())

    def save(self, path: Path) -> None:
        arrays = {"vectors": faiss.serialize_index(self.vectors)}
        for name in ("calls", "sentences"):
            getattr(self, name).write_parquet(content := io.BytesIO(), compression="lz4")
            arrays[name] = np.frombuffer(content.getbuffer(), np.uint8)
        INDEX.write(path, arrays, {"omissions": self.omissions, "stamp": self.stamp})

    @classmethod
    def load(cls, path: Path) -> Catalogue | None:
        try:
            arrays, header = INDEX.read(path)
        except DamagedError:
            return None
        return cls(
            vectors=faiss.deserialize_index(arrays.pop("vectors")),
            omissions=[Omission(*each) for each in header["omissions"]],
            stamp=header["stamp"],
            **{name: pl.read_parquet(array.tobytes()) for name, array in arrays.items()},
        )


def updated(old: Catalogue | None, corpus: Corpus, preparer: Preparer, stamp: str | None) -> Catalogue:
    """Keep the calls that are unchanged, drop those that are gone, and add the rest. ``old`` is used up."""
    omissions = unreadable(corpus)
    rows: dict[Call, tuple] = {
        call: (call.id, call.ticker, ticker_key(call.ticker or ""), call.date, document.digest())
        for call, document in read_each(track(corpus.calls, "Reading", len(corpus.calls)), omissions)
    }
    if not rows:
        raise nothing_readable(omissions)
    calls, sentences, vectors, known = [], [], None, set()
    if old:
        indexed = old.calls.select(*_CALLS).rows()
        present, known = set(rows.values()), set(indexed)
        stays = np.array([row in present for row in indexed])
        kept, vectors = stays[old.owners()], old.vectors
        vectors.remove_ids(np.flatnonzero(~kept))
        calls, sentences = [old.calls.filter(stays)], [old.sentences.filter(kept)]
    new = [call for call, row in rows.items() if row not in known]
    forecast(preparer, new)
    for call, prepared in prepare_calls(preparer, new, omissions):
        pooled = Quantised(prepared.analysis.sentence_vectors, prepared.analysis.sentence_scales).floats()
        vectors = vectors or _new_index(pooled.shape[1])
        vectors.add(unit_vectors(pooled))
        row = pl.DataFrame([rows[call]], _CALLS, orient="row")
        calls.append(row.with_columns(key=pl.lit(prepared.key), length=len(pooled)))
        sentences.append(_sentences(prepared.document))
    return Catalogue(
        calls=pl.concat(calls, rechunk=True),
        sentences=pl.concat(sentences, rechunk=True),
        vectors=vectors,
        omissions=omissions,
        stamp=stamp,
    )
