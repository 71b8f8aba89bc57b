"""Adding and removing imports. Each change is kept like a scan, which has the last one's records too."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from io import SEEK_END, BytesIO
from pathlib import Path, PurePath

from lakegraph.building.current import build_and_switch
from lakegraph.building.suggesting import users_words
from lakegraph.curation import annotations, domains, holds, saved_views, waivers
from lakegraph.model.errors import BadInput, Conflict, NoSnapshot, UnknownName
from lakegraph.model.names import did_you_mean
from lakegraph.rules.policy_file import load_policy
from lakegraph.scan.exclusions import exclusions
from lakegraph.scan.keeping import delete_expired, pinned_scans
from lakegraph.settings import Settings
from lakegraph.sources.imports.family import IMPORTERS, imports_of, redacted
from lakegraph.sources.imports.importer import LARGEST_IMPORT, Importer, ImportFile
from lakegraph.sources.source import Context
from lakegraph.store.files import Damaged, explaining_a_full_disk
from lakegraph.store.manifest import NO_WORKSPACE, Coverage, Manifest, RecordFile, ScopeRequest
from lakegraph.store.records import Record, encode, read_records, write_lines
from lakegraph.store.snapshot import Snapshot
from lakegraph.store.user_state import Entry, UserState
from lakegraph.store.workspaces import WorkspaceStore, choose_workspace, has_a_scan

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_SMALL_FILE = 2**20
_SAID = (annotations.KIND, domains.KIND, holds.KIND, saved_views.KIND, waivers.KIND)


class Amendment:
    """The current scan, while its imports are changed."""

    def __init__(self, store: WorkspaceStore, before: Manifest, now: datetime) -> None:
        self._store, self._now = store, now
        self.scan_id = store.new_scan_id(now)
        self.files, self.coverage = list(before.files), list(before.coverage)
        self.imports = {file.scope[0]: file for file in imports_of(before)}

    def records(self, name: str) -> Iterator[Record]:
        return read_records(self._store.scans_dir / self.imports[name].path)

    def remove(self, name: str) -> None:
        if old := self.imports.pop(name, None):
            self.files.remove(old)
            self.coverage = [
                row for row in self.coverage if (row.source, row.scope) != (old.source, old.scope)
            ]

    def put(self, kind: str, name: str, records: Sequence[Record]) -> None:
        self.remove(name)
        path, patterns = (
            f"{self.scan_id}/{kind}-0.jsonl.gz",
            [each.pattern for each in exclusions(self._store)],
        )
        write_lines(self._store.scans_dir / path, (encode(redacted(patterns, record)) for record in records))
        self.files.append(RecordFile(source=kind, scope=(name,), path=path, read_at=self._now))
        self.coverage.append(
            Coverage(source=kind, scope=(name,), state="complete", read_at=self._now, records=len(records))
        )


def importer_of(kind: str) -> Importer:
    if kind not in IMPORTERS:
        raise UnknownName(f"There is no kind of import {kind[:80]!r}. It is one of {', '.join(IMPORTERS)}.")
    return IMPORTERS[kind]


def store_for_imports(settings: Settings) -> WorkspaceStore:
    """In a data directory with no scan, a folder that the first scan takes the imports from."""
    if has_a_scan(settings.data_dir):
        return choose_workspace(settings.data_dir, settings.profile)
    return WorkspaceStore.of_imports(settings.data_dir)


@contextmanager
def opened(kind: str, path: Path) -> Iterator[list[ImportFile]]:
    with ExitStack() as stack:
        try:
            paths = importer_of(kind).paths(path)
            files = [_opened(each, stack) for each in paths]
        except OSError as error:
            raise BadInput(f"{error.filename} cannot be read: {error.strerror}.") from None
        yield files


def _opened(path: Path, stack: ExitStack) -> ImportFile:
    """A pipe cannot be read twice, and a folder may have more small files than can be open at once."""
    if path.stat().st_size > _SMALL_FILE:
        return ImportFile(str(path), stack.enter_context(path.open("rb")))
    with path.open("rb") as stream:
        return ImportFile(str(path), BytesIO(ImportFile(str(path), stream).content()))


def add_import(
    settings: Settings, store: WorkspaceStore, kind: str, files: Sequence[ImportFile], name: str | None = None
) -> tuple[str, Snapshot]:
    """Returns its name, and the graph that has it. All is read before anything is written."""
    importer, given = importer_of(kind), name is not None and _checked(name)
    if not files:
        raise BadInput("There is no file to import.")
    for file in files:
        if file.stream.seek(0, SEEK_END) > LARGEST_IMPORT:
            raise file.too_large()
        file.stream.seek(0)
    records = list(importer.read(files))
    first = PurePath(files[0].name)
    chosen = (
        given
        or _slug(importer.default_name(records) or (first.parent.name if files[1:] else first.stem))
        or kind
    )

    def change(amendment: Amendment) -> None:
        if not given and (old := amendment.imports.get(chosen)):
            clash = None
            # With no scan nothing is called unused. A damaged import is mended by importing it again.
            if old.source == kind and store != WorkspaceStore.of_imports(settings.data_dir):
                with suppress(Damaged):
                    clash = importer.clash(amendment.records(chosen), records)
            if clash or old.source != kind:
                raise Conflict(
                    f"An import of {old.source} is named {chosen} already. {f'{clash} ' if clash else ''}"
                    f"Give this one a name of its own, or the name {chosen} to replace that one."
                )
        amendment.put(kind, chosen, records)

    return chosen, amend(settings, store, change)


def remove_import(settings: Settings, store: WorkspaceStore, name: str) -> Snapshot:
    if not store.members() and not store.pointer.exists():
        raise NoSnapshot(f"Nothing has been imported into {settings.data_dir}.")

    def change(amendment: Amendment) -> None:
        if (wanted := name.strip().lower()) not in amendment.imports:
            hint = did_you_mean(wanted[:80], amendment.imports) or " `lakegraph import list` lists them."
            raise UnknownName(f"There is no import named {name[:80]!r}.{hint}")
        amendment.remove(wanted)

    return amend(settings, store, change)


def refuse_several(store: WorkspaceStore) -> None:
    if store.members():
        raise Conflict("An import belongs to one workspace. Choose it with --profile.")


def amend(
    settings: Settings, store: WorkspaceStore, change: Callable[[Amendment], None], *, is_batch: bool = False
) -> Snapshot:
    """If this raises, nothing has changed. A batch of a stream takes the place of the batch before it."""
    refuse_several(store)
    policy = load_policy(settings)
    with explaining_a_full_disk(store.directory), store.writing(is_brief=True):
        if store == WorkspaceStore.of_imports(settings.data_dir):
            _refuse_after_a_first_scan(settings, store)
        store.discard_unfinished()
        now, current = datetime.now(UTC), store.current_or_latest()
        before = store.manifest(current.scan_id) if current else _without_a_scan(settings, now)
        amendment = Amendment(store, before, now)
        try:
            store.begin(amendment.scan_id)
            change(amendment)
            manifest = before.model_copy(
                update={
                    "scan_id": amendment.scan_id,
                    # What was scanned is no younger for it.
                    "clock": before.clock if before.is_scanned else now,
                    "amended_at": now,
                    "is_batch": is_batch,
                    "files": tuple(amendment.files),
                    "coverage": tuple(amendment.coverage),
                }
            )
            manifest.write(store.manifest_path(manifest.scan_id))
            snapshot = build_and_switch(store, manifest, policy=policy)
        except BaseException:
            store.discard_unfinished()
            raise
        with store.deciding_what_stays():
            if is_batch and before.is_batch and before.scan_id not in pinned_scans(store):
                store.manifest_path(before.scan_id).unlink(missing_ok=True)
        delete_expired(store, now)
    return snapshot


@contextmanager
def inheriting_imports(store: WorkspaceStore, state: UserState) -> Iterator[Callable[[Manifest], Manifest]]:
    """Around a scan, which has its lock. The first in a data directory takes over what was imported there."""
    earlier = WorkspaceStore.of_imports(store.directory.parents[1])
    if store.pointer.exists() or not _has_imports(earlier):
        yield partial(_with_imports, store, store)
        return

    def take_over(manifest: Manifest) -> Manifest:
        if store.pointer.exists():  # The scan's first half has them.
            return _with_imports(store, store, manifest)
        _copy_what_people_said(UserState(earlier), state, manifest)
        return _with_imports(store, earlier, manifest)

    with earlier.writing():
        try:
            yield take_over
        finally:
            if store.pointer.exists():
                _empty(earlier)


def _empty(store: WorkspaceStore) -> None:
    """The rest of its folder stays, as events may still be waiting in it."""
    store.pointer.unlink(missing_ok=True)
    for part in (store.scans_dir, store.directory / "snapshots", store.graph_cache.directory):
        shutil.rmtree(part, ignore_errors=True)


def _has_imports(store: WorkspaceStore) -> bool:
    """Once an import that is under way has ended."""
    if not store.directory.exists():
        return False
    with store.writing(is_brief=True):
        return store.pointer.exists()


def _refuse_after_a_first_scan(settings: Settings, unscanned: WorkspaceStore) -> None:
    """A scan that has begun would not take the import over."""
    for store in map(WorkspaceStore, settings.data_dir.glob("workspaces/*/")):
        if store != unscanned:
            with store.writing(is_brief=True):
                if store.pointer.exists():
                    raise Conflict("The first scan has just ended. Try again.")


def _copy_what_people_said(earlier: UserState, state: UserState, manifest: Manifest) -> None:
    before, now = (
        f":{Context(each, manifest.clock).iris.metastore_id}/" for each in (NO_WORKSPACE, manifest.identity)
    )
    if said := [entry for kind in _SAID for entry in earlier.entries(kind)]:
        moved = [Entry(*json.loads(json.dumps(entry).replace(before, now))) for entry in said]
        with state.editing("lakegraph") as edit:
            edit.apply([entry for entry in moved if not edit.get(entry.kind, entry.key)])


def _with_imports(store: WorkspaceStore, earlier: WorkspaceStore, manifest: Manifest) -> Manifest:
    if not (before := earlier.latest_manifest()):
        return manifest
    files = imports_of(before)
    if earlier != store:
        for number, file in enumerate(files):
            path = f"{manifest.scan_id}/{file.source}-{number}.jsonl.gz"
            shutil.copyfile(earlier.scans_dir / file.path, store.scans_dir / path)
            files[number] = file.model_copy(update={"path": path})
    coverage = (row for row in before.coverage if row.source in IMPORTERS)
    return manifest.model_copy(
        update={"files": (*manifest.files, *files), "coverage": (*manifest.coverage, *coverage)}
    )


def _without_a_scan(settings: Settings, now: datetime) -> Manifest:
    return Manifest(
        scan_id="",
        clock=now,
        identity=NO_WORKSPACE,
        window_days=settings.window_days,
        lookback_days=settings.lookback_days,
        lineage_depth=settings.lineage_depth,
        requests=(ScopeRequest(scope=()),),
        coverage=(),
        files=(),
        seconds=0,
        rest_calls=0,
        statements=0,
        words=users_words(settings),
        asked=(),
        excluded=(),
    )


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name := name.strip().lower()):
        raise BadInput(
            f"{name[:80]!r} cannot name an import. Use up to 64 letters, digits, hyphens and underscores, "
            "starting with a letter or digit."
        )
    return name


def _slug(words: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", words.lower()).strip("-_")[:64]
