import re

import numpy as np
import polars as pl
import pytest

from finflag import FinflagError, FlagClassifier
from finflag.amr.exchange import AmrFolder, import_graphs
from finflag.documents.corpus import load_corpus

TEXT = "We don't expect $3.5 of growth. Costs fell. Prices rose."
FIRST = "# ::tok We don ' t expect $3.5 of growth .\n(e / expect-01~4 :polarity -~3 :ARG1 (g / grow-01~7))"
SECOND = "# ::tok Costs fell .\n(f / fall-01~1 :ARG1 (c / cost~0))"
THIRD = "# ::tok Prices rose .\n(r / rise-01~1 :ARG1 (p / price~0))"


def imported(folder, preparer, *graphs):
    (folder / "0.amr").write_text("\n\n".join(graphs))
    document = AmrFolder(folder).attach(load_corpus(TEXT)).calls[0].read()
    found = import_graphs(document.graph_file, document, preparer.parser.aligner)
    return [{node.label: graph.words[node.anchor] for node in graph.nodes} for graph in found]


def test_graphs_find_their_sentences_and_words_however_they_were_split(tmp_path, preparer):
    assert imported(tmp_path, preparer, THIRD, FIRST, SECOND) == [
        {"expect-01": "expect", "-": "n't", "grow-01": "growth"},
        {"fall-01": "fell", "cost": "Costs"},
        {"rise-01": "rose", "price": "Prices"},
    ]


def test_unaligned_graphs_are_aligned(tmp_path, preparer):
    bare = (re.sub(r"~\d", "", graph).replace("::tok", "::snt") for graph in (FIRST, SECOND, THIRD))
    assert imported(tmp_path, preparer, *bare) == imported(tmp_path, preparer, FIRST, SECOND, THIRD)


def test_a_malformed_graph_costs_only_its_sentence(tmp_path, preparer, caplog):
    whole = imported(tmp_path, preparer, FIRST, SECOND, THIRD)
    assert imported(tmp_path, preparer, FIRST, SECOND[:-1], THIRD) == [
        whole[0],
        {"amr-empty": "Costs"},
        whole[2],
    ]
    assert "0.amr, line 4: " in caplog.text


def test_graphs_of_another_text_are_refused(tmp_path, preparer):
    with pytest.raises(FinflagError, match="only 1 of the document's 3 sentences"):
        imported(tmp_path, preparer, THIRD)


def test_export_parse_train_and_predict(tmp_path, finflag):
    texts = [f"Plant {number} opened. Sales {('fell', 'rose')[number % 2]}." for number in range(10)]
    ids = ["../up", "a.txt", *"bcdefghi"]
    calls, folder, model = tmp_path / "calls.csv", tmp_path / "amr", tmp_path / "model"
    pl.DataFrame({"id": ids, "text": texts, "label": [0, 1] * 5}).write_csv(calls)
    assert finflag("export", calls, "-o", folder).status == 0
    assert finflag("export", calls, "-o", folder).status == 1
    assert (folder / "b.txt").read_text() == "Plant 2 opened .\nSales fell .\n"
    for path in list(folder.iterdir()):
        finflag("parse", path, "--tokenized", "-o", path.with_suffix(".amr"))
    assert finflag("train", calls, "--amr", folder, "--epochs", "1", "-o", model).status == 0

    refused = finflag("predict", calls, "--model", model)
    assert (refused.status, "--any-parser" in refused.err) == (1, True)
    assert finflag("predict", calls, "--model", model, "--amr", folder, "--amr-parser", "SPRING").status == 1
    through_files = FlagClassifier.load(model, amr=folder).predict_proba(calls)
    np.testing.assert_allclose(
        FlagClassifier.load(model, any_parser=True).predict_proba(calls), through_files, atol=1e-6
    )

    (folder / "b.amr").write_text(
        "# ::tok Plant 2 opened .\n(o / open-01~2)\n\n# ::tok Sales fell .\n(s / sell-01~0)"
    )
    changed = FlagClassifier.load(model, amr=folder).predict_proba(calls) != through_files
    assert np.flatnonzero(changed.any(1)).tolist() == [2]
    (folder / "b.amr").unlink()
    result = finflag("predict", calls, "--model", model, "--amr", folder)
    assert (result.status, len(result.out.splitlines()), "b is unreadable" in result.err) == (3, 10, True)
