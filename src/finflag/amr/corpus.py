"""What a parser learns from: AMR files, aligned and in one convention, and sentences for a teacher."""

import datetime
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from finflag.amr.aligner import Aligner, AlignmentCounts
from finflag.amr.conventions import to_amr3
from finflag.amr.files import amr_files, read_graphs
from finflag.amr.graph import SentenceGraph
from finflag.amr.lexicon import Lexicon, learn_lexicon
from finflag.amr.parser import LONGEST_PART, Parser
from finflag.documents.call import Call
from finflag.documents.omissions import Omission, read_each, report_omissions
from finflag.documents.words import split_words
from finflag.errors import InputError
from finflag.progress import log, track

HELD_OUT_SHARE, MOST_HELD_OUT = 0.08, 1000
GRAPHS_TO_COUNT_ALIGNMENTS = 2000
SENTENCES_A_DOCUMENT, LONGEST_SENTENCE = 60, 60


@dataclass(frozen=True, kw_only=True)
class AmrCorpus:
    leading: list[SentenceGraph]  # The style to imitate.
    others: list[SentenceGraph]
    validation: list[SentenceGraph]
    lexicon: Lexicon
    alignment_counts: AlignmentCounts

    @property
    def train(self) -> list[SentenceGraph]:
        return 2 * self.leading + self.others


def _read(files: Sequence[Path]) -> list[SentenceGraph]:
    graphs = []
    for path in files:
        found = list(read_graphs(path))
        usable = [to_amr3(graph) for graph in found if 0 < len(graph.words) <= LONGEST_PART]
        log.info("%s: %d of %d graphs have a sentence of a usable length", path.name, len(usable), len(found))
        graphs += usable
    return graphs


def load_amr_corpus(sources: Sequence[Path], lexicon_folder: Path | None) -> AmrCorpus:
    """The first file or folder is the style to imitate: it counts twice, and its end is held out."""
    leading = amr_files(sources[:1])
    first, others = _read(leading), _read([path for path in amr_files(sources) if path not in leading])
    if len(first) < 2:
        raise InputError(f"{sources[0]}: too few graphs with a '# ::snt' or '# ::tok' line to hold some out")
    held_out = min(max(1, round(HELD_OUT_SHARE * len(first))), MOST_HELD_OUT)
    first, validation = first[:-held_out], first[-held_out:]
    aligned = [graph for graph in first + others if graph.aligned]
    if len(aligned) >= GRAPHS_TO_COUNT_ALIGNMENTS or len(aligned) == len(first + others):
        aligner = Aligner(AlignmentCounts.of(aligned), learn_lexicon(aligned, lexicon_folder))
    else:
        aligner = Parser.load().aligner
    graphs = [aligner.align(graph) for graph in track(first + others, "Aligning", len(first + others))]
    return AmrCorpus(
        leading=graphs[: len(first)],
        others=graphs[len(first) :],
        validation=[aligner.align(graph) for graph in validation],
        lexicon=learn_lexicon(graphs, lexicon_folder),
        alignment_counts=aligner.counts,
    )


def sample_sentences(
    calls: Sequence[Call], count: int, *, until: datetime.date | None, seed: int
) -> list[list[str]]:
    """Up to ``count`` distinct sentences, from many of the calls that are dated no later than ``until``."""
    chance = random.Random(seed)
    allowed = [call for call in calls if not until or (call.date and call.date <= until)]
    if not allowed:
        raise InputError(f"no document is dated {until} or earlier")
    chance.shuffle(allowed)
    share = max(SENTENCES_A_DOCUMENT, count // len(allowed))
    omissions: list[Omission] = []
    sentences: dict[tuple[str, ...], None] = {}
    for _, document in read_each(track(allowed, "Sampling", min(len(allowed), count // share)), omissions):
        drawn = chance.sample(document.sentences, min(share, len(document.sentences)))
        words = (tuple(split_words(sentence.text)) for sentence in drawn)
        sentences |= dict.fromkeys(each for each in words if 0 < len(each) <= LONGEST_SENTENCE)
        if len(sentences) >= count:
            break
    report_omissions(omissions)
    return [list(words) for words in sentences][:count]
