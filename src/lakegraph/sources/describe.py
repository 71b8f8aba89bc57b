"""The triples that all kinds of asset and edge have in common."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache

from lakegraph.model.iris import hashed, is_securable
from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, literal, text, url
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_PLAIN_FIELDS = {
    "state": LG.state,
    "subtype": LG.subtype,
    "location": LG.location,
    "workspace_path": LG.workspacePath,
}


def identify(asset: Term, kind: str, name: str) -> Iterator[Triple]:
    yield asset, TYPE, LG[kind]
    yield asset, LG.kind, text(kind)
    yield asset, LG.name, text(name)


def describe(asset: Term, kind: str, record: Record, context: Context, console_url: str) -> Iterator[Triple]:
    yield from identify(asset, kind, str(record.get("name") or record["key"][-1]))
    yield asset, LG.consoleUrl, url(console_url)
    if is_securable(asset):
        yield asset, LG.fqn, text(".".join(record["key"]))
    else:
        yield asset, LG.workspaceId, text(context.identity.workspace_id)
    yield from properties(asset, record, **_PLAIN_FIELDS)
    if "id" in record:
        yield asset, LG.id, text(str(record["id"]))
    if comment := str(record.get("comment", "")).strip():
        yield asset, LG.comment, text(comment)
    for name, predicate in (("created", LG.createdAt), ("updated", LG.updatedAt)):
        if when := moment(record.get(name)):
            yield asset, predicate, literal(when)
    if record.get("browse_only"):
        yield asset, LG.isBrowseOnly, TRUE
    yield from _people(asset, record, context)


def properties(subject: Term, record: Record, **predicates: Term) -> Iterator[Triple]:
    for name, predicate in predicates.items():
        if name in record:
            yield subject, predicate, literal(record[name])


def edge(start: Term, predicate: Term, end: Term, origin: str = "declared") -> Iterator[Triple]:
    yield from evidenced(hashed("evidence", start, predicate, end, origin), start, predicate, end, origin)


def evidenced(evidence: Term, start: Term, predicate: Term, end: Term, origin: str) -> Iterator[Triple]:
    yield start, predicate, end
    yield evidence, TYPE, LG.Evidence
    yield evidence, LG["from"], start
    yield evidence, LG.edge, predicate
    yield evidence, LG.to, end
    yield evidence, LG.origin, text(origin)


def edges_to(
    start: Term, predicate: Term, ends: Sequence[Sequence[str]], context: Context, origin: str = "declared"
) -> Iterator[Triple]:
    """Edges to assets that are each given as a kind and then a name."""
    for kind, *key in ends:
        end = context.iris.of(kind, *key)
        if kind == "path":
            yield from storage_path(end, key[0])
        yield from edge(start, predicate, end, origin)


def doubt_triples(assets: Iterable[Term], way: Term, doubt: str, step: str) -> Iterator[Triple]:
    check = hashed("use-check", doubt, step)
    yield check, TYPE, LG.UseCheck
    yield check, LG.way, way
    yield check, LG.doubt, text(doubt)
    yield check, LG.step, text(step)
    yield from ((asset, LG.hasDoubt, check) for asset in assets)


def gap_triples(asset: Term, source: str, kind: str, reason: str) -> Iterator[Triple]:
    gap = hashed("gap", asset, source, reason)
    yield asset, LG.hasGap, gap
    yield gap, TYPE, LG.Gap
    yield gap, LG.source, text(source)
    yield gap, LG.gapKind, text(kind)
    yield gap, LG.reason, text(reason)


def storage_path(asset: Term, path: str) -> Iterator[Triple]:
    yield from identify(asset, "StoragePath", path)
    yield asset, LG.location, text(path)


def moment(value: object) -> datetime | None:
    """Databricks gives times as epoch milliseconds or ISO text, and sometimes 0 for none."""
    try:
        if isinstance(value, str) and not value.isdecimal():
            parsed = datetime.fromisoformat(value)
            return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        if isinstance(value, int | float | str) and int(value) > 0:
            return datetime.fromtimestamp(int(value) / 1000, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None


@lru_cache(maxsize=1 << 14)
def instant(milliseconds: int) -> Term:
    """An event's time. The columns of a table mostly share theirs."""
    return literal(datetime.fromtimestamp(milliseconds / 1000, UTC))


def age_in_days(milliseconds: int, context: Context) -> float:
    return round((context.clock.timestamp() - milliseconds / 1000) / 86_400, 4)


def _people(asset: Term, record: Record, context: Context) -> Iterator[Triple]:
    for name, predicate in (("creator", LG.isCreatedBy), ("run_as", LG.runsAs)):
        if name in record:
            yield asset, predicate, context.iris.principal(record[name])
    folders = record.get("workspace_path", "").removeprefix("/Workspace").split("/")
    candidates = {
        "declared": record.get("owner"),
        "creator": None if is_securable(asset) else record.get("creator"),
        "home-folder": folders[2] if folders[1:2] == ["Users"] and len(folders) > 2 else None,
    }
    for basis, owner in candidates.items():
        if owner:
            yield asset, LG.isOwnedBy, context.iris.principal(owner)
            yield asset, LG.ownerBasis, text(basis)
            return
