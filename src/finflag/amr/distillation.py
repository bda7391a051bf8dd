"""Training a parser from AMR files, with a teacher's parses of new text beside them if there is any."""

import dataclasses
import random
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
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
REMINDERS = 5000  # Graphs of the other kinds in the last pass, so that they are not forgotten.
TEACHER_BATCH = 1000  # Words. The teacher has few epochs, so it needs more steps in each.

Maker = tuple[Callable[..., Parser], dict[str, int]]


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


def _parser_maker(corpus: AmrCorpus) -> Maker:
    """A function of a network and its encoder's name, and how many labels and roles that network needs."""
    slots = [to_slots(graph, corpus.lexicon) for graph in corpus.train]
    uses = Counter(node.label for graph in slots for node in graph.nodes)
    common = [label for label, count in uses.most_common() if count >= USES_OF_A_LABEL]
    labels = list(dict.fromkeys(["", "<concept>", "=<number>", "=<string>", *common]))
    roles = list(dict.fromkeys([*(edge.role for graph in slots for edge in graph.edges), "mod"]))
    make = partial(
        Parser, lexicon=corpus.lexicon, alignment_counts=corpus.alignment_counts, labels=labels, roles=roles
    )
    return make, {"labels": len(labels), "roles": len(roles)}


def _teach(
    corpus: AmrCorpus, maker: Maker, lesson: Lesson, settings: ParserTraining, work: Path
) -> list[SentenceGraph]:
    """The teacher's parses of the lesson's sentences."""
    settings = dataclasses.replace(settings, epochs=lesson.epochs, words_a_batch=TEACHER_BATCH)
    run = fingerprint(lesson.teacher, lesson.graphs, settings)
    parses = work / f"{fingerprint(run, lesson.sentences)}.amr"
    if not parses.exists():
        log.info("Training the teacher on %s", lesson.teacher)
        make, counts = maker
        torch.manual_seed(settings.seed)
        network = TeacherNetwork(lesson.teacher, **counts)
        teacher, graphs = make(network=network, encoder=lesson.teacher), corpus.train[: lesson.graphs]
        fit = partial(fit_parser, teacher, network.features, validation=corpus.validation)
        fit(graphs, settings=settings, checkpoint_path=work / f"{run}.checkpoint")
        found = parse_all(teacher, network.features, lesson.sentences)
        write_atomically(parses, "\n\n".join(map(encode, found)).encode())
    return list(read_graphs(parses))


def train_parser(
    corpus: AmrCorpus,
    output: Path,
    *,
    encoder: Encoder,
    settings: ParserTraining,
    lesson: Lesson | None = None,
) -> None:
    """Train and save to ``output``. A killed run resumes from a hidden folder beside it."""
    hidden = output.with_name(f".{output.name}.work")
    work = hidden / fingerprint(vars(corpus.lexicon), [str(graph) for graph in corpus.train])
    make, counts = maker = _parser_maker(corpus)
    taught = _teach(corpus, maker, lesson, settings, work) if lesson else []
    torch.manual_seed(settings.seed)
    shape = ParserShape(inputs=encoder.backend.width, labels=counts["labels"], roles=counts["roles"])
    parser = make(network=ParserNetwork(shape), encoder=encoder.address, encoder_identity=encoder.identity)
    run = fingerprint(settings, shape, encoder.identity, lesson and vars(lesson))
    fit = partial(fit_parser, parser, partial(frozen_features, encoder), validation=corpus.validation)
    fit(corpus.train + taught, settings=settings, checkpoint_path=work / f"{run}.checkpoint")

    log.info("Finishing on the style of the first file")
    others = corpus.others + taught
    reminders = random.Random(settings.seed).sample(others, min(len(others), REMINDERS))
    gentle = dataclasses.replace(settings, epochs=1, learning_rate=settings.learning_rate / 4)
    fit(3 * corpus.leading + reminders, settings=gentle, checkpoint_path=work / f"{run}.finish.checkpoint")
    parser.save(output)
    shutil.rmtree(hidden)
