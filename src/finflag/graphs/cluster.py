"""Preparation spread over a Dask cluster whose workers share the store."""

import dataclasses
import uuid
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from distributed import Client, Future, KilledWorker, as_completed

from finflag.documents.call import Call
from finflag.documents.document import Document
from finflag.documents.omissions import Omission, read_each
from finflag.errors import InputError, ModelError, StorageError
from finflag.graphs.preparation import Preparer
from finflag.graphs.store import Store
from finflag.progress import log, track

_WAITING_A_THREAD = 3
_SECONDS_TO_CONNECT = 10


@cache
def _preparer(store: Path, encoder: str, parser: Path | None, precision: str, device: str) -> Preparer:
    return Preparer(store=Store(store), encoder=encoder, parser=parser, precision=precision, device=device)


def _prepare(settings: tuple, document: Document) -> str:
    (prepared,) = _preparer(*settings).prepare([document])
    return prepared.key


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address} ({error})") from error


def prepare_on_cluster(
    preparer: Preparer, calls: Sequence[Call], omissions: list[Omission], *, address: str, device: str
) -> Iterator[bool]:
    """For each readable call, whether the store had it. Dask gives a lost worker's documents to another."""
    store = preparer.store.folder.resolve()
    settings = store, preparer.encoder.address, preparer.parser_file, preparer.precision, device
    sent: dict[Future, tuple[str, str]] = {}

    def finish() -> bool:
        name, key = sent.pop(future := next(waiting))
        try:
            written = future.result()
        except KilledWorker as error:
            raise ModelError(f"{name}: each worker that tried it died; give them more memory") from error
        if written != key:
            raise ModelError("a worker has another finflag, parser or encoder than this machine")
        if preparer.store.read(key) is None:
            raise StorageError(
                f"{preparer.store.folder}: the workers do not share this folder; name one with --store"
            )
        return False

    with _connect(address) as client:
        waiting = as_completed(loop=client.loop)
        if not client.nthreads():
            log.info("Waiting for a worker to join %s", address)
        for call, document in read_each(track(calls, "Preparing", len(calls)), omissions):
            if preparer.store.read(key := preparer.key(document)):
                yield True
                continue
            if document.graph_file:
                document = dataclasses.replace(document, graph_file=document.graph_file.resolve())
            # Bound, since Dask would search a document that it was given as an argument for tasks.
            future = client.submit(partial(_prepare, settings, document), key=f"prepare-{uuid.uuid4().hex}")
            sent[future] = call.id, key
            waiting.add(future)
            while len(sent) > _WAITING_A_THREAD * max(sum(client.nthreads().values()), 1):
                yield finish()
        while sent:
            yield finish()
