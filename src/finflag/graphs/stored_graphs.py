"""Prepared documents, read from the store a batch at a time so that memory does not grow with the corpus."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from finflag.documents.call import Call
from finflag.documents.document import Document
from finflag.documents.omissions import Omission, read_each
from finflag.errors import InputError
from finflag.graphs.analysis import Analysis
from finflag.graphs.document_graph import DocumentGraph, build_graph
from finflag.graphs.preparation import Prepared, Preparer
from finflag.progress import track
from finflag.team import team


def prepare_calls(
    preparer: Preparer, calls: Sequence[Call], omissions: list[Omission]
) -> Iterator[tuple[Call, Prepared]]:
    """Prepare the calls that can be read, in order. The others are added to ``omissions``."""
    waiting: deque[Call] = deque()

    def documents() -> Iterator[Document]:
        for call, document in read_each(track(calls, "Preparing", len(calls)), omissions):
            waiting.append(call)
            yield document

    for prepared in preparer.prepare(documents()):
        yield waiting.popleft(), prepared


class Entry(NamedTuple):
    call: Call
    key: str
    voices: np.ndarray


class StoredGraphs:
    """The graphs of calls that have been read once already, by id. A team shares their preparation."""

    def __init__(self, preparer: Preparer, calls: Sequence[Call]) -> None:
        self.preparer = preparer
        omissions: list[Omission] = []
        own = [(each.key, each.voices) for _, each in prepare_calls(preparer, team().share(calls), omissions)]
        if omissions:
            raise InputError(f"{omissions[0].id} changed during the run: {omissions[0].reason}")
        self.entries = {
            call.id: Entry(call, *each) for call, each in zip(calls, team().gather(own), strict=True)
        }

    def analysis(self, name: str) -> Analysis:
        entry = self.entries[name]
        if analysis := self.preparer.store.read(entry.key):
            return analysis
        (again,) = self.preparer.prepare([entry.call.read()])  # Damaged or cleared since this run began.
        return again.analysis

    def load(self, names: Sequence[str], *, amr_edges: bool = True) -> DocumentGraph:
        voices = [self.entries[name].voices for name in names]
        analyses, device = list(map(self.analysis, names)), self.preparer.device
        return build_graph(analyses, voices, amr_edges=amr_edges, device=device).to(device)
