"""StockGNN's inputs: each document's words, their vectors, and its doc2vec vector."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.models.doc2vec_inner import train_document_dm
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import StandardScaler, normalize

from finflag.baselines.material import Material
from finflag.baselines.shapes import StockGnnShape
from finflag.errors import InputError
from finflag.progress import log, track
from finflag.training.splits import Split

_WORD = re.compile(r"[^\W\d_]{2,}")
_LONGEST_TEXT = 10_000  # gensim silently drops a text's words beyond this many.


@dataclass(frozen=True)
class WordsAndVectors:
    words: dict[str, np.ndarray]  # by id: the document's words, as rows of word_vectors
    word_vectors: np.ndarray
    document_vectors: dict[str, np.ndarray]


def _content_words(material: Material) -> tuple[np.ndarray, list[np.ndarray]]:
    """Every distinct word, and each document as numbers into them."""
    numbers: dict[str, int] = {}
    documents = []
    for example in track(material.examples, "Listing words", len(material.examples)):
        words = (
            word for word in _WORD.findall(example.call.read().text.lower()) if word not in ENGLISH_STOP_WORDS
        )
        documents.append(np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32))
    return np.array(list(numbers), object), documents


@dataclass(frozen=True)
class _Texts:
    spellings: np.ndarray
    documents: list[np.ndarray]

    def __iter__(self) -> Iterator[TaggedDocument]:
        for number, words in enumerate(self.documents):
            for start in range(0, len(words), _LONGEST_TEXT):
                yield TaggedDocument(self.spellings[words[start : start + _LONGEST_TEXT]].tolist(), [number])


def _infer(model: Doc2Vec, texts: _Texts) -> np.ndarray:
    """As ``infer_vector``, which starts from Python's salted string hash and so cannot be repeated."""
    vector, parts = np.zeros((1, model.vector_size), np.float32), list(texts)
    model.random = np.random.RandomState(0)
    # gensim frees the buffers that it makes itself before it uses them.
    work, hidden = np.zeros((2, model.layer1_size), np.float32)
    frozen = {"learn_words": False, "learn_hidden": False, "doctags_lockf": np.ones(1, np.float32)}
    for rate in np.linspace(model.alpha, model.min_alpha, model.epochs):
        for part in parts:
            train_document_dm(model, part.words, [0], rate, work, hidden, doctag_vectors=vector, **frozen)
    return vector[0]


def fit_doc2vec(material: Material, split: Split, shape: StockGnnShape) -> WordsAndVectors:
    """Fitted on the training documents. Theirs are inferred like all others', so that none stands apart."""
    spellings, documents = material.once(_content_words)
    training = _Texts(spellings, [documents[row] for row in material.rows(split.train)])
    uses = np.bincount(np.concatenate(training.documents), minlength=len(spellings))
    if not uses.any():
        raise InputError("stockgnn: the training documents hold only numbers and stop words")
    log.info("Fitting doc2vec")
    model = Doc2Vec(
        training,
        vector_size=shape.vector_width,
        min_count=min(shape.fewest_uses, uses.max()),
        epochs=shape.doc2vec_epochs,
        workers=1,  # More would race, and give other vectors each time.
    )
    rows = np.array([model.wv.key_to_index.get(word, -1) for word in spellings], np.int32)
    examples = split.examples
    words, vectors = {}, []
    for example, row in track(zip(examples, material.rows(examples), strict=True), "doc2vec", len(examples)):
        known = rows[documents[row]]
        words[example.call.id] = known[known >= 0]
        vectors.append(_infer(model, _Texts(spellings, [documents[row]])))
    standard = StandardScaler().fit(vectors[: len(split.train)]).transform(vectors).astype(np.float32)
    word_vectors = normalize(model.wv.vectors - model.wv.vectors.mean(0))
    # Word vectors get about GloVe's length, and document vectors about length 1.
    return WordsAndVectors(
        words, 6 * word_vectors, dict(zip(words, standard / shape.vector_width**0.5, strict=True))
    )
