import gc
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import lakegraph
from tests.api.conftest import COMMENT, GONE, OLD, ORDERS, REPORT
from tests.support.served_shop import answer, served

COMMENTED = "SELECT ?fqn ?comment { ?t a lg:Table ; lg:fqn ?fqn ; lg:comment ?comment }"


@pytest.fixture(scope="module")
def graph(scanned):
    return lakegraph.open(str(scanned.data_dir))


def test_each_question_has_a_typed_answer(graph):
    impact = graph.impact(ORDERS)
    assert (type(impact), impact.verdict, impact.affected[0].fqn) == (lakegraph.Impact, "breaks", REPORT)
    assert [orphan.fqn for orphan in graph.orphans(owner="bob@example.com").orphans] == [OLD]
    assert graph.cost().billed is None
    assert isinstance(graph.cost(ORDERS), lakegraph.CostOfAsset)
    assert [hit.ref for hit in graph.search("orders", "table").hits] == [ORDERS]
    assert [row.column for row in graph.query("columns", table=ORDERS)] == ["id", "amount"]
    assert graph.sparql(COMMENTED).rows == [{"fqn": ORDERS, "comment": COMMENT}]
    assert [each.fqn for each in graph.diff().removed] == [GONE]
    checked = graph.validate("no_description", fail_on="INFO")
    assert (checked.gate.verdict, {finding.fqn for finding in checked.findings}) == ("failed", {OLD, REPORT})


def test_the_json_of_an_answer_is_the_commands_and_the_routes(graph, scanned, run):
    questions = [
        (graph.impact(ORDERS), ["impact", ORDERS], f"impact?asset={ORDERS}"),
        (graph.orphans(), ["orphans"], "orphans"),
        (graph.cost(by="schema"), ["cost", "--by", "schema"], "cost?by=schema"),
        (graph.cost(ORDERS), ["cost", ORDERS], f"cost?asset={ORDERS}"),
        (graph.search("sales"), ["search", "sales"], "search?q=sales"),
        (graph.diff(), ["diff"], "diff"),
        (graph.validate(), ["validate"], "validate?format=json"),
    ]
    with served(scanned) as http:
        for result, command, route in questions:
            printed = json.loads(run(*command, "--format", "json", "--data-dir", scanned.data_dir).stdout)

            assert result.as_json() == printed == answer(http.get(f"/api/v1/{route}"))
            assert [name for name in printed if not hasattr(result, name)] == []


def test_a_kept_scan_answers_as_it_was(scanned):
    before = lakegraph.open(scanned.data_dir, scan=1)

    assert {orphan.fqn for orphan in before.orphans().orphans} == {OLD, GONE}
    assert before.basis.scan in repr(before)


def test_a_graph_that_is_left_open_follows_the_next_scan(estate, workspace):
    estate.table(ORDERS)
    workspace.scan(warehouse=False)
    following, fixed = lakegraph.open(workspace.data_dir), lakegraph.open(workspace.data_dir, scan="latest")
    assert len(following.query("assets", type="Table")) == len(fixed.query("assets", type="Table")) == 1
    estate.table(OLD)
    workspace.scan(warehouse=False)

    assert [len(each.query("assets", type="Table")) for each in (following, fixed)] == [2, 1]


def test_a_policy_and_an_edit_apply_as_in_the_commands(data_dir, run):
    (policy := data_dir / "team.toml").write_text("format = 1\n[rules]\nno_description = false\n")
    graph = lakegraph.open(data_dir, config=policy)
    assert run("annotate", OLD, "--note", "Zebra stripes.", "--data-dir", data_dir).returncode == 0

    assert "no_description" not in {row.rule for row in graph.query("findings")}
    assert [hit.ref for hit in graph.search("zebra").hits] == [OLD]


def test_rows_become_a_data_frame_that_warns_of_what_was_not_seen(graph):
    assert graph.query("columns", table=ORDERS).to_pandas()["column"].tolist() == ["id", "amount"]
    with pytest.warns(UserWarning, match="lg:Tabel is not in the vocabulary"):
        empty = graph.sparql("SELECT ?t { ?t a lg:Tabel }").to_pandas()
    assert (len(empty), list(empty.columns)) == (0, ["t"])
    with pytest.warns(UserWarning, match="could not see everything"):
        unbilled = graph.cost().to_pandas()
    assert (len(unbilled), "allocated" in unbilled) == (0, True)
    with pytest.warns(UserWarning):
        assert "billing_usage" in graph.cost().to_pandas("gaps")["source"].tolist()
    with pytest.raises(lakegraph.BadInput, match=r"no list 'orphan'\. It has orphans, unknown"):
        graph.orphans().to_pandas("orphan")


def test_a_frame_that_tells_less_than_its_answer_says_so(graph):
    """The view has a reader and nothing built on it."""
    assert graph.impact(REPORT).caveats()[-1] == "The verdict is breaks. It has 1 current reader."
    assert "verdict" not in " ".join(graph.impact(OLD).caveats())
    assert replace(graph.orphans(), unknown=[{}]).caveats()[-1].endswith("See `unknown`, which has 1.")
    assert graph.search("sales", "Table", limit=1).caveats() == ["These are the best 1 of 2."]


def test_a_column_of_a_frame_gives_a_parameter_its_values(graph):
    tables = graph.query("assets", type="Table").to_pandas()["fqn"]

    assert sorted(row.column for row in graph.query("columns", table=tables)) == ["amount", "id", "id"]


def test_a_change_of_directory_does_not_change_the_policy(scanned, tmp_path, monkeypatch):
    (tmp_path / "lakegraph.toml").write_text('format = 1\nqueries = ["mine.rq"]\n')
    (tmp_path / "mine.rq").write_text("ASK {}")
    monkeypatch.chdir(tmp_path)
    graph = lakegraph.open(scanned.data_dir)
    monkeypatch.chdir(tmp_path.parent)

    assert "mine" in graph.queries()


def test_an_answer_prints_its_verdict_and_its_gaps_and_text_stays_text(graph):
    assert "verdict  breaks" in repr(graph.impact(ORDERS))
    assert "billing_usage" in repr(graph.cost()) and "billing_usage" in graph.cost()._repr_html_()
    found = graph.sparql(COMMENTED)
    assert "\x1b" not in repr(found) and "<script>" in repr(found)
    assert "<script>" not in found._repr_html_() and "&lt;script&gt;" in found._repr_html_()
    assert "rows (the first 10 of 11)" in repr(graph.sparql("SELECT ?s { ?s ?p ?o } LIMIT 11"))


@pytest.mark.parametrize(
    ("ask", "said"),
    [
        (lambda graph: graph.impact("shop.sales.order"), f"Did you mean {ORDERS}"),
        (lambda graph: graph.cost(by="squad"), "by cannot be 'squad'. It is one of asset, schema"),
        (lambda graph: graph.cost(ORDERS, by="tag"), "A roll-up covers the whole workspace"),
        (lambda graph: graph.validate(fail_on="error"), "It is one of violation, warning, info"),
        (lambda graph: graph.query("columns", tabel=ORDERS), "Did you mean table"),
        (lambda graph: graph.sparql("DELETE WHERE { ?s ?p ?o }"), "updates are refused"),
    ],
)
def test_bad_input_is_an_error_that_names_the_fix(graph, ask, said):
    with pytest.raises(lakegraph.BadInput, match=said):
        ask(graph)


def test_a_folder_without_a_scan_is_refused_at_once(tmp_path):
    with pytest.raises(lakegraph.NoSnapshot, match="Run `lakegraph scan`"):
        lakegraph.open(tmp_path)


def test_a_graph_that_is_dropped_ends_its_workers(scanned):
    graph, before = lakegraph.open(scanned.data_dir), set(psutil.Process().children())
    graph.sparql("ASK {}")
    [worker] = set(psutil.Process().children()) - before
    del graph
    gc.collect()

    assert not worker.is_running()


def test_the_package_is_typed_and_light_to_import(run):
    code = "import sys, lakegraph; print('pyoxigraph' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
    assert all(hasattr(lakegraph, name) for name in lakegraph.__all__)
    assert (Path(lakegraph.__file__).parent / "py.typed").exists()
    assert run("--version").stdout == f"lakegraph {lakegraph.__version__}\n"
