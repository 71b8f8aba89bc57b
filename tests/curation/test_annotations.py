import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.support.served_shop import CUSTOMERS, ORDERS, answer, query, rename
from tests.support.serving import eventually

EXPORT = "/api/v1/export/csv"
AWKWARD = '=SUM(1) "quoted" \\ } ; DROP <b>\nsecond line \N{SNOWMAN}'


def annotate(http, *assets, **change):
    return http.post("/api/v1/annotations", json={"assets": assets, **change})


def listed(http):
    return {a["asset"]: (a["tags"], a["note"]) for a in answer(http.get("/api/v1/annotations"))}


def test_an_annotation_is_in_the_very_next_sparql_answer(http):
    answer(annotate(http, "`Shop`.Sales.ORDERS", "job:7", tags=[" Needs Migration "], note=AWKWARD))

    found = http.get(
        "/sparql",
        params={
            "query": """SELECT ?name ?note { ?asset lg:name ?name ; lg:hasAnnotation ?a .
                ?a lg:annotationTag "needs-migration" ; lg:note ?note ; lg:author ?who }"""
        },
    ).json()["results"]["bindings"]

    assert {(row["name"]["value"], row["note"]["value"]) for row in found} == {
        ("orders", AWKWARD),
        ("Nightly", AWKWARD),
    }
    assert [(row["asset"], row["type"]) for row in query(http, "annotations", tag="needs-migration")] == [
        ("Job:7", "Job"),
        (ORDERS, "Table"),
    ]
    assert query(http, "annotations", tag="other") == []


def test_changes_add_replace_and_remove_and_a_bad_one_changes_nothing(http):
    annotate(http, ORDERS, tags=["a", "b"], note="one")
    annotate(http, ORDERS, CUSTOMERS, tags=["c"], untag=["A"], note="two")
    annotate(http, ORDERS, note="two")
    assert listed(http) == {ORDERS: (["b", "c"], "one\ntwo"), CUSTOMERS: (["c"], "two")}

    before = listed(http)
    refusals = {
        "Did you mean shop.sales.orders": annotate(http, CUSTOMERS, "shop.sales.ordrs", tags=["x"]),
        "is no tag": annotate(http, ORDERS, tags=["x", "näh"]),
        "21 tags": annotate(http, CUSTOMERS, ORDERS, tags=[f"t{n}" for n in range(19)]),
        "limit is 2,000": annotate(http, ORDERS, note="x" * 2_000),
        "1 to 5,000": annotate(http, *[ORDERS] * 5_001, tags=["x"]),
    }
    assert [message for message, reply in refusals.items() if message not in reply.json()["detail"]] == []
    assert listed(http) == before

    annotate(http, ORDERS, note="only", replace=True)
    annotate(http, CUSTOMERS, replace=True)
    assert listed(http) == {ORDERS: ([], "only")}
    assert [(row["tags"], row["note"]) for row in query(http, "annotations")] == [("", "only")]


def test_an_annotation_follows_a_rename_and_waits_for_a_dropped_table(http, estate, workspace):
    annotate(http, ORDERS, f"{ORDERS}.amount", CUSTOMERS, tags=["critical"])
    rename(estate, ORDERS, "shop.sales.orders_old")
    estate.table(ORDERS, ["amount double"])
    estate.drop(CUSTOMERS)
    workspace.scan(shallow=True)

    assert {row["asset"]: row["type"] for row in query(http, "annotations")} == {
        "shop.sales.orders_old": "Table",
        "shop.sales.orders_old.amount": "Column",
        CUSTOMERS: "gone",
    }

    estate.table(CUSTOMERS)
    workspace.scan(shallow=True)
    assert {row["asset"]: row["type"] for row in query(http, "annotations")}[CUSTOMERS] == "Table"


def test_no_edit_is_lost_among_writers_in_two_processes(http, workspace, run):
    with ThreadPoolExecutor(8) as threads:
        typed = threads.submit(run, "annotate", ORDERS, "--tag", "cli", env=workspace.environment())
        replies = list(threads.map(lambda n: annotate(http, ORDERS, tags=[f"t{n}"]), range(16)))

    assert typed.result().returncode == 0 and all(reply.is_success for reply in replies)
    assert set(query(http, "annotations")[0]["tags"].split(", ")) == {"cli", *(f"t{n}" for n in range(16))}


def test_a_writer_killed_in_the_middle_leaves_what_was_there(http, workspace, tmp_path):
    annotate(http, ORDERS, note="kept")
    [directory] = workspace.data_dir.glob("workspaces/*")
    script = """if True:
        import pathlib, sys, time
        from lakegraph.store.user_state import UserState
        from lakegraph.store.workspaces import WorkspaceStore
        with UserState(WorkspaceStore(pathlib.Path(sys.argv[1]))).editing("x") as edit:
            for entry in edit.entries("annotation"):
                edit.remove(entry.kind, entry.key)
            edit.put("filler", "spills to disk", {"text": "x" * 9_000_000})
            pathlib.Path(sys.argv[2]).touch()
            time.sleep(120)"""
    with subprocess.Popen([sys.executable, "-c", script, directory, tmp_path / "inside"]) as writer:
        eventually((tmp_path / "inside").exists)
        writer.kill()

    assert listed(http) == {ORDERS: ([], "kept")}
    assert annotate(http, CUSTOMERS, note="next").is_success


def test_the_command_line_exports_what_it_imports(http, workspace, run, tmp_path):
    def lakegraph(*arguments):
        result = run(*arguments, env=workspace.environment())
        assert result.returncode == 0, result.stderr
        return result.stdout

    lakegraph("annotate", ORDERS, "job:7", "--tag", "pii", "--tag", "verified", "--note", AWKWARD)
    exported = lakegraph("annotate", "--format", "csv")
    assert "'=SUM" in exported
    (tmp_path / "a.csv").write_text(exported, encoding="utf-8")
    lakegraph("annotate", ORDERS, "job:7", "--clear")
    assert listed(http) == {}

    lakegraph("annotate", "--import", tmp_path / "a.csv")

    assert listed(http) == dict.fromkeys((ORDERS, "Job:7"), (["pii", "verified"], AWKWARD))
    assert len(json.loads(lakegraph("query", "annotations", "--format", "json"))) == 2


def test_the_export_of_all_assets_can_be_imported(http):
    assert answer(http.post("/api/v1/annotations/import", content=http.get(EXPORT).content)) == []
    annotate(http, ORDERS, "job:7", tags=["pii", "verified"], note=AWKWARD)
    exported = http.get(EXPORT).content
    annotate(http, ORDERS, "job:7", replace=True)

    answer(http.post("/api/v1/annotations/import", content=exported))

    assert listed(http) == dict.fromkeys((ORDERS, "Job:7"), (["pii", "verified"], AWKWARD))


def test_a_column_that_is_left_out_is_named(http, caplog):
    answer(
        http.post("/api/v1/annotations/import", content=f"asset,tags,Remarks\n{ORDERS},a,Keep it.".encode())
    )

    assert "only assets, tags and notes are imported, and not 'Remarks'" in caplog.text


def test_a_csv_reads_as_a_spreadsheet_saves_it_or_is_refused_whole(http):
    def imported(content):
        annotate(http, ORDERS, "job:7", replace=True)
        reply = http.post("/api/v1/annotations/import", content=content)
        return listed(http) if reply.is_success else (reply.json()["detail"], listed(http))

    expected = {ORDERS: (["a", "b"], "Café"), "Job:7": ([], "x")}
    for content in (
        f'asset,tags,note\n{ORDERS},"a, b",Café\n7,,x\n'.encode(),
        f"Our notes;;\r\n\r\n Note ;FQN;Tags;\r\nCafé;{ORDERS.upper()};A,B;\r\nx;job:7;;\r\n;;;\r\n".encode(
            "utf-8-sig"
        ),
        f"asset\ttags\tnote\r{ORDERS}\ta;b\tCafé\r7\t\tx".encode("utf-16"),
        f"Asset*,Tag(s),Owner,Note (optional)\n{ORDERS},a|b,ann,Café\n7,,,x\n{CUSTOMERS},,bo,".encode(),
    ):
        assert imported(content) == expected
    for content, cause in (
        (f"asset,note\n{ORDERS},Café".encode("cp1252"), "not UTF-8"),
        (f"asset,note\n{ORDERS},a\nshop.sales.ordrs,b".encode(), "line 3: Nothing in the graph"),
        (f"asset,note\n{ORDERS},a, b".encode(), "line 2 has more cells"),
        (f'asset,note\n{ORDERS},"a\n7,b'.encode(), "Check its quotes"),
        (f"{ORDERS},a".encode(), "no line of headings"),
        (f"asset,owner\n{ORDERS},ann".encode(), "line 1 has the heading `asset`, but neither"),
        (
            f"asset,tags,Review notes\n{ORDERS},a,b".encode(),
            "'Review notes' would be ignored. Call it `note`",
        ),
    ):
        message, kept = imported(content)
        assert cause in message and kept == {}
