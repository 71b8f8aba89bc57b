"""Policies that mask, filter, grant or deny by tag. A table's own description does not show them.

Those of the metastore, catalogs and schemas are read. One that is attached to a single table would take a
call for each table, and is not. A policy's conditions are not kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from lakegraph.model.iris import hashed
from lakegraph.model.names import split_name
from lakegraph.model.vocab import LG, TRUE, TYPE, Triple, text
from lakegraph.sources.databricks.access.grants import READ_METADATA_GRANT
from lakegraph.sources.databricks.access.own_privileges import OwnPrivileges
from lakegraph.sources.databricks.catalog.namespace import catalog_grant
from lakegraph.sources.databricks.catalog.per_table import TablesRead
from lakegraph.sources.databricks.client.failures import Invalid
from lakegraph.sources.databricks.client.rest import UC, Json, segment
from lakegraph.sources.databricks.describe import moment
from lakegraph.sources.databricks.listing import dig, fields, not_understood
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.databricks.system.system_tables import metastore_id
from lakegraph.sources.describe import edge
from lakegraph.sources.failure import ODD_REPLY, Failure, Missing
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record, key_of

_TAG_TEST = re.compile(r"has_?tag(?:_?value)?\(\s*'([^'\\]+)'\s*(?:,\s*'[^'\\]*'\s*)?\)", re.I)
_ONLY_JOINERS = re.compile(r"(?:[\s()]|\band\b|\bor\b)*", re.I)
_SHOWING_POLICIES = {"MANAGE", "READ_METADATA"}


def _policies(reading: WorkspaceReading, kind: str, *name: str) -> list[Json]:
    path = f"{UC}/policies/{kind}/{segment(*name)}"
    listed = reading.rest.items(path, "policies", include_inherited=True, max_results=0)
    return [policy for policy in listed if policy.get("for_securable_type", "TABLE") == "TABLE"]


def _record(policy: Json) -> Record:
    function = dig(policy, "column_mask", "function_name") or dig(policy, "row_filter", "function_name")
    return fields(
        name=policy["name"],
        on=policy["on_securable_fullname"].lower(),
        effect=policy["policy_type"].removeprefix("POLICY_TYPE_").lower().replace("_", "-"),
        function=function and function.lower(),
    )


def policy_functions(reading: WorkspaceReading, place: Key) -> list[Key]:
    """Those of the metastore, a catalog or a schema, as far as they can be read."""
    kind = ("METASTORE", "CATALOG", "SCHEMA")[len(place)]
    try:
        records = [*map(_record, _policies(reading, kind, *(place or [metastore_id(reading)])))]
    except (Failure, *ODD_REPLY):
        return []
    return [split_name(record["function"]) for record in records if "function" in record]


def _may_apply(policy: Json, column_tags: set[str] | None) -> bool:
    """It is ruled out only by a condition that needs a column tag which the table is known to lack."""
    for match in policy.get("match_columns") or ():
        condition = match.get("condition") or ""
        needed = {key.lower() for key in _TAG_TEST.findall(condition)}
        is_understood = needed and _ONLY_JOINERS.fullmatch(_TAG_TEST.sub(" ", condition))
        if is_understood and column_tags is not None and needed.isdisjoint(column_tags):
            return False
    return True


def _column_tags(reading: WorkspaceReading) -> dict[Key, set[str]] | None:
    ledger = reading.after("column_tags")
    if {row.state for row in ledger.coverage} != {"complete"}:
        return None
    keys: dict[Key, set[str]] = defaultdict(set)
    for record in ledger.records():
        keys[key_of(record)[:3]].update(key.lower() for key in record.get("tags", ()))
    return keys


def _open_catalogs(reading: WorkspaceReading, ours: OwnPrivileges) -> set[Key]:
    """Those whose policies the identity is shown. A schema's listing leaves the others' out silently."""
    catalogs, grants = reading.after("catalogs"), reading.after("grants")
    if ours.holds_on_metastore("READ METADATA"):
        return set(catalogs.fresh_keys)
    owned = {key_of(record) for record in catalogs.records() if ours.acts_as(record.get("owner", ""))}
    return owned | {
        key_of(record)[1:]
        for record in grants.records()
        if record["key"][0] == "catalog" and key_of(record) in grants.fresh_keys
        for grantee, privileges in (dig(record.get("own") or record.get("all"), "privileges") or {}).items()
        if ours.acts_as(grantee) and not _SHOWING_POLICIES.isdisjoint(privileges)
    }


class _CatalogPolicyReader:
    def __init__(self, reading: WorkspaceReading, part: Part) -> None:
        self._reading, self._part = reading, part
        self._tables: dict[Key, list[Record]] = defaultdict(list)
        for key, table in TablesRead(reading, with_backfilled=False).fresh.items():
            self._tables[key[:2]].append(table)
        self._column_tags = _column_tags(reading)
        self._open_catalogs = _open_catalogs(reading, OwnPrivileges(reading))
        self._failures: dict[Key, Failure] = {}
        self._metastore_failure: Failure | None = None
        self._of_metastore: list[Json] = []
        self._has_found_any = False

    def read_metastore(self) -> None:
        metastore = metastore_id(self._reading)
        try:
            self._of_metastore = _policies(self._reading, "METASTORE", metastore)
        except (Invalid, Missing):
            pass  # Not every metastore can have policies of its own.
        except Failure as failure:
            if failure.state == "unavailable":
                raise
            self._metastore_failure = failure

    def read_schema(self, schema: Key) -> None:
        try:
            self._add(schema, self._of_metastore + _policies(self._reading, "SCHEMA", *schema))
        except Failure as failure:
            self._failures[schema] = failure
            return
        except ODD_REPLY as error:
            self._failures[schema] = not_understood(error)
            return
        if schema[:1] not in self._open_catalogs:
            self._failures[schema] = Failure("denied", "its catalog's policies are not shown to the identity")
        elif not self._metastore_failure:
            self._reading.mark(schema, replaces=True)
        clock = self._reading.plan.clock.isoformat()
        is_whole = schema not in self._failures and not self._metastore_failure
        self._part.add(fields(key=schema, seen_at=clock if is_whole else None))

    def conclude(self, schema_count: int) -> None:
        if self._has_found_any or self._column_tags:
            self._part.remark = "policies that are attached to single tables are not read"
        denied = sorted({key[:1] for key, failure in self._failures.items() if failure.state == "denied"})
        grants = [catalog_grant(self._reading, key, READ_METADATA_GRANT) for key in denied]
        failure, place = self._metastore_failure, "the metastore"
        if failure and failure.state == "denied":
            grants.append(f"GRANT READ METADATA ON METASTORE TO {self._reading.grantee};")
        if self._failures:
            first, failure = min(self._failures.items())
            place = f"{len(self._failures):,} of {schema_count:,} schemas, such as {'.'.join(first)},"
        if failure:
            self._part.needs_grant = bool(grants)
            reason = f"the policies of {place} were not all read: {failure.reason}"
            raise Failure(failure.state, reason, grant="\n".join(grants))

    def _add(self, schema: Key, policies: list[Json]) -> None:
        # A page may repeat an item.
        distinct = {(record["on"], record["name"]): (record, p) for p in policies for record in [_record(p)]}
        self._has_found_any |= bool(distinct)
        for table in self._tables.get(schema, ()) if distinct else ():
            tags = None
            if self._column_tags is not None and not table.get("browse_only"):
                tags = self._column_tags.get(key_of(table), set())
            if over := [record for _, (record, p) in sorted(distinct.items()) if _may_apply(p, tags)]:
                self._part.add({"key": table["key"], "policies": over})


def fetch(reading: WorkspaceReading) -> None:
    listed = reading.after("schemas")
    for key in {key_of(record) for record in listed.records()} - listed.fresh_keys:
        reading.mark(key, replaces=False)
    schemas = sorted(listed.fresh_keys)
    with reading.part() as part:
        reader = _CatalogPolicyReader(reading, part)
        reader.read_metastore()
        reading.each(schemas, reader.read_schema)
        reader.conclude(len(schemas))


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    if len(record["key"]) == 2:
        if moment(record.get("seen_at")) == context.clock:
            yield context.iris.of("schema", *record["key"]), LG.arePoliciesSeen, TRUE
        return
    table = context.iris.of("relation", *record["key"])
    for policy in record["policies"]:
        node = hashed("policy", context.iris.metastore_id, policy["on"], policy["name"])
        yield table, LG.mayFallUnder, node
        yield node, TYPE, LG.CatalogPolicy
        yield node, LG.name, text(policy["name"])
        yield node, LG.policyEffect, text(policy["effect"])
        if "function" in policy:
            yield from edge(table, LG.mayBeGuardedBy, context.iris.named("function", policy["function"]))


CATALOG_POLICIES = WorkspaceSource("catalog_policies", fetch, to_triples, annotates=True)
