"""Prepared documents, read from the store a batch at a time so that memory does not grow with the corpus."""

from collections import deque
from collections.abc import Iterator, Sequence

from finflag.documents.call import Call
from finflag.documents.document import Document
from finflag.documents.omissions import Omission, read_each
from finflag.graphs.document_graph import DocumentGraph, build_graph
from finflag.graphs.preparation import Prepared, Preparer
from finflag.progress import track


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


class StoredGraphs:
    def __init__(self, preparer: Preparer, calls: Sequence[Call]) -> None:
        self._preparer = preparer
        self._calls = calls
        prepared = track(preparer.prepare(call.read() for call in calls), "Preparing", len(calls))
        self.entries = [(each.key, each.voices) for each in prepared]

    def load(self, positions: Sequence[int]) -> DocumentGraph:
        analyses = []
        for position in positions:
            analysis = self._preparer.store.read(self.entries[position][0])
            if analysis is None:  # Damaged or cleared since this run began.
                (again,) = self._preparer.prepare([self._calls[position].read()])
                analysis = again.analysis
            analyses.append(analysis)
        return build_graph(analyses, [self.entries[position][1] for position in positions])
