"""OpenLineage events, from files and from the real client."""

import gzip
import json
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from uuid import UUID

import pytest
import requests
from openlineage.client import OpenLineageClient, event_v2
from openlineage.client.facet_v2 import ownership_job, sql_job

import lakegraph
from lakegraph.answers.history.gate import breaking_gate
from lakegraph.model.errors import BadInput
from lakegraph.scan.purging import purge
from lakegraph.scan.streaming import fold_inbox
from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.sources.imports.addresses import without_secrets
from lakegraph.sources.imports.openlineage.events import events_of
from lakegraph.sources.imports.openlineage.folding import FoldedEvents
from lakegraph.sources.imports.openlineage.importer import read
from lakegraph.store.inbox import Inbox
from lakegraph.store.workspaces import WorkspaceStore
from tests.support.importing import as_files, imported
from tests.support.serving import client_of, eventually

PUBLIC_DATA = Path(__file__).resolve().parents[4] / "shared" / "data"
NOW = datetime.now(UTC)
UC = "unitycatalog://dbc-1.cloud.databricks.com"
ORDERS = "shop.sales.orders"
EDITOR, VIEWER = "e" * 32, "v" * 32


def dataset(namespace, name, **facets):
    return {"namespace": namespace, "name": name, "facets": facets}


def event(job, run, state, inputs=(), outputs=(), days_ago=1, **run_facets):
    return {
        "eventType": state,
        "eventTime": (NOW - timedelta(days=days_ago)).isoformat(),
        "run": {"runId": str(UUID(int=run)), "facets": run_facets},
        "job": {"namespace": "airflow", "name": job},
        "inputs": [dataset("s3://lake", each) if isinstance(each, str) else each for each in inputs],
        "outputs": [dataset("s3://lake", each) if isinstance(each, str) else each for each in outputs],
    }


def lines(*events):
    return "".join(f"{json.dumps(each)}\n" for each in events)


def in_batches(*batches):
    records = []
    for batch in batches:
        folded = FoldedEvents(json.loads(json.dumps(records)))
        for each in events_of(batch, "test"):
            folded.add(each)
        records = list(folded.records())
    return records


def read_by_hand(text):
    """The edges that the specification gives: a run has all the datasets of its events."""
    runs, edges = defaultdict(lambda: (set(), set())), set()
    for each in map(json.loads, text.splitlines()):
        job, (ins, outs) = each["job"]["name"], runs[each["run"]["runId"]]
        ins |= {one["name"] for one in each.get("inputs", [])}
        outs |= {one["name"] for one in each.get("outputs", [])}
        edges |= {(job, "readsFrom", name) for name in ins} | {(job, "writesTo", name) for name in outs}
        edges |= {(a, "feedsInto", b) for a, b in product(ins, outs) if a != b}
        if parent := each["run"].get("facets", {}).get("parent"):
            edges.add((parent["job"]["name"], "triggers", job))
        for output in each.get("outputs", []):
            for into, made in output.get("facets", {}).get("columnLineage", {}).get("fields", {}).items():
                for field in made["inputFields"]:
                    edges.add((f"{field['name']}#{field['field']}", "feedsInto", f"{output['name']}#{into}"))
    return edges


@pytest.mark.parametrize("name", ["airflow", "spark", "spark-column-lineage"])
def test_each_public_file_has_the_edges_of_an_independent_reading(tmp_path, name):
    if not (path := PUBLIC_DATA / "openlineage" / f"{name}.jsonl").exists():
        pytest.skip("The public data is not here.")
    report, graph = imported(tmp_path, "openlineage", {path.name: (text := path.read_text(encoding="utf-8"))})

    spelt = """?{0} lg:name ?{0}Name OPTIONAL {{ ?{0} (^lg:hasColumn|lg:isStubColumnOf)/lg:name ?{0}In }}
        BIND (COALESCE(CONCAT(?{0}In, "#", ?{0}Name), ?{0}Name) AS ?{0}Spelt)"""
    found = graph.select(
        f"""SELECT ?aSpelt (STRAFTER(STR(?edge), "#") AS ?how) ?bSpelt {{
            [] lg:from ?a ; lg:edge ?edge ; lg:to ?b . ?a ?edge ?b .
            {spelt.format("a")} {spelt.format("b")} }}"""
    )
    assert found == read_by_hand(text) != set()
    assert report.unmatched == []
    assert lakegraph.open(tmp_path).validate("integrity").findings == []


def test_neither_order_nor_repeats_nor_batches_change_what_is_folded():
    events = [
        event("copy", 1, "START", ["a"], days_ago=3),
        event("copy", 1, "COMPLETE", [], ["b"], days_ago=2),
        event("copy", 2, "START", ["c"]),
        event("copy", 2, "FAIL", [], ["d"]),
    ]
    [job] = (record for record in in_batches(events) if record["key"][0] == "job")

    assert {flow.replace("s3://lake\t", "") for flow in job["flows"]} == {"a\nb", "c\nd"}
    assert job["facts"]["result"][1] == "FAIL"
    for seed in range(20):
        mixed = random.Random(seed).sample(events * 2, 8)
        assert in_batches(*([each] for each in mixed)) == in_batches(events)


def test_what_is_kept_does_not_grow_with_runs():
    def size(runs):
        steps = (("START", ["a"], []), ("COMPLETE", [], ["b"]))
        ended = [event("ends", run, *step) for run in range(runs) for step in steps]
        return len(
            json.dumps(in_batches(ended, [event("hangs", run, "START", ["a"]) for run in range(runs)]))
        )

    assert size(120) == size(1_200)


@pytest.mark.parametrize(
    "saved",
    [
        lambda events: json.dumps(events, indent=2),
        lambda events: json.dumps(events),
        lambda events: "\ufeff\r\n" + lines(*events).replace("\n", "\r\n\r\n"),
        lambda events: lines(*events).encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    events = [event("copy", 1, "START", ["a"]), event("copy", 1, "COMPLETE", [], ["b"])]

    assert read(as_files({"a": saved(events)})) == in_batches(events)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            lines(one := event("copy", 1, "START")) + lines(one)[:50],
            r"a.jsonl, line 2, column \d+ is cut short",
        ),
        (json.dumps(one, indent=1)[:-2], "is cut short"),
        (lines(one, {"nodes": {}}), "line 2 is no OpenLineage event: it has neither"),
        (json.dumps([one, one | {"eventTime": "today"}], indent=1), "event 2 .* eventTime"),
        (lines(one | {"inputs": [{"name": "a"}]}), r"inputs\[0\] needs a namespace"),
        (lines(one).encode() + b'"\xe9"', "not UTF-8 at line 2"),
        ("[" * 100_000, "nested too deeply"),
        ("\n", "holds no event"),
    ],
)
def test_a_wrong_file_is_refused_with_its_place(text, cause):
    with pytest.raises(BadInput, match=cause):
        read(as_files({"a.jsonl": text}))


@pytest.mark.parametrize(
    ("address", "kept"),
    [
        ("postgres://ann:hunter2@db:5432", "postgres://db:5432"),
        ("postgres://ann:h@u/n;t#er2@db:5432", "postgres://db:5432"),
        ("https://hunter2@api.example.com/x?sig=hunter2", "https://api.example.com/x"),
        ("jdbc:sqlserver://db;user=a@b;password=hunter2@x", "jdbc:sqlserver://db"),
        ("jdbc:oracle:thin:ann/hunter2@db:1521", "jdbc:oracle:thin:db:1521"),
        ("AccountName=lake;AccountKey=hunter2==", "AccountName=lake"),
        ("host=db access_token=hunter2", "host=db "),
        ("Server=db;Uid=ann;Pwd=hunter2", "Server=db"),
        ("abfss://box@account.dfs.core.windows.net", "abfss://box@account.dfs.core.windows.net"),
        ("Who; what? x=1", "Who; what? x=1"),
    ],
)
def test_an_address_loses_its_credentials(address, kept):
    assert without_secrets(address) == kept


def test_a_connection_string_in_a_description_is_not_kept():
    fields = [{"name": "id", "description": "From pg://ann:hunter2@db or Server=db;Pwd={hunter2; x};Port=1"}]
    sent = event("copy", 1, "START", [dataset("s3://lake", "a", schema={"fields": fields})])
    [kept] = events_of(sent, "test")
    assert kept["inputs"][0]["columns"] == [["id", "", "From pg://db or Server=db;Pwd=;Port=1"]]


@pytest.mark.scenario
def test_tables_match_by_name_symlink_or_path_and_a_job_of_the_workspace_counts_once(workspace, estate):
    names = {name: f"shop.sales.{name}" for name in ("linked", "placed", "once", "ancient", "raw", "dead")}
    names |= {
        name: f"shop.sales.{name}" for name in ("missed", "partial", "jdbc", "first", "second", "third")
    }
    for name in (ORDERS, *names.values()):
        estate.table(name, ["id bigint", "note string"], storage_location=f"s3://lake/{name}")
    estate.job(7, "Nightly")
    estate.lineage(names["raw"], names["dead"], entity=("JOB", 7))
    estate.steady_lineage()
    estate.audit()
    workspace.scan()
    link = {"identifiers": [{"namespace": "unity-catalog", "name": names["linked"], "type": "TABLE"}]}
    reused = {
        "identifiers": [{"namespace": UC, "name": names[each]} for each in ("first", "second", "third")]
    }
    copy = {"fields": {"key": {"inputFields": [{"namespace": UC, "name": ORDERS.upper(), "field": "ID"}]}}}
    spark = {"environment-properties": {"environment-properties": {"spark.databricks.job.id": "7"}}}
    events = lines(
        event(
            "export",
            1,
            "COMPLETE",
            [dataset(UC, ORDERS.upper())],
            [dataset("gs://b", "o", columnLineage=copy)],
        ),
        event(
            "link", 2, "START", [dataset("s3://elsewhere", "x", symlinks=link), dataset(UC, "dev.sales.raw")]
        ),
        event("place", 3, "START", [dataset("s3a://lake", f"{names['placed']}/day=1")]),
        event("yearly", 4, "START", [dataset(UC, names["once"])], days_ago=200),
        event("gone", 5, "START", [dataset(UC, names["ancient"])], days_ago=900),
        event("spark", 6, "START", [dataset(UC, names["raw"])], [dataset(UC, names["dead"])], **spark),
        event("spark", 8, "START", [dataset(UC, names["missed"])], **spark),
        event("short", 9, "START", [dataset("databricks://host", "sales.partial")]),
        event("jdbc", 10, "START", [dataset("jdbc:databricks://host:443", names["jdbc"])]),
        event("path", 11, "START", [dataset("s3://elsewhere", "y", symlinks=reused)]),
        event("name", 12, "START", [dataset(UC, names["second"])]),
        event("load", 7, "START", [], [dataset(UC, names["dead"])]),
    )
    report, stored = imported(workspace.data_dir, "openlineage", {"runs.jsonl": events})
    graph = lakegraph.open(workspace.data_dir)

    statuses = stored.values("lg:useStatus")
    assert {name: statuses[fqn] for name, fqn in {"orders": ORDERS, **names}.items()} == {
        **dict.fromkeys(("orders", "linked", "placed", "missed", "jdbc", "first", "second"), "in-use"),
        **dict.fromkeys(("once", "partial", "third"), "unknown"),
        **dict.fromkeys(("ancient", "raw", "dead"), "orphan"),
    }
    assert [each.name for each in report.unmatched] == ["dev.sales.raw", "sales.partial"]
    assert {each.ref for each in graph.impact(names["raw"]).affected} == {"job:7", names["dead"]}
    assert "outside job load writes it" in stored.values("lg:caveat")[names["dead"]]
    assert "dataset:gs://b/o.key" in [each.ref for each in graph.impact(f"{ORDERS}.id").affected]
    assert graph.impact(f"{ORDERS}.note").verdict == "unknown"
    changes = graph.diff()
    assert ("outsidejob:airflow/export", ORDERS, "added") in {
        (c.ref, c.target, c.change) for c in changes.edges
    }
    assert [(each.ref, each.column) for each in changes.column_edges] == [(ORDERS, "id")]
    assert breaking_gate(changes).exit_status == 4
    assert graph.validate("integrity").findings == []


def test_events_that_a_killed_server_left_are_folded_once_and_batches_leave_no_history(tmp_path):
    store = WorkspaceStore.of_imports(tmp_path)
    inbox = Inbox(store.directory)
    inbox.add(events_of(event("copy", 1, "START", [dataset(UC, ORDERS)]), "test"))
    with (store.directory / "inbox" / "open.jsonl").open("a") as cut:
        cut.write('\n{"format": 1, "at"')
    fold_inbox(Settings(data_dir=tmp_path), store, inbox)
    inbox.add(events_of(event("copy", 1, "COMPLETE", [], ["b"]), "test"))
    fold_inbox(Settings(data_dir=tmp_path), store, inbox)

    affected = lakegraph.open(tmp_path).impact(ORDERS, certain=True).affected
    assert [each.ref for each in affected] == ["dataset:s3://lake/b", "outsidejob:airflow/copy"]
    assert (len(store.scan_ids()), inbox.has_events()) == (1, False)


@pytest.mark.scenario
def test_the_real_client_emits_to_the_server_unchanged(tmp_path, monkeypatch):
    def client(token, **more):
        auth = {"type": "api_key", "apiKey": token}
        transport = {"type": "http", "url": str(http.base_url), "auth": auth, **more}
        return OpenLineageClient(config={"transport": transport})

    def run_event(number, state, **datasets):
        facets = {
            "ownership": ownership_job.OwnershipJobFacet([ownership_job.Owner("user:ann@example.com")]),
            "sql": sql_job.SQLJobFacet("COPY orders TO 's3://b' CREDENTIALS 'hunter2'"),
        }
        job, run = event_v2.Job("airflow", "export", facets), event_v2.Run(str(UUID(int=number)))
        return event_v2.RunEvent(eventTime=NOW.isoformat(), run=run, job=job, eventType=state, **datasets)

    def stored():
        files = (path for path in tmp_path.rglob("*.json*") if path.is_file())
        return b"".join((gzip.open if path.suffix == ".gz" else open)(path, "rb").read() for path in files)

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    options = Options(refresh_on_start=False, editor_token=EDITOR, viewer_token=VIEWER)
    service, batches = Service(Settings(data_dir=tmp_path), options), []
    service.events._on_folded = lambda: batches.append(1)
    with client_of(service, Authorization=f"Bearer {EDITOR}") as http:
        plain, zipped = client(EDITOR), client(EDITOR, compression="gzip")
        target = event_v2.OutputDataset("postgres://ann:hunter2@crm:5432", "public.orders")
        for number in range(20):
            zipped.emit(run_event(number, event_v2.RunState.COMPLETE, outputs=[target]))
            plain.emit(run_event(number, event_v2.RunState.START, inputs=[event_v2.InputDataset(UC, ORDERS)]))
        with pytest.raises(requests.HTTPError, match="403"):
            client(VIEWER).emit(run_event(99, event_v2.RunState.START))
        assert http.post("/api/v1/lineage", json={"job": {}}).status_code == 400
        eventually(lambda: batches and not Inbox(WorkspaceStore.of_imports(tmp_path).directory).has_events())
        impact = http.get("/api/v1/impact", params={"asset": ORDERS}).json()

    assert [(each["name"], each["owner"], each["imported_from"]) for each in impact["affected"]] == [
        ("public.orders", None, "http-events"),
        ("export", "ann@example.com", "http-events"),
    ]
    assert len(batches) < 5
    assert b"public.orders" in stored()
    assert b"hunter2" not in stored()


@pytest.mark.scenario
def test_a_purge_takes_what_events_said_of_an_excluded_table_and_leaves_its_edges(workspace, estate):
    estate.table(ORDERS)
    estate.table(pay := "hr.people.pay")
    workspace.scan()
    target = dataset(UC, pay, schema={"fields": [{"name": "bonus", "type": "int"}]})
    events = lines(event("pay", 1, "COMPLETE", [dataset(UC, ORDERS)], [target]))
    imported(workspace.data_dir, "openlineage", {"a.jsonl": events})
    assert workspace.scan(exclude=["hr"]).values("lg:useStatus") == {ORDERS: "in-use"}

    purge(WorkspaceStore.of(workspace.data_dir, str(estate.workspace_id)), "hr")

    kept = [gzip.decompress(path.read_bytes()) for path in workspace.data_dir.rglob("openlineage-*.gz")]
    assert kept and not any(b"bonus" in each for each in kept)
