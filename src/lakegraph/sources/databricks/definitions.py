"""What a definition refers to, as a record's fields: the names that are sure, and those that it may need."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from lakegraph.model.vocab import LG, Term, Triple, text
from lakegraph.sources.databricks.catalog.joins import join_field, join_triples
from lakegraph.sources.databricks.catalog.known_tables import known_tables
from lakegraph.sources.databricks.catalog.locations import locations, volume_or_path
from lakegraph.sources.databricks.describe import edges_to
from lakegraph.sources.databricks.lineage.column_uses import defined_column_uses
from lakegraph.sources.databricks.listing import fields
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.sql.references import References
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

_ELSEWHERE = "a name has no table in the workspace's default catalog, and fits one in another"


def in_default_catalog(reading: WorkspaceReading, read: Callable[[str | None], References]) -> References:
    """Under the workspace's default catalog, which need not be the one that the author had."""
    sure = read(None)
    if not (sure.partial or sure.gaps) or not (default := reading.client.default_catalog):
        return sure
    assumed = read(default)
    misplaced = {
        name
        for name in sure.partial - assumed.partial
        if (meant := known_tables(reading).meant_by(name)) and meant.isdisjoint(assumed.tables)
    }
    gaps = (*assumed.gaps, _ELSEWHERE) if misplaced else assumed.gaps
    return replace(assumed, partial=assumed.partial | misplaced, gaps=gaps)


def in_own_schema(reading: WorkspaceReading, key: Key, read: Callable[..., References]) -> References:
    """Short names were resolved in the author's session. The object's own schema is only a guess at that."""
    sure = read(None, None)
    if not sure.gaps:
        return sure
    guessed = read(*key[:2])
    if any(known_tables(reading).meant_by(name) - guessed.tables for name in sure.partial):
        return sure
    return replace(guessed, partial=sure.partial)


def doubt_fields(reading: WorkspaceReading, found: References) -> Record:
    names = set(found.identifiers)
    for doubtful in found.doubtful_texts:
        names |= known_tables(reading).named_in(doubtful)
    # A view's record outlives later scans of other scopes, whose tables it could not know.
    is_final = reading.ledger.source not in ("tables", "functions") or reading.plan.scope.covers(())
    for name in found.partial:
        meant = known_tables(reading).meant_by(name)
        if is_final and any(name[:2]):
            names |= {".".join(key) for key in meant}
        elif meant or name[-1].isidentifier():
            names.add(name[-1])
    return fields(
        may_name=sorted(names) or None,
        gaps=[{"kind": "unparsed", "reason": gap} for gap in found.gaps] or None,
    )


def parsed_sources(reading: WorkspaceReading, found: References) -> Record:
    is_in_catalog = reading.ledger.source in ("tables", "functions")
    place = volume_or_path if is_in_catalog else locations(reading).owner_of
    return {
        "sources": [["relation", *table] for table in sorted(found.tables)]
        + [["function", *function] for function in sorted(found.functions)]
        + [place(path) for path in sorted(found.paths)],
        **doubt_fields(reading, found),
    }


def used_columns(found: References) -> dict[str, list[str]]:
    return {".".join(table): sorted(names) for table, names in found.columns.items()}


def query_fields(reading: WorkspaceReading, found: References) -> Record:
    """For a dashboard, alert or saved query."""
    return {**parsed_sources(reading, found), "used_columns": used_columns(found), **join_field(found)}


def query_triples(asset: Term, record: Record, context: Context) -> Iterator[Triple]:
    yield from edges_to(asset, LG.runsOn, record.get("compute", ()), context)
    yield from edges_to(asset, LG.queries, record.get("sources", ()), context, "parsed")
    yield from defined_column_uses(asset, record, context)
    yield from join_triples(record)
    yield from may_name_triples(asset, record)


def may_name_triples(asset: Term, record: Record) -> Iterator[Triple]:
    for name in record.get("may_name", ()):
        yield asset, LG.mayName, text(name)
