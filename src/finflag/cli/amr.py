"""Commands for the AMR parser."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from finflag.cli.options import OutputFile, Overwrite, ParserFile, Reading, Seed
from finflag.cli.output import emit, finish
from finflag.errors import InputError, StorageError

AmrFiles = Annotated[list[Path], typer.Argument(help="PENMAN files, gzipped or not.")]


def parse(
    file: Annotated[Path, typer.Argument(help="A transcript or table; with --tokenized, - is standard input.")],
    reading: Reading,
    tokenized: Annotated[bool, typer.Option("--tokenized", help="One sentence a line, split at spaces.")] = False,
    output: OutputFile = None,
    parser: ParserFile = None,
) -> None:
    """Print each sentence's AMR graph in PENMAN, aligned to its words."""
    from finflag.amr.notation import encode
    from finflag.documents.corpus import load_corpus
    from finflag.documents.decoding import decode
    from finflag.documents.omissions import read_each, report_omissions, unreadable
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
        texts = [each.text for _, document in read_each(corpus.calls, omissions) for each in document.sentences]
    from finflag.graphs.preparation import Preparer

    graphs = Preparer(parser=parser).parse([text.split() if tokenized else split_words(text) for text in texts])
    emit("".join(encode(graph, text=text) + "\n\n" for graph, text in zip(graphs, texts, strict=True)), output)
    report_omissions(omissions)
    finish(omissions)


def train_parser(
    files: AmrFiles,
    output: Annotated[Path, typer.Option("--output", "-o", help="The parser file to write.")],
    lexicon: Annotated[Path | None, typer.Option(help="PropBank's rolesets and ISI's word list.")] = None,
    encoder: Annotated[str, typer.Option(help="The frozen encoder.")] = "sentence-transformers/all-MiniLM-L6-v2",
    epochs: Annotated[int, typer.Option(min=1)] = 12,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train a parser on aligned graphs. The first file counts twice, and its end chooses the epoch."""
    if output.exists() and not overwrite:
        raise StorageError(f"{output} exists; give --overwrite to replace it")
    from finflag.amr import training
    from finflag.encoder.encoder import Encoder

    settings = training.ParserTraining(epochs=epochs, seed=seed)
    training.train_parser(files, output, encoder=Encoder(encoder), lexicon_folder=lexicon, settings=settings)


def evaluate_parser(files: AmrFiles, parser: ParserFile = None) -> None:
    """Score the parser against reference graphs: Smatch, and edge F1 where they are aligned."""
    from finflag.amr.notation import read_graphs
    from finflag.amr.scoring import edge_f1, smatch_f1
    from finflag.graphs.preparation import Preparer

    preparer = Preparer(parser=parser)
    for path in files:
        wanted = list(read_graphs(path))
        if not wanted or not all(graph.words for graph in wanted):
            raise InputError(f"{path}: needs graphs, each with a '# ::tok' or '# ::snt' line")
        found = preparer.parse([graph.words for graph in wanted])
        aligned = all(node.anchor is not None for graph in wanted for node in graph.nodes)
        edges = f", edge F1 {edge_f1(found, wanted):.1f}" if aligned else ""
        emit(f"{path.name}: {len(wanted)} graphs, Smatch {smatch_f1(found, wanted):.1f}{edges}\n")
