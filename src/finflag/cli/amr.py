"""Commands for the AMR parser."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from finflag.cli.options import (
    Calls,
    EncoderName,
    OutputFile,
    OutputFolder,
    Overwrite,
    ParserFile,
    Reading,
    Seed,
    option,
)
from finflag.cli.output import emit, finish, protect_inputs
from finflag.errors import InputError, StorageError
from finflag.progress import log, track

AmrFiles = Annotated[list[Path], typer.Argument(help="PENMAN files, gzipped or not, or folders of them.")]
_SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_teaching = partial(option, "Teacher")


def parse(
    file: Annotated[
        Path, typer.Argument(help="A transcript or table; with --tokenized, - is standard input.")
    ],
    reading: Reading,
    tokenized: Annotated[
        bool, typer.Option("--tokenized", help="One sentence a line, split at spaces.")
    ] = False,
    output: OutputFile = None,
    parser: ParserFile = None,
    encoder: EncoderName = None,
) -> None:
    """Print each sentence's AMR graph in PENMAN, aligned to its words."""
    from finflag.amr.notation import encode
    from finflag.documents.corpus import load_corpus
    from finflag.documents.decoding import decode
    from finflag.documents.omissions import read_some, report_omissions, unreadable
    from finflag.documents.words import split_words

    omissions = []
    if tokenized:
        content = decode(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())
        texts = [line for line in content.replace("\r", "\n").split("\n") if line.strip()]
        if not texts:
            raise InputError(f"{file}: empty file")
    else:
        corpus = load_corpus(file, reading)
        omissions = unreadable(corpus)
        texts = [
            each.text for _, document in read_some(corpus.calls, omissions) for each in document.sentences
        ]
    from finflag.graphs.preparation import Preparer

    graphs = Preparer(parser=parser, encoder=encoder).parse(
        [text.split() if tokenized else split_words(text) for text in texts]
    )
    emit(
        "".join(encode(graph, text=text) + "\n\n" for graph, text in zip(graphs, texts, strict=True)), output
    )
    report_omissions(omissions)
    finish(omissions)


def export(calls: Calls, output: OutputFolder, reading: Reading, overwrite: Overwrite = False) -> None:
    """Write each document's tokenised sentences to ID.txt, for another parser. --amr takes its ID.amr."""
    from finflag.amr.exchange import file_stem, tokenised
    from finflag.documents.corpus import load_corpus
    from finflag.documents.omissions import read_some, report_omissions, unreadable

    corpus = load_corpus(calls, reading)
    paths = {call.id: output / f"{file_stem(call.id)}.txt" for call in corpus.calls}
    for path in paths.values():
        protect_inputs(path, [calls])
        _refuse_to_replace(path, overwrite)
    omissions = unreadable(corpus)
    for call, document in read_some(track(corpus.calls, "Exporting", len(paths)), omissions):
        emit(tokenised(document), paths[call.id])
    report_omissions(omissions)
    log.info("Wrote the sentences to %s", output)
    finish(omissions)


def _refuse_to_replace(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise StorageError(f"{path} exists; give --overwrite to replace it")


def train_parser(
    files: AmrFiles,
    output: Annotated[Path, typer.Option("--output", "-o", help="The parser file to write.")],
    lexicon: Annotated[Path | None, typer.Option(help="PropBank's rolesets and ISI's word list.")] = None,
    encoder: Annotated[str, typer.Option(help="The frozen encoder.")] = _SMALL_ENCODER,
    epochs: Annotated[int, typer.Option(min=1)] = 6,
    text: Annotated[Path | None, _teaching("Calls for a larger teacher to parse, to learn from too.")] = None,
    until: Annotated[str | None, _teaching("Leave out later calls.", "YYYY-MM-DD")] = None,
    sentences: Annotated[int, _teaching("How many sentences it parses.")] = 60_000,
    teacher: Annotated[str, _teaching("The BERT or RoBERTa model to fine-tune.")] = "FacebookAI/roberta-base",
    teacher_graphs: Annotated[int, _teaching("It learns from the first so many graphs.")] = 32_000,
    teacher_epochs: Annotated[int, _teaching("Its passes over them.")] = 3,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train a parser. The first file or folder counts twice, and its end chooses the epoch."""
    _refuse_to_replace(output, overwrite)
    if min(sentences, teacher_graphs, teacher_epochs) < 1:
        raise InputError("--sentences, --teacher-graphs and --teacher-epochs must be positive")
    from finflag.amr import distillation
    from finflag.amr.corpus import load_amr_corpus, sample_sentences
    from finflag.amr.training import ParserTraining
    from finflag.documents.corpus import load_corpus
    from finflag.documents.dates import as_date
    from finflag.encoder.encoder import Encoder

    lesson = None
    if text:
        sample = sample_sentences(load_corpus(text).calls, sentences, until=as_date(until), seed=seed)
        lesson = distillation.Lesson(
            teacher=teacher, graphs=teacher_graphs, epochs=teacher_epochs, sentences=sample
        )
    corpus, settings = load_amr_corpus(files, lexicon), ParserTraining(epochs=epochs, seed=seed)
    distillation.train_parser(corpus, output, encoder=Encoder(encoder), settings=settings, lesson=lesson)
    log.info("Wrote the parser to %s", output)


def evaluate_parser(files: AmrFiles, parser: ParserFile = None) -> None:
    """Score the parser against reference graphs: Smatch, and edge F1 where they are aligned."""
    from finflag.amr.files import amr_files, read_graphs
    from finflag.amr.scoring import edge_f1, smatch_f1
    from finflag.graphs.preparation import Preparer

    preparer = Preparer(parser=parser)
    for path in amr_files(files):
        wanted = list(read_graphs(path))
        if not wanted or not all(graph.words for graph in wanted):
            raise InputError(f"{path}: needs graphs, each with a '# ::tok' or '# ::snt' line")
        found = preparer.parse([graph.words for graph in wanted])
        aligned = all(graph.aligned for graph in wanted)
        edges = f", edge F1 {edge_f1(found, wanted):.1f}" if aligned else ""
        emit(f"{path.name}: {len(wanted)} graphs, Smatch {smatch_f1(found, wanted):.1f}{edges}\n")
