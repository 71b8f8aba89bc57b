import json
import socket

import pytest

import lakegraph
from tests.api.conftest import OLD, ORDERS, REPORT
from tests.support.clients import MCP_HEADERS, tool_call
from tests.support.served_shop import answer, served
from tests.support.serving import ENDLESS

OWNED = """\
#+ summary: Which tables does someone own?
#+ parameters:
#+   owner: {type: string, required: true, description: An address.}
#+   least: {type: integer, default: 1}
SELECT ?fqn WHERE {
  VALUES ?owner {} VALUES ?least {}
  ?table a lg:Table ; lg:fqn ?fqn ; lg:isOwnedBy/lg:login ?owner ; lg:hasColumn ?column .
}
GROUP BY ?fqn ?least HAVING (COUNT(?column) >= ?least)
"""
WALK = """\
#+ walk: dependants
#+ parameters: {asset: {type: asset, required: true}}
SELECT ?fqn {
{ VALUES ?certain {} ?certain lg:fqn ?fqn } UNION { VALUES ?possible {} ?possible lg:fqn ?fqn } }
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lakegraph.toml").write_text('format = 1\nqueries = ["asks/"]\n')
    (tmp_path / "asks").mkdir()
    (tmp_path / "asks" / "owned-by.rq").write_text(OWNED)
    return tmp_path / "asks"


@pytest.fixture
def config(folder):
    return folder.parent / "lakegraph.toml"


@pytest.fixture
def graph(scanned, config):
    return lakegraph.open(scanned.data_dir, config=config)


def test_a_file_is_a_command_a_route_and_a_tool(scanned, config, folder, run):
    options = ("--format", "json", "--config", config, "--data-dir", scanned.data_dir)
    assert json.loads(run("query", "owned-by", "owner=bob@example.com", *options).stdout) == [{"fqn": OLD}]
    assert json.loads(run("query", *options).stdout)[-1]["parameters"] == "owner=STRING [least=INTEGER]"
    (folder / "broken.rq").write_text("#+ sumary: A slip here must not cost the others.\nASK {}")

    with served(scanned, {"config": config}) as http:

        def agent(request):
            return answer(http.post("/mcp", json=request, headers=MCP_HEADERS))["result"]

        def rows(name, /, **arguments):
            return json.loads(agent(tool_call(name, **arguments))["content"][0]["text"])["rows"]

        assert answer(http.get("/api/v1/queries/owned-by?owner=ann@example.com")) == [{"fqn": ORDERS}]
        assert "/api/v1/queries/owned-by" in answer(http.get("/openapi.json"))["paths"]
        assert answer(http.get("/api/v1/queries"))[-1]["summary"] == "Which tables does someone own?"
        assert "Did you mean summary" in http.get("/api/v1/queries/broken").text
        tools = {tool["name"]: tool for tool in agent({**tool_call(""), "method": "tools/list"})["tools"]}
        assert tools["owned-by"]["inputSchema"]["required"] == ["owner"]
        assert "owned-by owner=STRING" in tools["query"]["description"]
        assert rows("owned-by", owner="ann@example.com", least=2) == [{"fqn": ORDERS}]
        assert rows("query", name="owned-by", parameters={"owner": "ann@example.com", "least": 3}) == []
        assert agent(tool_call("owned-by", owner="ann@example.com", lest=3))["isError"]
        assert json.loads(agent(tool_call("diff"))["content"][0]["text"])["removed"][0]["name"] == "gone"

        (folder / "later.rq").write_text("ASK { ?table a lg:Table }")
        assert answer(http.get("/api/v1/queries/later")) == rows("later") == [{"answer": True}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Mine.RQ", OWNED.replace("\n", "\r\n").encode("utf-8-sig")),
        ("mine.rq.txt", OWNED.encode("utf-16")),
        ("team/mine.sparql", OWNED.replace("#+", "  #+").encode()),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(graph, folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)

    assert graph.query("mine", owner="bob@example.com").rows == [{"fqn": OLD}]


def test_values_stay_text_and_an_edit_shows_at_once(graph, folder):
    assert graph.query("owned-by", owner='" } ?table lg:fqn ?fqn } #').rows == []
    (folder / "owned-by.rq").write_text(WALK)

    found = graph.query("owned-by", asset=ORDERS)
    assert (found.rows, found.warnings) == ([{"fqn": REPORT}], [])


def test_no_rows_come_with_the_reasons_to_doubt_them(graph, folder):
    (folder / "mine.rq").write_text("#+ needs: [billing_usage]\nSELECT * { ?table a lg:Tabel }")

    misspelt, unread = graph.query("mine").warnings
    assert "Did you mean lg:Table" in misspelt and "billing_usage is denied" in unread


def test_a_slip_is_refused_with_the_file_and_the_fix(graph, folder):
    slips = {
        "#+ needs: [table_linage]\nASK {}": "Did you mean table_lineage",
        "#+ needs: tables\nASK {}": "at needs: Input should be a valid list",
        "#+ parameters: {x: {type: text}}\nASK { VALUES ?x {} }": "The types are string, integer",
        "#+ parameters: {x: {requried: true}}\nASK { VALUES ?x {} }": "Did you mean required",
        "#+ parameters: {x: string}\nASK { VALUES ?x {} }": "names with their values",
        "#+ parameters: {x: {}}\n# VALUES ?x {}\nASK { ?s ?p ?x }": "for each parameter",
        "#+ walk: dependants\nASK {}": "a walk takes one parameter",
        "ASK { VALUES (?a ?b) {} }": "no other empty VALUES",
        "ASK { VALUES ?a {} }": "differ from its empty VALUES blocks",
        "SELECT * { ?s ?p }": "not valid SPARQL at line 1",
        "DELETE WHERE { ?s ?p ?o }": "updates are refused",
        "": "The query is empty",
    }
    for text, said in slips.items():
        (folder / "mine.rq").write_text(text)
        with pytest.raises(lakegraph.BadInput, match=rf"mine\.rq.*{said}"):
            graph.query("mine")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("findings.rq", "a shipped query is named findings too"),
        ("team/owned-by.rq", r"owned-by\.rq is named owned-by too"),
        ("my query.rq", "a query's name has up to 64 letters"),
    ],
)
def test_a_name_means_one_query(graph, folder, name, said):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("ASK {}")

    for ask in (graph.queries, lambda: graph.named((folder / name).stem)):
        with pytest.raises(lakegraph.BadInput, match=said):
            ask()
    assert graph.named("columns").name == "columns"


def test_a_folder_without_queries_is_refused(scanned, config, folder):
    (folder / "owned-by.rq").rename(folder / "owned-by.sql")

    with pytest.raises(lakegraph.BadInput, match=r"holds no query\. Their files' names end in \.rq"):
        lakegraph.open(scanned.data_dir, config=config)


def test_the_limits_are_those_of_any_users_query(scanned, config, folder, monkeypatch):
    for setting, value in (("TIMEOUT", 1), ("MAX_ROWS", 5), ("MAX_BYTES", 2000)):
        monkeypatch.setenv(f"LAKEGRAPH_QUERY_{setting}", str(value))
    graph = lakegraph.open(scanned.data_dir, config=config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        beyond = {
            f"ASK {{ SERVICE <http://127.0.0.1:{listener.getsockname()[1]}/> {{ ?s ?p ?o }} }}": "is refused",
            "SELECT * { ?s ?p ?o }": "more than 5 rows",
            "ASK {} #" + "x" * 2000: "longer than 2,000 bytes",
            ENDLESS: "stopped after 1 s",
        }
        for text, said in beyond.items():
            (folder / "mine.rq").write_text(text)
            with pytest.raises(lakegraph.BadInput, match=said):
                graph.query("mine")
        with pytest.raises(BlockingIOError):
            listener.accept()
