import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import pytest

from lakegraph.building.current import build_and_switch, current_snapshot
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.scan.history import find_scan, kept_scans, snapshot_of
from lakegraph.scan.keeping import delete_scan
from lakegraph.settings import Settings
from lakegraph.store.graph_cache import GraphCache
from lakegraph.store.workspaces import choose_workspace
from tests.support.scanning import Graph
from tests.support.serving import serving

FIRST = {"a.s.one", "b.s.kept"}
SECOND = FIRST | {"a.s.two"}
THIRD = SECOND | {"a.s.three"}


@pytest.fixture
def settings(home):
    return Settings(data_dir=home)


@pytest.fixture
def store(home):
    return choose_workspace(home, None)


def tables(snapshot):
    return Graph(snapshot.open()).named("Table")


def rewrite(store, like, **changes):
    manifest = store.manifest(like).model_copy(update=changes)
    store.manifest_path(manifest.scan_id).parent.mkdir(exist_ok=True)
    manifest.write(store.manifest_path(manifest.scan_id))
    return manifest


def test_scans_are_listed_alike_by_the_command_and_the_route(lakegraph, home, settings, store):
    listed = json.loads(lakegraph(home, "scans", "--format", "json")[1])
    with serving(lambda: current_snapshot(settings), data_dir=home) as url:
        served = httpx.get(f"{url}/api/v1/scans", trust_env=False).json()

    assert served == listed
    assert [(scan["id"][:6], scan["scope"], scan["identity"], scan["current"]) for scan in listed] == [
        ("000001", "*", "scanner@example.com", False),
        ("000002", "*, a", "scanner@example.com", False),
        ("000003", "*, a", "scanner@example.com", True),
    ]
    assert "table_lineage" in listed[0]["incomplete"]
    assert "tables" not in listed[0]["incomplete"]
    assert f"{store.scan_ids()[2]}   current" in lakegraph(home, "scans")[1]


def test_a_scan_is_named_in_many_ways(settings, store):
    ids = store.scan_ids()
    for scan_id, day, hour in zip(ids, (2, 2, 5), (8, 20, 8), strict=True):
        rewrite(store, scan_id, clock=datetime(2026, 3, day, hour, 0, 0, 500, UTC))
    names = {
        "latest": 2,
        "Previous": 1,
        "1": 0,
        "000002": 1,
        ids[0]: 0,
        ids[1][:9]: 1,
        "2026-03-02": 1,
        "2026-03-04": 1,
        "2026-03-05": 2,
        "2026-03-02T08:00": 0,
        "2026-03-02 21:00+02:00": 0,
    }

    assert {name: ids.index(find_scan(settings, name).id) for name in names} == names
    for wrong in ("4", "0", "", "../..", "monday", "2026-03-01"):
        with pytest.raises(UnknownName, match=f"Kept are {', '.join(ids)}"):
            find_scan(settings, wrong)
    with pytest.raises(BadInput, match="no date"):
        find_scan(settings, "2026-02-30")
    for future in ("2999-01-01", "2999-01-01T08:00+02:00", "9999-12-31T23:59-12:00"):
        with pytest.raises(BadInput, match="is in the future"):
            find_scan(settings, future)


@pytest.mark.parametrize(
    "command",
    [
        "query assets",
        "sparql ASK{}",
        "impact a.s.one",
        "orphans",
        "cost",
        "export turtle -o -",
        "serve",
        "diff",
    ],
)
def test_a_wrong_scan_gets_the_choices(lakegraph, three_scans, command):
    option = [] if command == "diff" else ["--scan"]

    status, out, err = lakegraph(three_scans.data_dir, *command.split(), *option, "9")

    assert (status, out) == (2, "")
    assert "There is no scan '9'. Kept are 000001-" in err


def test_an_old_graph_is_rebuilt_once_beside_a_running_scan_and_other_readers(
    lakegraph, home, settings, store, caplog
):
    pointer = store.pointer.read_bytes()

    with store.writing(), ThreadPoolExecutor(3) as readers:
        answers = list(readers.map(lambda _: tables(snapshot_of(settings, "1")), range(3)))

    assert answers == [FIRST] * 3
    assert caplog.text.count("Rebuilding") == 1
    assert store.pointer.read_bytes() == pointer
    listed = json.loads(
        lakegraph(home, "query", "assets", "type=Table", "--scan", "1", "--format", "json")[1]
    )
    assert {row["fqn"] for row in listed} == FIRST


def test_the_previous_graph_needs_no_rebuild_outlives_its_snapshot_and_goes_with_its_scan(
    settings, store, caplog
):
    previous = snapshot_of(settings, "previous")
    shutil.rmtree(store.directory / "snapshots")

    assert tables(previous) == SECOND
    assert "Rebuilding" not in caplog.text
    delete_scan(store, store.scan_ids()[0])
    assert previous.directory.exists()
    delete_scan(store, store.scan_ids()[0])
    assert not previous.directory.exists()


def test_the_cache_is_bounded_and_spares_graphs_in_recent_use(tmp_path):
    cache = GraphCache(tmp_path)

    def add(name):
        cache.get(cache.entry(name, "v"), lambda entry: entry.directory.exists(), lambda draft: None)
        return "".join(sorted(path.stem for path in tmp_path.glob("*.v")))

    for age, name in enumerate("hgfedcba"):
        (tmp_path / f"{name}.v").mkdir()
        os.utime(tmp_path / f"{name}.v", (0, datetime.now(UTC).timestamp() - 10 - age))
    assert add("i") == "bcdefghi"
    for second, name in enumerate("bcdefghi"):
        os.utime(tmp_path / f"{name}.v", (0, second))
    add("b")
    assert add("j") == "bij"


def test_a_scan_that_was_never_finished_is_no_part_of_history(settings, store):
    ids = store.scan_ids()
    rewrite(store, ids[2], scan_id="000004-20300101T000000Z")
    today = datetime.now(UTC).date().isoformat()

    assert [scan.id for scan in kept_scans(settings)] == ids
    assert [find_scan(settings, name).id for name in ("previous", "latest", today)] == [
        *ids[1:],
        ids[2],
    ]

    build_and_switch(store, rewrite(store, ids[2], scan_id="000005-20300102T000000Z"))

    assert find_scan(settings, "previous").id == ids[2]


@pytest.mark.parametrize(
    "pattern", ["current.json", "snapshots/*/graph/*.sst", "snapshots/*/graph/MANIFEST*"]
)
def test_a_damaged_graph_or_pointer_is_rebuilt_from_records(settings, store, pattern):
    for path in store.directory.glob(pattern):
        path.write_bytes(b"{damaged")

    assert tables(current_snapshot(settings)) == THIRD
    assert store.current().scan_id == store.scan_ids()[2]


def test_a_scan_with_damaged_records_says_so_and_leaves_no_graph(settings, store):
    next(store.scans_dir.glob("000001-*/tables-*")).write_bytes(b"damaged")

    with pytest.raises(BadInput, match=r"Scan 000001-\w+ cannot be rebuilt. The record file .*tables-"):
        snapshot_of(settings, "1")

    assert list(store.graph_cache.directory.glob("*/")) == []
