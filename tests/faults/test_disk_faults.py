"""A disk that is full, and files that are damaged or come from a newer lakegraph."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx
import pytest

from tests.faults.site import AFTER, BEFORE, NOTE

TABLES = "SELECT ?fqn { ?table a <urn:lakegraph:vocab#Table> ; <urn:lakegraph:vocab#fqn> ?fqn }"
_LIMITED = """import os, resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # Bytecode would be cut short too, and break later imports.
os.execv(sys.argv[2], sys.argv[2:])"""


def names_in(results):
    return {row["fqn"]["value"] for row in results["results"]["bindings"]}


@pytest.fixture
def room(site, tmp_path):
    """Leaves so many bytes free on a small disk or, where none may be mounted, limits each file to them."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]
    is_mounted = shutil.which("mount") and subprocess.run(mount, capture_output=True).returncode == 0

    @contextmanager
    def room(size):
        if is_mounted:
            (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - size))
        yield () if is_mounted else (sys.executable, "-c", _LIMITED, str(size))
        (disk / "filler").unlink(missing_ok=True)

    try:
        site.data_dir = shutil.copytree(site.data_dir, disk / "data")
        yield room
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_stops_a_scan_or_an_annotation_and_loses_nothing(site, room):
    assert site.answers() == BEFORE
    # No room for the records, and then none for the graph.
    for size in (0, 150_000):
        with room(size) as prefix:
            result = site.run("scan", prefix=prefix)
        assert result.returncode == 2 and "There is no room left in" in result.stderr, result.stderr
        assert (site.answers(), len(site.history()), site.litter()) == (BEFORE, 1, [])

    with room(0) as prefix:
        refused = site.run("annotate", "c.s.b", "--note", "No room.", prefix=prefix)
        answered = site.run("query", "annotations", "--format", "json", prefix=prefix)

    assert refused.returncode == 2 and "Check that the disk has room" in refused.stderr
    assert [row["note"] for row in json.loads(answered.stdout)] == [NOTE]
    assert site.scan().named("Table") == AFTER


def test_a_full_disk_stops_a_judging_by_another_policy_until_there_is_room(site, room, tmp_path):
    (policy := tmp_path / "policy.toml").write_text("format = 1\n[rules]\nno_tags = false\n")
    command = ("query", "findings", "--format", "json")
    assert "no_tags" in site.run(*command).stdout

    with room(0) as prefix:
        refused = site.run(*command, prefix=prefix, LAKEGRAPH_CONFIG=str(policy))
    answered = site.run(*command, LAKEGRAPH_CONFIG=str(policy))

    assert refused.returncode == 2 and "There is no room left in" in refused.stderr, refused.stderr
    assert answered.returncode == 0 and json.loads(answered.stdout) and "no_tags" not in answered.stdout
    assert (site.answers(), site.litter()) == (BEFORE, [])


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def overwrite(path):
    """In the middle, which opening the store does not read."""
    with path.open("r+b") as stream:
        stream.seek(path.stat().st_size // 2)
        stream.write(b"\xff" * 64)


def remove(path):
    path.unlink()


def largest(site, pattern):
    directory = site.store.snapshot(site.store.current().snapshot).directory
    return max(directory.glob(pattern), key=lambda path: path.stat().st_size)


DAMAGE = [
    (harm, pattern)
    for pattern in ("graph/*.sst", "graph/MANIFEST-*")
    for harm in (remove, truncate, overwrite)
]


@pytest.mark.parametrize(("harm", "pattern"), DAMAGE)
def test_a_command_rebuilds_a_damaged_graph(site, harm, pattern):
    harm(largest(site, pattern))

    result = site.run("sparql", TABLES, "--format", "json")

    assert result.returncode == 0 and "Rebuilding it from its records" in result.stderr
    assert names_in(json.loads(result.stdout)) == site.answers() == BEFORE
    assert (site.simulator.statements, site.litter()) == ([], [])


def test_a_running_server_rebuilds_a_damaged_graph(site):
    with site.started("serve", "--port", "0", LAKEGRAPH_REFRESH_ON_START="false") as server:
        url = next(line for line in server.stderr if line.startswith("Serving on")).split()[2]
        with httpx.Client(base_url=url, trust_env=False, timeout=300) as http:
            assert http.get("/sparql", params={"query": TABLES}).is_success
            for harm, pattern in [*DAMAGE, (truncate, "overlaid/*/graph/MANIFEST-*")]:
                harm(damaged := largest(site, pattern))
                before = site.store.current()

                assert names_in(http.get("/sparql", params={"query": TABLES}).json()) == BEFORE, damaged
                assert NOTE in http.get("/api/v1/queries/annotations").text
                assert (site.store.current() == before) == pattern.startswith("overlaid")


def test_truncated_records_are_named_when_they_are_needed_and_a_scan_replaces_them(site):
    for path in site.store.scans_dir.glob("*/*.jsonl.gz"):
        truncate(path)
    assert site.answers() == BEFORE
    remove(largest(site, "graph/*.sst"))

    result = site.run("sparql", TABLES)

    assert result.returncode == 2 and "is missing or damaged. Run `lakegraph scan` again." in result.stderr
    assert site.run("scan", LAKEGRAPH_ROTATION_TABLES="0").returncode == 0
    assert (site.answers(), site.graph().incomplete(), site.litter()) == (AFTER, {}, [])
    assert site.graph().values("lg:sizeBytes").keys() == AFTER


@pytest.mark.parametrize("newer", ["current.json", "user.sqlite"])
def test_a_newer_format_is_refused_untouched(site, newer):
    commands = [("sparql", TABLES), ("annotate", "c.s.b", "--tag", "t")]
    path = site.store.directory / newer
    if newer == "user.sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    else:
        path.write_text(json.dumps({**json.loads(path.read_text()), "format": 99}))
        commands.append(("scan",))

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in site.data_dir.rglob("*")}

    before = contents()
    for command in commands:
        result = site.run(*command)
        assert result.returncode == 2 and "has format 99" in result.stderr and "Upgrade" in result.stderr

    assert (contents(), site.simulator.statements) == (before, [])
