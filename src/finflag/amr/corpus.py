"""Files of AMR graphs, made ready to learn from: in one convention, and aligned."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from finflag.amr.aligner import Aligner, AlignmentCounts
from finflag.amr.conventions import to_amr3
from finflag.amr.files import amr_files, read_graphs
from finflag.amr.graph import SentenceGraph
from finflag.amr.lexicon import Lexicon, learn_lexicon
from finflag.amr.parser import LONGEST_PART, Parser
from finflag.errors import InputError
from finflag.progress import log, track

HELD_OUT_SHARE, MOST_HELD_OUT = 0.08, 1000
GRAPHS_TO_COUNT_ALIGNMENTS = 2000


@dataclass(frozen=True, kw_only=True)
class AmrCorpus:
    train: list[SentenceGraph]
    validation: list[SentenceGraph]
    lexicon: Lexicon
    alignment_counts: AlignmentCounts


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
        train=graphs + graphs[: len(first)],
        validation=[aligner.align(graph) for graph in validation],
        lexicon=learn_lexicon(graphs, lexicon_folder),
        alignment_counts=aligner.counts,
    )
