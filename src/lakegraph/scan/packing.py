"""Sending a kept scan to another machine, and taking one in."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Literal

from lakegraph.building.current import build_and_switch
from lakegraph.building.mapping import scan_triples
from lakegraph.building.suggesting import check_words, model_records
from lakegraph.insights.model.refinement import kept_answers
from lakegraph.model.errors import BadInput
from lakegraph.model.vocab import LG, is_iri, is_term, text
from lakegraph.scan.history import find_scan
from lakegraph.settings import Settings
from lakegraph.sources.failure import ODD_REPLY
from lakegraph.sources.registry import unknown_sources
from lakegraph.store.files import Damaged
from lakegraph.store.manifest import Manifest
from lakegraph.store.pack import UnsoundPack, read_pack, write_pack
from lakegraph.store.workspaces import WorkspaceStore

_ORIGINS = {text(origin) for origin in ("declared", "parsed", "observed", "inferred")}

Place = Literal["current", "aside", "already-here"]


@dataclass(frozen=True)
class Unpacked:
    """`profile` chooses its workspace where the data directory holds several."""

    scan_id: str
    host: str
    place: Place
    profile: str | None


def pack(settings: Settings, name: str, stream: IO[bytes]) -> str:
    """Returns the id of the scan that was written."""
    scan = find_scan(settings, name)
    write_pack(scan.store.manifest(scan.id), scan.store.scans_dir, stream)
    return scan.id


def unpack(settings: Settings, path: Path) -> Unpacked:
    """The scan is checked and built in a scratch folder, and moved in only when it is whole."""
    if not path.is_file():
        raise BadInput(f"{path} is no file. Name one that `lakegraph pack` wrote.")
    data_dir = settings.data_dir
    made = [folder for folder in (data_dir, *data_dir.parents) if not folder.exists()]
    data_dir.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".unpacking-", dir=data_dir) as scratch:
            return _take_in(settings, path, WorkspaceStore(Path(scratch) / "store"))
    except UnsoundPack as why:
        raise BadInput(f"{path} {why}. Nothing was unpacked. Have `lakegraph pack` write it again.") from None
    finally:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def _take_in(settings: Settings, path: Path, staged: WorkspaceStore) -> Unpacked:
    staged.directory.mkdir(mode=0o700)
    manifest = _without_profile(read_pack(path, staged.scans_dir))
    scan_id, identity = manifest.scan_id, manifest.identity
    home = WorkspaceStore.of(settings.data_dir, identity.workspace_id)
    if not manifest.is_scanned and set(home.directory.parent.glob(f"*/{home.pointer.name}")) - {home.pointer}:
        raise BadInput(f"{path} holds only imports, and {settings.data_dir} has a scan. Unpack it elsewhere.")
    place: Place = "already-here"
    if not _holds(home, manifest):
        # With no profile at all, it could be chosen in place of a local workspace that has the same host.
        profile = settings.profile or f"pack-{identity.workspace_id}"
        named = manifest.model_copy(update={"identity": identity.model_copy(update={"profile": profile})})
        _build(staged, named)
        place = _move(staged, home, scan_id)
    current = home.current_or_latest()
    has_neighbours = len(list(home.directory.parent.glob(f"*/{home.pointer.name}"))) > 1
    return Unpacked(scan_id, identity.host, place, current.profile if current and has_neighbours else None)


def _without_profile(manifest: Manifest) -> Manifest:
    return manifest.model_copy(update={"identity": manifest.identity.model_copy(update={"profile": None})})


def _holds(home: WorkspaceStore, manifest: Manifest) -> bool:
    scan_id = manifest.scan_id
    for store in (home, WorkspaceStore(home.aside_dir / scan_id)):
        if store.manifest_path(scan_id).exists():
            if _without_profile(store.manifest(scan_id)) == manifest:
                return True
            raise BadInput(
                f"{home.directory} has another scan with the id {scan_id}. Unpack into another --data-dir."
            )
    return False


def _build(staged: WorkspaceStore, manifest: Manifest) -> None:
    if unknown := unknown_sources(manifest):
        raise BadInput(
            f"The pack has records of {unknown[0][:80]!r}, an unknown source. "
            "Upgrade lakegraph, or install the package that provides it."
        )
    try:
        for subject, predicate, value in scan_triples(manifest, staged.scans_dir):
            is_sound = value in _ORIGINS if predicate == LG.origin else is_term(value)
            if not (is_sound and is_iri(subject) and is_iri(predicate)):
                raise UnsoundPack("has a record that would put triples of its own into the graph")
        kept_answers(model_records(manifest, staged))
    except (*ODD_REPLY, Damaged, ArithmeticError, OSError, RuntimeError):
        raise UnsoundPack("has records that no scan wrote") from None
    try:
        check_words(manifest.words)
    except (BadInput, UnicodeError):
        raise UnsoundPack("has word lists that no scan accepted") from None
    staged.manifest_path(manifest.scan_id).parent.mkdir(parents=True, exist_ok=True)
    manifest.write(staged.manifest_path(manifest.scan_id))
    build_and_switch(staged, manifest)


def _move(staged: WorkspaceStore, home: WorkspaceStore, scan_id: str) -> Place:
    with home.writing():
        if home.pointer.exists():
            home.aside_dir.mkdir(exist_ok=True)
            staged.directory.rename(home.aside_dir / scan_id)
            return "aside"
        if home.scan_ids():
            raise BadInput(
                f"{home.directory} has a scan that never finished. "
                "Run `lakegraph scan` again, or unpack into another --data-dir."
            )
        # All that can be here is debris of a scan that died. The pointer goes last: it is the switch.
        for part in sorted(staged.directory.iterdir(), key=lambda part: part == staged.pointer):
            shutil.rmtree(home.directory / part.name, ignore_errors=True)
            part.rename(home.directory / part.name)
        return "current"
