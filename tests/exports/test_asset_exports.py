import csv
import html
import io
import json
import re
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import openpyxl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from lakegraph.exports.formats import ExportFormat
from lakegraph.exports.layout import BOX_HEIGHT, layered
from lakegraph.server.state import exporting
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace
from tests.support.served_shop import answer, served

AWKWARD = "=1+1 \"q\" 'a' ]) --> <b>x</b> &amp; `m` #9; %%{init}%% \x1b\nend, é"
LG = rdflib.Namespace("urn:lakegraph:vocab#")


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    """a feeds b, which the job writes, and b feeds z in another schema."""
    estate = Estate()
    estate.table("c.s.a", comment=AWKWARD)
    estate.table("c.s.b")
    estate.table("c.other.z")
    estate.job(7, AWKWARD)
    estate.lineage("c.s.a", "c.s.b", 1)
    estate.lineage(None, "c.s.b", 1, ("JOB", 7))
    estate.lineage("c.s.b", "c.other.z", 100)
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("exports"))
        workspace.scan(shallow=True)
        yield workspace


@pytest.fixture(scope="module")
def http(scanned):
    with served(scanned) as client:
        answer(client.post("/api/v1/annotations", json={"assets": ["c.s.a"], "note": AWKWARD, "tags": ["x"]}))
        yield client


def download(http, format_, **params):
    reply = http.get(f"/api/v1/export/{format_}", params=params)
    assert reply.is_success and reply.headers["content-disposition"].startswith("attachment"), reply.text
    return reply.content


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"scope": "c.s"}, "c.s c.s.a c.s.b"),
        ({"scope": ["c.other", "c.s.a"], "asset": ""}, "c.other c.other.z c.s.a"),
        ({"asset": "job:7"}, "7 c.s.b"),
        ({"asset": "job:7", "depth": 2}, "7 c.other.z c.s.a c.s.b"),
        ({"asset": "job:7", "depth": 0}, "7"),
    ],
)
def test_a_selection_has_its_assets_and_no_loose_edge(http, params, expected):
    graph = json.loads(download(http, "json", **params))

    assert sorted(node["fqn"] for node in graph["nodes"]) == expected.split()
    assert {e[end] for e in graph["edges"] for end in ("source", "target")} <= {
        n["id"] for n in graph["nodes"]
    }


def test_json_and_csv_keep_text(http):
    nodes = {node["fqn"]: node for node in json.loads(download(http, "json"))["nodes"]}
    reader = csv.DictReader(io.StringIO(download(http, "csv").decode(), newline=""))
    rows = {row["FQN"]: row for row in reader}

    assert nodes["7"]["name"] == nodes["c.s.a"]["comment"] == nodes["c.s.a"]["annotations"]["note"] == AWKWARD
    assert reader.fieldnames[:7] == ["Name", "Type", "Owner", "Activity", "Queries 30d", "DBU 30d", "FQN"]
    assert rows["7"]["Name"] == rows["c.s.a"]["Comment"] == rows["c.s.a"]["Note"] == f"'{AWKWARD}"
    assert [rows["c.s.a"][name] for name in ("Activity", "Queries 30d", "Tags")] == ["hot", "1", "x"]


def test_mermaid_has_only_numbered_nodes_and_quoted_labels(http):
    lines = download(http, "mermaid", asset="c.s.b").decode().splitlines()
    labels = [re.fullmatch(r'  n\d\["([\w .,#;]*)"\]', line)[1] for line in lines[-7:-3]]

    assert [html.unescape(label.replace("#", "&#")) for label in labels[:3]] == [
        f"{name} (Table)" for name in ("c.other.z", "c.s.a", "c.s.b")
    ]
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), labels[3]) == f"{AWKWARD} (Job)"
    assert set(lines[-3:]) == {
        '  n4 -->|"writes to"| n3',
        '  n2 -->|"feeds into"| n3',
        '  n3 -.->|"feeds into, not current"| n1',
    }
    assert 'subgraph n1["c.s #40;Schema#41;"]\n    n2[' in download(http, "mermaid", scope="c.s").decode()


class Label(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag, _):
        self.tags.append(tag)
        self.text += "\n" * (tag == "br")

    def handle_data(self, data):
        self.text += data


def test_drawio_keeps_text_and_runs_from_left_to_right(http):
    root = ElementTree.fromstring(download(http, "drawio")).find("diagram/mxGraphModel/root")
    boxes = {Label(cell.get("value")).text: cell for cell in root.findall("*[@vertex]")}
    job = boxes[AWKWARD.replace("\x1b", "␛") + "\nJob"]
    a, b, z = (
        int(boxes[name][0].get("x")) for name in ("a\nTable · c.s", "b\nTable · c.s", "z\nTable · c.other")
    )

    assert Label(job.get("value")).tags == ["b", "br", "br"]
    assert int(job[0].get("x")) == a < b < z
    ends = {cell.get(end) for cell in root.findall("*[@edge]") for end in ("source", "target")}
    assert len(ends) >= 7 and ends <= {cell.get("id") for cell in root.findall("*[@vertex]")}


@given(st.lists(st.tuples(*[st.sampled_from("abcdefghij")] * 2), max_size=25))
def test_no_boxes_overlap(links):
    corners = layered("abcdefghij", links, 100, 0).corners

    assert len(corners) == 10
    for (x, y), (other_x, other_y) in combinations(corners.values(), 2):
        assert abs(x - other_x) >= 100 or abs(y - other_y) >= BOX_HEIGHT


def test_the_workbook_of_a_scope_has_no_formula(http):
    book = openpyxl.load_workbook(io.BytesIO(download(http, "xlsx", scope="c.s.a")))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]

    assert {cell.data_type for cell in cells if str(cell.value).startswith("=1+1")} == {"s"}
    assert [row[0] for row in book["Table Inventory"].values if str(row[0]).startswith("c.")] == ["c.s.a"]


@pytest.mark.parametrize(
    ("format_", "syntax"), [("jsonld", "json-ld"), ("turtle", "turtle"), ("ntriples", "nt")]
)
def test_rdf_of_the_whole_and_of_a_scope(http, format_, syntax, monkeypatch):
    monkeypatch.setattr("lakegraph.exports.rdf._TRIPLES_IN_A_CHUNK", 500)
    whole, part = (
        rdflib.Graph().parse(data=download(http, format_, **params), format=syntax)
        for params in ({}, {"scope": "c.s"})
    )

    for graph in (whole, part):
        assert rdflib.Literal(AWKWARD) in set(graph.objects(None, LG.comment))
    assert [(None, LG.fqn, rdflib.Literal("c.other.z")) in graph for graph in (whole, part)] == [True, False]


@pytest.mark.parametrize("what", ["assets", "edges"])
def test_a_diagram_past_the_limit_is_refused_with_advice(http, monkeypatch, what):
    monkeypatch.setitem(exporting.MOST_DRAWN, what, 3)
    for format_ in ("mermaid", "drawio"):
        reply = http.get(f"/api/v1/export/{format_}")
        assert reply.status_code == 400 and f"up to 3 {what}" in reply.text and "narrower scope" in reply.text
        assert download(http, format_, scope="c.s")
    assert download(http, "csv")


def test_bad_selections(http):
    paths = ["pdf", "csv?scope=nope", "csv?depth=2", "csv?asset=c&depth=11", "csv?asset=c&scope=c"]

    assert [http.get(f"/api/v1/export/{path}").status_code for path in paths] == [400, 404, 400, 400, 400]


@pytest.mark.parametrize("format_", [ExportFormat.CSV, ExportFormat.DRAWIO, ExportFormat.NTRIPLES])
def test_the_command_writes_what_the_route_sends(http, scanned, run, tmp_path, format_):
    words = ["--asset", "job:7", "--depth", 2, "--data-dir", scanned.data_dir]
    result = run("export", format_, "-o", tmp_path / "out", *words)

    assert result.returncode == 0, result.stderr
    assert (tmp_path / "out").read_bytes() == download(http, format_, asset="job:7", depth=2)
