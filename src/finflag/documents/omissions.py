"""Documents that a run leaves out. None vanishes: each has its reason."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from finflag.documents.call import Call
from finflag.documents.corpus import Corpus
from finflag.documents.document import Document
from finflag.errors import InputError
from finflag.progress import log

UNREADABLE = "unreadable"


class Omission(NamedTuple):
    """``reason`` reads ``kind: detail``."""

    id: str
    reason: str

    @property
    def kind(self) -> str:
        return self.reason.partition(":")[0]


def unreadable(corpus: Corpus) -> list[Omission]:
    return [Omission(failure.id, f"{UNREADABLE}: {failure.reason}") for failure in corpus.failures]


def read_each(calls: Iterable[Call], omissions: list[Omission]) -> Iterator[tuple[Call, Document]]:
    """The calls that can be read. The others are added to ``omissions``."""
    for call in calls:
        try:
            yield call, call.read()
        except InputError as error:
            omissions.append(Omission(call.id, f"{UNREADABLE}: {error}"))


def read_some(calls: Iterable[Call], omissions: list[Omission]) -> Iterator[tuple[Call, Document]]:
    """As ``read_each``, but it is an error if none can be read."""
    found = read_each(calls, omissions)
    if (first := next(found, None)) is None:
        raise nothing_readable(omissions)
    yield first
    yield from found


def report_omissions(omissions: Sequence[Omission]) -> None:
    """Log every unreadable document, and a count for each other kind of reason."""
    for omission in omissions:
        if omission.kind == UNREADABLE:
            log.warning("%s is %s", omission.id, omission.reason)
    for kind, count in Counter(omission.kind for omission in omissions).most_common():
        log.info("Left out, %s: %d (first: %s)", kind, count, next(o.id for o in omissions if o.kind == kind))


def nothing_readable(omissions: Sequence[Omission]) -> InputError:
    if len(omissions) == 1:
        return InputError(omissions[0].reason.removeprefix(f"{UNREADABLE}: "))
    report_omissions(omissions)
    return InputError(f"none of the {len(omissions)} documents can be read")


def only_call(corpus: Corpus, name: str | None) -> Call:
    """The call with this id, or without one the corpus's only call."""
    ids = [each for each in corpus.ids if name is None or each == str(name)]
    if len(ids) != 1:
        problem = f"there are {len(ids)} documents" if ids else f"no document has the id {name}"
        raise InputError(f"{problem}; name one with --id, such as {corpus.ids[0]}")
    if failed := [omission for omission in unreadable(corpus) if omission.id == ids[0]]:
        raise nothing_readable(failed)
    return next(call for call in corpus.calls if call.id == ids[0])
