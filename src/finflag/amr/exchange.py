"""Another parser, through files: each document's sentences go out, and its graphs come back."""

import dataclasses
import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from urllib.parse import quote

from finflag.amr.aligner import Aligner
from finflag.amr.files import SUFFIXES, amr_files, blocks, read_block
from finflag.amr.graph import Node, SentenceGraph
from finflag.archive import fingerprint
from finflag.documents.corpus import Corpus
from finflag.documents.document import Document
from finflag.documents.words import split_words
from finflag.errors import InputError
from finflag.progress import log

_LONGEST_NAME = 150
_ENDING = re.compile(f"(?:{'|'.join(map(re.escape, SUFFIXES))})+$", re.IGNORECASE)
_SENTENCE = re.compile(r"^# ::(?:tok|snt)[ \t](.*)", re.MULTILINE)
_ALIGNMENT = re.compile(r"^# ::(?:alignments .*~|node\t)|^[^#\n]*~(?:e\.)?\d", re.MULTILINE)

Block = tuple[int, str]


def file_stem(name: str) -> str:
    """A document's id as the name of one file, whatever the id holds.

    >>> file_stem("../ACME Q1.txt")
    '%2E.%2FACME Q1%2Etxt'
    """
    stem = re.sub(r"^\.|\.(?=[A-Za-z]+$)", "%2E", quote(name, safe=" #&,()"))
    return stem if len(stem) <= _LONGEST_NAME else stem[: _LONGEST_NAME - 32] + fingerprint(name)


def tokenised(document: Document) -> str:
    """One sentence a line, with spaces between its words."""
    return "".join(" ".join(split_words(sentence.text)) + "\n" for sentence in document.sentences)


def _letters(text: str) -> str:
    """Parsers split words and write punctuation in their own ways, so only these are compared."""
    return re.sub(r"-[lr][rsc]b-|<root>|[\W_]", "", text.casefold())


def _match(path: Path, document: Document) -> tuple[list[Block | None], list[Block]]:
    """The block for each of the document's sentences, and the blocks that name no sentence at all."""
    by_letters: dict[str, deque[Block]] = defaultdict(deque)
    nameless: list[Block] = []
    for block in blocks(path):
        sentence = _SENTENCE.search(block[1])
        (by_letters[_letters(sentence[1])] if sentence else nameless).append(block)
    queues = [by_letters.get(_letters(sentence.text)) for sentence in document.sentences]
    return [None if not each else each.popleft() if len(each) > 1 else each[0] for each in queues], nameless


def _style(texts: Sequence[Block | None]) -> str:
    return "aligned" if any(block and _ALIGNMENT.search(block[1]) for block in texts) else "unaligned"


class AmrFolder:
    """A file of graphs for each document, named for its id; or one file for all of them.

    Files do not name their parser, so ``source`` tells only parsers that align from those that do not.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise InputError(f"{path}: no such file or folder")
        # Exported sentences may lie beside their graphs, so .txt gives way to any other ending.
        files = sorted(amr_files([self.path]), key=lambda file: file.suffix != ".txt")
        self._files = {_ENDING.sub("", file.name): file for file in files}
        self._style = next(filter(None, map(self._style_of, reversed(files))), "unaligned")
        self.source = f"a parser that writes {self._style} files"

    @staticmethod
    def _style_of(path: Path) -> str | None:
        try:
            return _style(found) if (found := list(blocks(path))) else None
        except InputError:  # It is reported with its document.
            return None

    def attach(self, corpus: Corpus) -> Corpus:
        """The corpus, with documents that point to their graphs. One that has none cannot be read."""
        calls = (
            dataclasses.replace(call, fetch=partial(self._read, call.id, call.read)) for call in corpus.calls
        )
        return dataclasses.replace(corpus, calls=tuple(calls))

    def _read(self, name: str, read: Callable[[], Document]) -> Document:
        document = read()
        path = self._files.get(file_stem(name)) or self._files.get(name) if self.path.is_dir() else self.path
        if path is None:
            raise InputError(f"{self.path} holds no {file_stem(name)}.amr")
        matched, _ = _match(path, document)
        if 2 * (found := len(matched) - matched.count(None)) < len(matched):
            raise InputError(
                f"{path} has a graph for only {found} of the document's {len(matched)} sentences; "
                "parse what `finflag export` writes, and keep the '# ::tok' or '# ::snt' lines"
            )
        if _style(matched) != self._style:
            raise InputError(f"{path} is {_style(matched)}, unlike other files there: two parsers are mixed")
        return dataclasses.replace(document, graph_file=path)


def _onto(graph: SentenceGraph, words: list[str]) -> SentenceGraph:
    """The graph on the same sentence as split into ``words``."""
    if graph.words == words:
        return graph
    theirs, ours = ([0, *accumulate(len(_letters(word)) for word in each)] for each in (graph.words, words))
    same = {place: number for number, place in enumerate(zip(ours, words, strict=False))}
    moved = [
        same.get((start, word), min(bisect_right(ours, start), len(words)) - 1)
        for start, word in zip(theirs, graph.words, strict=False)
    ]
    nodes = [
        node if node.anchor is None else node._replace(anchor=moved[node.anchor]) for node in graph.nodes
    ]
    return SentenceGraph(words, nodes, graph.edges, graph.root)


def import_graphs(path: Path, document: Document, aligner: Aligner) -> list[SentenceGraph]:
    """An aligned graph for each sentence. One whose graph is broken or missing gets a single empty node."""
    matched, nameless = _match(path, document)
    for line, _ in nameless:
        log.warning("%s, line %d: the graph has no '# ::tok' or '# ::snt' line", path, line)
    if missing := matched.count(None):
        first = document.sentences[matched.index(None)].text
        log.warning("%s: no graph for %d of the sentences (first: %.60s)", path, missing, first)
    graphs = []
    for sentence, block in zip(document.sentences, matched, strict=True):
        words = split_words(sentence.text)
        graph = SentenceGraph(words, [Node("amr-empty", 0)])
        try:
            graph = aligner.align(_onto(read_block(path, *block), words)) if block else graph
        except InputError as error:
            log.warning("%s; that sentence goes without its graph", error)
        graphs.append(graph)
    return graphs
