"""Direct grants on catalogs, schemas, relations and volumes.

Unity Catalog shows most callers only their own grants, and does not say so. The information schema shows
all to a metastore admin and to the object's owner; REST also to a parent's owner and a holder of MANAGE.
That READ METADATA shows them too is believed only where somebody else's grant has shown up.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TRUE, TYPE, Triple, literal, text
from lakegraph.sources.databricks.access.own_privileges import EVERYONE, OwnPrivileges
from lakegraph.sources.databricks.catalog.namespace import catalog_grant
from lakegraph.sources.databricks.catalog.object_facts import KnownAsset, keeping_facts_of, known_assets
from lakegraph.sources.databricks.client.rest import UC, segment
from lakegraph.sources.databricks.describe import moment
from lakegraph.sources.databricks.listing import fields, not_understood
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.source import WorkspaceSource
from lakegraph.sources.describe import gap_triples
from lakegraph.sources.failure import ODD_REPLY, Failure
from lakegraph.sources.reading import Part
from lakegraph.sources.source import Context
from lakegraph.store.records import Key, Record

# A key here is the securable's kind and then its name.
Privileges = dict[str, list[str]]

_SOURCES = {"catalog": "catalogs", "schema": "schemas", "relation": "tables", "volume": "volumes"}
READ_METADATA_GRANT = "GRANT USE CATALOG, USE SCHEMA, READ METADATA ON CATALOG {catalog} TO {who};"
_MANAGE_GRANT = (
    "GRANT USE CATALOG, USE SCHEMA, MANAGE ON CATALOG {catalog} TO {who};"
    " -- READ METADATA showed no grants of others; this does, and allows changing them too"
)
_NO_NAME = "CAST(NULL AS STRING)"
_DIRECT_GRANTS = "\nUNION ALL\n".join(
    f"SELECT '{kind}' AS kind, {catalog} AS part1, {schema} AS part2, {name} AS part3,"
    f" grantee, privilege_type FROM system.information_schema.{view}"
    " WHERE coalesce(inherited_from, 'NONE') = 'NONE'"
    for kind, view, catalog, schema, name in (
        ("catalog", "catalog_privileges", "catalog_name", _NO_NAME, _NO_NAME),
        ("schema", "schema_privileges", "catalog_name", "schema_name", _NO_NAME),
        ("relation", "table_privileges", "table_catalog", "table_schema", "table_name"),
        ("volume", "volume_privileges", "volume_catalog", "volume_schema", "volume_name"),
    )
)
_MOST_FAILURES_IN_A_ROW = 50


def _spelt(privilege: str) -> str:
    return privilege.upper().replace(" ", "_")


def _in_bulk(reading: WorkspaceReading) -> dict[Key, Privileges] | None:
    found: dict[Key, Privileges] = defaultdict(lambda: defaultdict(list))
    try:
        for row in reading.rows(_DIRECT_GRANTS):
            name = (part.lower() for part in (row["part1"], row["part2"], row["part3"]) if part)
            found[(row["kind"], *name)][row["grantee"]].append(row["privilege_type"])
    except Failure:
        return None
    return found


def _by_rest(reading: WorkspaceReading, key: Key) -> Privileges:
    path = f"{UC}/permissions/{'table' if key[0] == 'relation' else key[0]}/{segment(*key[1:])}"
    assignments = reading.rest.items(path, "privilege_assignments", max_results=0)
    return {entry["principal"]: entry.get("privileges") or [] for entry in assignments}


class _GrantReader:
    def __init__(
        self,
        reading: WorkspaceReading,
        part: Part,
        securables: Mapping[Key, KnownAsset],
        earlier: Mapping[Key, Record],
    ) -> None:
        self._reading, self._part, self._securables, self._earlier = reading, part, securables, earlier
        self._ours = OwnPrivileges(reading)
        self._is_admin = self._ours.is_metastore_admin
        self._bulk = _in_bulk(reading)
        self._reads_all_metadata = self._ours.holds_on_metastore("READ METADATA")
        self._with_read_metadata: set[Key] = set()
        self._shown_in_full: set[Key] = set()
        self._failures_in_a_row: list[Failure] = []
        self._seen_in_part: list[Key] = []
        self._spared_calls = False
        self._has_read_any = False

    def read(self, key: Key) -> None:
        record = fields(key=key, id=self._securables[key].record.get("id"))
        try:
            privileges, is_all = self._privileges(key)
        except Failure as failure:
            self._failures_in_a_row.append(failure)
            self._part.add({**record, "gaps": [self._part.unread("its grants", failure)]})
            return
        self._failures_in_a_row, self._has_read_any = [], True
        seen = {
            "read_at": self._reading.plan.clock.isoformat(),
            "privileges": {
                grantee: sorted({_spelt(name) for name in names})
                for grantee, names in sorted(privileges.items())
            },
        }
        if is_all:
            self._part.add({**record, "all": seen})
        else:
            self._seen_in_part.append(key)
            self._part.add(fields(**record, own=seen, all=self._earlier.get(key, {}).get("all")))

    def read_unless_hopeless(self, key: Key) -> None:
        recent = self._failures_in_a_row
        if len(recent) < _MOST_FAILURES_IN_A_ROW or (self._bulk is not None and self._is_mine(key)):
            self.read(key)
        else:
            self._part.cut_short(f"the rest was not tried, after many failures: {recent[-1].reason}")

    def conclude(self) -> None:
        if self._failures_in_a_row and not self._has_read_any:
            self._part.lines.clear()
            raise self._failures_in_a_row[0]
        if hidden := self._seen_in_part:
            catalogs = sorted({key[1:2] for key in hidden})
            reason = (
                f"on {len(hidden):,} of {len(self._part.lines):,} securables, such as "
                f"{'.'.join(min(hidden)[1:])}, only the scanning identity's own grants could be seen"
                + (": scan without --shallow to ask for each table's" if self._spared_calls else "")
            )
            grant = "\n".join(map(self._grant_for, catalogs))
            raise Failure("denied", reason, grant=grant)

    def _grant_for(self, catalog: Key) -> str:
        key = ("catalog", *catalog)
        was_in_vain = key in self._with_read_metadata and key not in self._shown_in_full
        return catalog_grant(self._reading, catalog, _MANAGE_GRANT if was_in_vain else READ_METADATA_GRANT)

    def _privileges(self, key: Key) -> tuple[Privileges, bool]:
        """And whether they are all that there are."""
        if self._securables[key].record.get("browse_only"):
            return (self._bulk or {}).get(key, {}), False
        if self._bulk is None:
            privileges = self._ask(key)
            return privileges, self._sees_all_by_rest(key, privileges)
        privileges = self._bulk.get(key, {})
        sees_more_by_rest = self._sees_all_by_rest(key, privileges)
        if not sees_more_by_rest and key in self._with_read_metadata and len(key) < 4:
            privileges = self._ask(key)
            return privileges, self._sees_all_by_rest(key, privileges)
        if self._is_mine(key) or not sees_more_by_rest:
            return privileges, self._is_mine(key)
        if self._reading.plan.settings.shallow and key[0] == "relation":
            self._spared_calls = True
            return privileges, False
        return self._ask(key), True

    def _ask(self, key: Key) -> Privileges:
        try:
            return _by_rest(self._reading, key)
        except ODD_REPLY as error:
            raise not_understood(error) from None

    def _is_mine(self, key: Key) -> bool:
        return self._is_admin or self._ours.acts_as(self._securables[key].record.get("owner", ""))

    def _sees_all_by_rest(self, key: Key, seen: Privileges) -> bool:
        """Parents are read first, and whatever shows all of a parent's grants is inherited."""
        parents = [("catalog", key[1]), ("schema", *key[1:3])][: len(key) - 2]
        mine = {_spelt(n) for grantee, names in seen.items() if self._ours.acts_as(grantee) for n in names}
        if (
            self._reads_all_metadata
            or "READ_METADATA" in mine
            or self._with_read_metadata.intersection(parents)
        ):
            self._with_read_metadata.add(key)
        if (
            self._is_mine(key)
            or not self._shown_in_full.isdisjoint(parents)
            or "MANAGE" in mine
            or (key in self._with_read_metadata and any(map(self._ours.is_another, seen)))
        ):
            self._shown_in_full.add(key)
        return key in self._shown_in_full


def fetch(reading: WorkspaceReading) -> None:
    by_kind = known_assets(reading, **_SOURCES)
    securables = {(kind, *key): asset for kind, assets in by_kind.items() for key, asset in assets.items()}
    grant = catalog_grant(reading, (), READ_METADATA_GRANT)
    with keeping_facts_of(reading, securables) as earlier, reading.part(grant=grant) as part:
        reader = _GrantReader(reading, part, securables, earlier)
        for kind, assets in by_kind.items():
            fresh = [(kind, *key) for key, asset in assets.items() if asset.is_fresh]
            # A deadline should not cut off the same ones in every scan.
            fresh.sort(key=lambda key: earlier.get(key, {}).get("all", {}).get("read_at", ""))
            reading.each(fresh[:1] if reading.plan.is_probe else fresh, reader.read_unless_hopeless)
        reader.conclude()


def to_triples(record: Record, context: Context) -> Iterator[Triple]:
    securable = context.iris.of(*record["key"])
    for gap in record.get("gaps", ()):
        yield from gap_triples(securable, "grants", gap["kind"], gap["reason"])
    views = {name: record[name] for name in ("all", "own") if name in record}
    if not views:
        return
    extent, widest = next(iter(views.items()))
    read_at = moment(widest["read_at"]) or context.clock
    yield (
        securable,
        LG.grantsSeen,
        text("earlier" if extent == "all" and read_at != context.clock else extent),
    )
    yield securable, LG.grantsReadAt, literal(read_at)
    # Where both have a grantee, our own grants are the newer.
    latest = {grantee: view for view in views.values() for grantee in view["privileges"]}
    for grantee, view in latest.items():
        principal = context.iris.principal(grantee)
        grant = hashed("grant", securable, principal)
        yield securable, LG.hasGrant, grant
        yield grant, TYPE, LG.Grant
        yield grant, LG.isGrantedTo, principal
        for privilege in view["privileges"][grantee]:
            yield grant, LG.privilege, text(privilege)
        if moment(view["read_at"]) != context.clock:
            yield grant, LG.isStale, TRUE
        # No workspace's directory lists this group.
        if grantee == EVERYONE:
            yield principal, TYPE, LG.Group
            yield principal, LG.principalKind, text("group")
            yield principal, LG.login, text(EVERYONE)
            yield principal, LG.name, text(EVERYONE)


GRANTS = WorkspaceSource("grants", fetch, to_triples, annotates=True)
