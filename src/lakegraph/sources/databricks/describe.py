"""The triples that all kinds of asset in a workspace have in common."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from urllib.parse import quote

from lakegraph.model.iris import is_securable
from lakegraph.model.vocab import LG, TRUE, TYPE, Term, Triple, literal, text, url
from lakegraph.sources.describe import edge, identify
from lakegraph.sources.source import Context
from lakegraph.store.records import Record

_PLAIN_FIELDS = {
    "state": LG.state,
    "subtype": LG.subtype,
    "location": LG.location,
    "workspace_path": LG.workspacePath,
}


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
    if not is_securable(asset):
        yield from cost_tags(asset, record, context)


def tag_triples(subject: Term, predicate: Term, record: Record, context: Context) -> Iterator[Triple]:
    for name, value in record.get("tags", {}).items():
        tag = context.iris.of("tag", name, value)
        yield subject, predicate, tag
        yield tag, TYPE, LG.Tag
        yield tag, LG.tagKey, text(name)
        if value:
            yield tag, LG.tagValue, text(value)


def cost_tags(subject: Term, record: Record, context: Context) -> Iterator[Triple]:
    return tag_triples(subject, LG.hasCostTag, record, context)


def console(context: Context, page: str, *name: str) -> str:
    path = "".join(f"/{quote(part, safe='', errors='replace')}" for part in name)
    return f"{context.identity.host}/{page}{path}?o={context.identity.workspace_id}"


def properties(subject: Term, record: Record, **predicates: Term) -> Iterator[Triple]:
    for name, predicate in predicates.items():
        if name in record:
            yield subject, predicate, literal(record[name])


def edges_to(
    start: Term, predicate: Term, ends: Sequence[Sequence[str]], context: Context, origin: str = "declared"
) -> Iterator[Triple]:
    """Edges to assets that are each given as a kind and then a name."""
    for kind, *key in ends:
        end = context.iris.of(kind, *key)
        if kind == "path":
            yield from storage_path(end, key[0])
        yield from edge(start, predicate, end, origin)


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
