"""Training a parser from AMR files, with a teacher's parses of new text beside them if there is any."""

import dataclasses
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from finflag.amr.corpus import AmrCorpus
from finflag.amr.files import read_graphs
from finflag.amr.graph import SentenceGraph
from finflag.amr.network import ParserNetwork, ParserShape, word_features
from finflag.amr.notation import encode
from finflag.amr.parser import Parser
from finflag.amr.slots import to_slots
from finflag.amr.teacher import TeacherNetwork
from finflag.amr.training import ParserTraining, fit_parser, parse_all
from finflag.archive import fingerprint
from finflag.encoder.batching import map_sentences, thread_a_core
from finflag.encoder.encoder import Encoder
from finflag.files import write_atomically
from finflag.progress import log

USES_OF_A_LABEL = 3
TEACHER_BATCH = 1000  # Words. The teacher has few epochs, so it needs more steps in each.


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """The model to fine-tune as teacher, how many of the first graphs it learns from, and what it parses."""

    teacher: str
    graphs: int
    epochs: int
    sentences: list[list[str]]


def frozen_features(encoder: Encoder, sentences: Sequence[list[str]]) -> list[Tensor]:
    def work(batch: list[list[str]]) -> list[Tensor]:
        return [word_features(encoding).half() for encoding in encoder.encode(batch)]

    encoder.loaded()
    with thread_a_core() as pool:
        return map_sentences(pool, work, sentences)()


def inventory(corpus: AmrCorpus) -> tuple[list[str], list[str]]:
    """The labels and the roles, the commonest first."""
    slots = [to_slots(graph, corpus.lexicon) for graph in corpus.train]
    labels = Counter(node.label for graph in slots for node in graph.nodes)
    roles = Counter(edge.role for graph in slots for edge in graph.edges)
    common = [label for label, count in labels.most_common() if count >= USES_OF_A_LABEL]
    return list(dict.fromkeys(["", "<concept>", "=<number>", "=<string>", *common])), list(
        roles + Counter(["mod"])
    )


def train_parser(
    corpus: AmrCorpus,
    output: Path,
    *,
    encoder: Encoder,
    settings: ParserTraining,
    lesson: Lesson | None = None,
) -> None:
    """Train and save to ``output``. A killed run resumes from a hidden folder beside it."""
    labels, roles = inventory(corpus)
    parser_on = partial(
        Parser, lexicon=corpus.lexicon, alignment_counts=corpus.alignment_counts, labels=labels, roles=roles
    )
    work, data = (
        output.with_name(f".{output.name}.work"),
        fingerprint(labels, [str(graph) for graph in corpus.train]),
    )
    taught: list[SentenceGraph] = []
    if lesson:
        schooling = dataclasses.replace(settings, epochs=lesson.epochs, words_a_batch=TEACHER_BATCH)
        run = fingerprint(data, lesson.teacher, lesson.graphs, schooling)
        parses = work / f"{fingerprint(run, lesson.sentences)}.amr"
        if not parses.exists():
            log.info("Training the teacher on %s", lesson.teacher)
            torch.manual_seed(settings.seed)
            network = TeacherNetwork(lesson.teacher, labels=len(labels), roles=len(roles))
            teacher, path = parser_on(network=network, encoder=lesson.teacher), work / f"{run}.checkpoint"
            fit_parser(
                teacher,
                network.features,
                corpus.train[: lesson.graphs],
                corpus.validation,
                settings=schooling,
                checkpoint_path=path,
            )
            graphs = parse_all(teacher, network.features, lesson.sentences)
            write_atomically(parses, "\n\n".join(map(encode, graphs)).encode())
        taught = list(read_graphs(parses))
    torch.manual_seed(settings.seed)
    shape = ParserShape(inputs=encoder.backend.width, labels=len(labels), roles=len(roles))
    parser = parser_on(network=ParserNetwork(shape), encoder=encoder.name)
    path = (
        work / f"{fingerprint(data, settings, shape, encoder.identity, lesson and vars(lesson))}.checkpoint"
    )
    features = partial(frozen_features, encoder)
    fit_parser(
        parser, features, corpus.train + taught, corpus.validation, settings=settings, checkpoint_path=path
    )
    parser.save(output)
    shutil.rmtree(work)
