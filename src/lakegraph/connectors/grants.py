"""Direct grants on catalogs, schemas, relations and volumes.

Unity Catalog shows most callers only their own grants, and does not say so. The information schema shows
all to a metastore admin and to the object's owner; REST also to a parent's owner and a holder of MANAGE.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

from lakegraph.connectors.base import Connector, Context
from lakegraph.connectors.describe import gap_triples, moment
from lakegraph.connectors.held import Held, held, keeping_facts_of
from lakegraph.connectors.listing import ODD_REPLY, fields, not_understood
from lakegraph.connectors.namespace import catalog_grant
from lakegraph.connectors.reading import Part, Reading
from lakegraph.databricks.failures import Failure
from lakegraph.databricks.rest import UC, segment
from lakegraph.graph.iris import hashed
from lakegraph.graph.vocab import LG, TRUE, TYPE, Triple, literal, text
from lakegraph.store.records import Key, Record

EVERYONE = "account users"

# A key here is the securable's kind and then its name.
Privileges = dict[str, list[str]]

_SOURCES = {"catalog": "catalogs", "schema": "schemas", "relation": "tables", "volume": "volumes"}
_MANAGE_GRANT = (
    "GRANT USE CATALOG, USE SCHEMA, MANAGE ON CATALOG {catalog} TO {who};"
    " -- only to read others' grants, and it allows changing them too"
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


def _login(name: str) -> str:
    return name.lower() if "@" in name else name


def _identities(reading: Reading) -> set[str]:
    """The scanning identity, and the groups that it is in at any depth."""
    groups = [record for record in reading.after("principals").records() if "members" in record]
    mine = {_login(reading.plan.identity.user), EVERYONE}
    while more := {g["key"][0] for g in groups if not mine.isdisjoint(map(_login, g["members"]))} - mine:
        mine |= more
    return mine


def _metastore_admin(reading: Reading) -> str:
    """Being an admin of the workspace shows no grants."""
    with suppress(Failure):
        return _login(str(reading.rest.get(f"{UC}/metastore_summary").get("owner")))
    return ""


def _in_bulk(reading: Reading) -> dict[Key, Privileges] | None:
    found: dict[Key, Privileges] = defaultdict(lambda: defaultdict(list))
    try:
        for row in reading.rows(_DIRECT_GRANTS):
            name = (part.lower() for part in (row["part1"], row["part2"], row["part3"]) if part)
            found[(row["kind"], *name)][row["grantee"]].append(row["privilege_type"])
    except Failure:
        return None
    return found


def _by_rest(reading: Reading, key: Key) -> Privileges:
    path = f"{UC}/permissions/{'table' if key[0] == 'relation' else key[0]}/{segment(*key[1:])}"
    assignments = reading.rest.items(path, "privilege_assignments", max_results=0)
    return {entry["principal"]: entry.get("privileges") or [] for entry in assignments}


class _Reader:
    def __init__(
        self, reading: Reading, part: Part, securables: Mapping[Key, Held], earlier: Mapping[Key, Record]
    ) -> None:
        self._reading, self._part, self._securables, self._earlier = reading, part, securables, earlier
        self._mine = _identities(reading)
        self._is_admin = _metastore_admin(reading) in self._mine
        self._bulk = _in_bulk(reading)
        self._managed: set[Key] = set()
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
                grantee: sorted({name.upper().replace(" ", "_") for name in names})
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
            grant = "\n".join(catalog_grant(self._reading, key, _MANAGE_GRANT) for key in catalogs)
            raise Failure("denied", reason, grant=grant)

    def _privileges(self, key: Key) -> tuple[Privileges, bool]:
        """And whether they are all that there are."""
        if self._securables[key].record.get("browse_only"):
            return (self._bulk or {}).get(key, {}), False
        if self._bulk is None:
            privileges = self._ask(key)
            return privileges, self._sees_all_by_rest(key, privileges)
        privileges = self._bulk.get(key, {})
        sees_more_by_rest = self._sees_all_by_rest(key, privileges)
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
        return self._is_admin or _login(self._securables[key].record.get("owner", "")) in self._mine

    def _sees_all_by_rest(self, key: Key, own: Privileges) -> bool:
        """Parents are read first, so it is known by now which of them we manage."""
        parents = [("catalog", key[1]), ("schema", *key[1:3])][: len(key) - 2]
        if (
            self._is_mine(key)
            or not self._managed.isdisjoint(parents)
            or any("MANAGE" in names for grantee, names in own.items() if _login(grantee) in self._mine)
        ):
            self._managed.add(key)
        return key in self._managed


def fetch(reading: Reading) -> None:
    by_kind = held(reading, **_SOURCES)
    securables = {(kind, *key): asset for kind, assets in by_kind.items() for key, asset in assets.items()}
    grant = catalog_grant(reading, (), _MANAGE_GRANT)
    with keeping_facts_of(reading, securables) as earlier, reading.part(grant=grant) as part:
        reader = _Reader(reading, part, securables, earlier)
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


GRANTS = Connector("grants", fetch, to_triples, annotates=True)
