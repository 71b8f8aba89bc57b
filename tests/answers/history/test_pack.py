import gzip
import io
import json
import shutil
import stat
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from lakegraph.building.current import current_snapshot
from lakegraph.scan.history import kept_scans, snapshot_of
from lakegraph.scan.packing import pack
from lakegraph.settings import Settings
from lakegraph.simulator.wire import SECRET_MARKER
from lakegraph.store.workspaces import choose_workspace
from tests.support.scanning import Graph

MANIFEST = "lakegraph-pack.json"
INJECTED = "> <urn:x:p> <urn:x:o> .\n<urn:x:s"


@pytest.fixture(scope="module")
def packed(three_scans):
    stream = io.BytesIO()
    pack(Settings(data_dir=three_scans.data_dir), "latest", stream)
    return stream.getvalue()


def members_of(packed):
    with ZipFile(io.BytesIO(packed)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, **options):
    stream = io.BytesIO()
    with ZipFile(stream, "w", **options) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def with_manifest(identity=(), **changes):
    def change(packed):
        members = members_of(packed)
        manifest = json.loads(members[MANIFEST]) | changes
        manifest["identity"].update(identity)
        return zipped(members | {MANIFEST: json.dumps(manifest)})

    return change


def with_file(content, path="000001-20200101T000000Z/tables-9.jsonl.gz", source="tables", mode=stat.S_IFREG):
    def change(packed):
        members, member = members_of(packed), ZipInfo(path)
        member.external_attr = mode << 16
        manifest = json.loads(members[MANIFEST])
        manifest["files"].append({"source": source, "scope": [], "path": path, "read_at": manifest["clock"]})
        records = gzip.compress(content() if callable(content) else json.dumps(content).encode())
        return zipped(members | {MANIFEST: json.dumps(manifest), member: records})

    return change


def view(**fields):
    return {
        "key": ["a", "s", "v"],
        "table_type": "VIEW",
        "sources": [["relation", "a", "s", "one"]],
        **fields,
    }


def unpack(lakegraph, content, tmp_path, data_dir):
    (tmp_path / "scan.pack").write_bytes(content)
    return lakegraph(data_dir, "unpack", tmp_path / "scan.pack")


def named_triples(snapshot):
    return {quad for quad in snapshot.open() if "_:" not in str(quad)}


def test_a_pack_gives_the_same_graph_elsewhere_inherited_records_included(lakegraph, home, tmp_path):
    file, away = tmp_path / "scan.pack", tmp_path / "away"
    assert lakegraph(home, "pack", "-o", file)[0] == 0
    at_home = current_snapshot(Settings(data_dir=home))
    expected, count = named_triples(at_home), len(at_home.open())
    shutil.rmtree(home)

    assert lakegraph(away, "unpack", file)[0] == 0

    snapshot = current_snapshot(Settings(data_dir=away))
    assert sorted(map(str, named_triples(snapshot) ^ expected)) == []
    assert len(snapshot.open()) == count
    assert "b.s.kept" in lakegraph(away, "query", "assets")[1]
    assert "here already" in lakegraph(away, "unpack", file)[2]
    assert [path.name for path in away.iterdir()] == ["workspaces"]


def test_a_pack_holds_no_credentials(packed, three_scans):
    members = members_of(packed)
    manifest = members.pop(MANIFEST)
    text = b"".join([manifest, *map(gzip.decompress, members.values())]).decode()

    assert "nightly" in text
    assert [word for word in (three_scans.simulator.token, SECRET_MARKER, '"prod"') if word in text] == []


def test_a_pack_never_supersedes_local_scans(lakegraph, packed, home, tmp_path):
    settings, later = Settings(data_dir=home), "000009-20300101T000000Z"
    before = kept_scans(settings)

    status, _, err = unpack(lakegraph, with_manifest(scan_id=later)(packed), tmp_path, home)

    assert status == 0
    assert f"--scan {later}" in err
    *local, aside = kept_scans(settings)
    assert (local, aside.id, aside.aside, aside.current) == (before, later, True, False)
    assert choose_workspace(home, None).latest_manifest().scan_id == before[-1].id
    assert Graph(snapshot_of(settings, later).open()).query("scan")[0]["scan"] == later
    status, _, err = unpack(lakegraph, with_manifest(window_days=7)(packed), tmp_path, home)
    assert status == 2
    assert "another scan with the id" in err


def test_another_workspace_is_chosen_by_a_profile_and_odd_text_stays_text(lakegraph, packed, home, tmp_path):
    user = f'x" .\n<urn:x:s{INJECTED}> <urn:x:p> "'
    foreign = with_manifest(identity={"workspace_id": "42", "user": user, "metastore_id": INJECTED})(packed)

    status, _, err = unpack(lakegraph, foreign, tmp_path, home)

    assert status == 0
    assert "--profile pack-42" in err
    graph = Graph(current_snapshot(Settings(data_dir=home).model_copy(update={"profile": "pack-42"})).open())
    assert graph.query("scan")[0]["identity"] == user
    assert graph.select("SELECT ?s { ?s <urn:x:p> ?o }") == set()
    assert len(kept_scans(Settings(data_dir=home).model_copy(update={"profile": "prod"}))) == 3


BAD_PACKS = {
    "empty": (lambda packed: b"", "no lakegraph pack"),
    "truncated": (lambda packed: packed[:-40], "cut short"),
    "beheaded": (lambda packed: packed[40:], "cut short"),
    "corrupted": (lambda packed: packed.replace(b"scanner@", b"scanneR@"), "damaged"),
    "foreign": (lambda packed: zipped({"notes.txt": "hello"}), "no lakegraph pack"),
    "newer": (with_manifest(pack_format=2), "Upgrade lakegraph"),
    "newer records": (with_manifest(format=99), "Upgrade lakegraph"),
    "newer source": (with_file({"key": ["x"]}, source="agents"), "unknown source"),
    "wrong field": (with_manifest(window_days="many"), "window_days is wrong"),
    "no zone": (with_manifest(clock="2026-01-01T00:00:00"), "without a zone"),
    "scan id": (with_manifest(scan_id="../../escaped"), "scan id"),
    "workspace id": (with_manifest(identity={"workspace_id": "../escaped"}), "workspace id"),
    "host": (with_manifest(identity={"host": "javascript:alert(1)"}), "host"),
    "path": (with_file({}, path="../../../escaped.jsonl.gz"), "outside its scans"),
    "link": (with_file({}, mode=stat.S_IFLNK), "holds a link"),
    "stowaway": (lambda packed: zipped(members_of(packed) | {"../escaped": ""}), "other files"),
    "file missing": (lambda packed: zipped({MANIFEST: members_of(packed)[MANIFEST]}), "other files"),
    "deflated": (lambda packed: zipped(members_of(packed), compression=ZIP_DEFLATED), "compressed"),
    "bomb": (with_file(lambda: b" " * (65 << 20)), "expands to a size"),
    "not json": (with_file(lambda: b"{"), "records that no scan wrote"),
    "not a record": (with_file([1]), "records that no scan wrote"),
    "kind": (with_file(view(sources=[[f"x{INJECTED}", "a"]])), "records that no scan wrote"),
    "origin": (with_file(view(sources_origin='x" .\n<urn:x:s> <urn:x:p> "y')), "triples of its own"),
}


@pytest.mark.parametrize("name", BAD_PACKS)
def test_a_bad_pack_is_refused_and_leaves_nothing_behind(lakegraph, packed, tmp_path, name):
    change, message = BAD_PACKS[name]

    status, _, err = unpack(lakegraph, change(packed), tmp_path, tmp_path / "new" / "data")

    assert status == 2
    assert message in err.replace(str(tmp_path), "")
    assert [path.name for path in tmp_path.iterdir()] == ["scan.pack"]


def test_damaged_records_are_not_packed(lakegraph, home, tmp_path):
    for path in home.glob("workspaces/*/scans/*/tables-*"):
        path.write_bytes(path.read_bytes()[:30])

    status, _, err = lakegraph(home, "pack", "-o", tmp_path / "scan.pack")

    assert (status, "damaged" in err) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
