import gzip

import pytest

from finflag.amr.files import read_graphs
from finflag.amr.scoring import edge_f1, triple_f1
from finflag.errors import InputError

TOKENS = "# ::tok Brindle Works did not hire 12 welders\n"
PLAIN = """(h / hire-01 :polarity -
    :ARG0 (c / company :name (n / name :op1 "Brindle" :op2 "Works"))
    :ARG1 (p / person :quant 12 :ARG0-of (w / weld-01)))
"""
MARKERS = """(h / hire-01~4 :polarity -~3
    :ARG0 (c / company~0 :name (n / name~0,1 :op1 "Brindle"~0 :op2 "Works"~1))
    :ARG1 (p / person~6 :quant 12~5 :ARG0-of (w / weld-01~6)))
"""
NODE_LINES = """node 7 hire-01 4-5|node 1 company 0-2|node 2 name 0-2|node 3 "Brindle" 0-1|node 4 Works 1-2|\
node 5 person 6-7|node 6 12 5-6|node 0 weld-01 6-7|node 8 - 3-4|root 7 hire-01|edge hire-01 polarity - 7 8 |\
edge hire-01 ARG0 company 7 1 |edge company name name 1 2 |edge name op1 Brindle 2 3 |\
edge name op2 Works 2 4 |\
edge hire-01 ARG1 person 7 5 |edge person quant 12 5 6 |edge person ARG0-of weld-01 5 0 """
LAYOUTS = {
    "markers": MARKERS,
    "isi": MARKERS.replace("~", "~e.").replace(":ARG0 ", ":ARG0~e.2 "),
    "alignments line": "# ::alignments c~0 n~0 2~0 3~1 0~3 h~4 1~5 p~6 w~6\n" + PLAIN,
    "jamr": "".join("# ::" + line.replace(" ", "\t") + "\n" for line in NODE_LINES.split("|")) + PLAIN,
}


def meaning(graph):
    edges = [(graph.nodes[source], role, graph.nodes[target]) for source, role, target in graph.edges]
    return graph.words, graph.nodes[graph.root], sorted(graph.nodes), sorted(edges)


def read(folder, content, name="graphs.amr"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [meaning(graph) for graph in read_graphs(folder / name)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_graph(layout, tmp_path):
    (found,) = read(tmp_path, TOKENS + LAYOUTS[layout])
    assert (("name", 0, False), "op2", ('"Works"', 1, True)) in found[3]
    assert [found] == read(tmp_path, TOKENS + MARKERS)


def test_files_as_they_are_saved(tmp_path):
    one = TOKENS + MARKERS
    wanted = read(tmp_path, one) * 2
    assert read(tmp_path, f"# A corpus\n\n{one}{one}") == wanted
    assert read(tmp_path, f"{one}\n{one}".replace("\n", "\r\n").encode("utf-16")) == wanted
    assert read(tmp_path, gzip.compress(f"{one} \n{one}".encode()), "graphs.amr.gz") == wanted


@pytest.mark.parametrize(
    "broken", ["(a / and :op1 (b / buy-01)", "(a / and) :op1 (b / buy-01))", "(a / and~99)", "(a)", ""]
)
def test_a_malformed_graph_is_named_by_its_line(broken, tmp_path):
    with pytest.raises(InputError, match=r"graphs\.amr, line 6: "):
        read(tmp_path, f"{TOKENS}{MARKERS}\n{TOKENS}{broken}\n")


def test_ibms_real_output(shared):
    markers, jamr, line = (
        list(read_graphs(shared / f"cases/amr/ibm-{name}.amr"))
        for name in ("markers", "jamr", "alignments-line")
    )
    assert edge_f1(jamr, markers) == 100
    assert triple_f1(jamr, markers) > 99  # IBM's parser wrote a quoted concept, which node lines cannot hold.
    assert all(graph.aligned for graph in markers + line)
    assert {('"State"', 4, True), ('"Union"', 7, True), ("12", 22, True)} <= set(line[1].nodes)
