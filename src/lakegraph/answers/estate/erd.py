"""The tables of a scope, with the keys and the lineage between them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pyoxigraph import Store

from lakegraph.answers.basis import Basis, Gap, basis_of, coverage_gaps
from lakegraph.answers.estate.diagram import Diagram, EdgeKind, ErdColumn, ErdEdge, ErdTable
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.iris import parse
from lakegraph.model.kinds import listings_of, sources_of
from lakegraph.model.names import did_you_mean
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.lookup import check_fits, find_fqn
from lakegraph.sparql.parameters import Parameter, normalise_fqn

Row = dict[str, Any]
# Each table's fqn, by its IRI.
Names = Mapping[str, str]


@dataclass(frozen=True)
class Erd(Diagram):
    # All those of the scope, so that another can be chosen.
    domains: list[str]
    counts: dict[str, int]
    gaps: list[Gap]
    basis: Basis


def erd(
    store: Store,
    scopes: Sequence[str] = (),
    domain: str | None = None,
    kinds: Collection[EdgeKind] | None = None,
) -> Erd:
    """Each scope is a catalog, a schema or a table. An edge is kept only if both of its ends are."""
    names = _in_scope(store, scopes)
    labels = {(row["relation"], row["kind"]): row["value"] for row in _ask(store, "labels", names)}
    domains = sorted({value for (_, kind), value in labels.items() if kind == "domain"})
    if domain is not None:
        wanted = _known_domain(domain, domains)
        names = {iri: fqn for iri, fqn in names.items() if labels.get((iri, "domain")) in wanted}
    facts = {row["relation"]: row for row in _ask(store, "facts", names)}
    columns, declared, implicit = (
        _grouped(_ask(store, query, names), "relation")
        for query in ("columns", "declared-keys", "implicit-keys")
    )
    tables = [
        _table(fqn, facts[iri], labels, _columns(columns[iri], declared[iri], implicit[iri]))
        for iri, fqn in names.items()
    ]
    kinds = tuple(EdgeKind) if kinds is None else kinds
    edges: list[ErdEdge] = []
    for iri, fqn in names.items():
        edges += _declared_edges(fqn, declared[iri], names, columns) if EdgeKind.DECLARED in kinds else ()
        edges += _implicit_edges(fqn, implicit[iri], names) if EdgeKind.IMPLICIT in kinds else ()
    if EdgeKind.LINEAGE in kinds:
        edges += _lineage_edges(_ask(store, "lineage", names), names)
    counts = {kind.value: sum(edge.kind is kind for edge in edges) for kind in EdgeKind if kind in kinds}
    sources = [
        *listings_of("Table"),
        *sources_of("hasKey"),
        *(sources_of("readsFrom") if EdgeKind.LINEAGE in kinds else ()),
    ]
    return Erd(tables, edges, domains, counts, coverage_gaps(store, *sources), basis_of(store))


def _ask(store: Store, query: str, names: Names) -> list[Row]:
    return ask(store, f"erd/{query}", relation=list(names)) if names else []


def _grouped(rows: list[Row], key: str) -> defaultdict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def _in_scope(store: Store, scopes: Sequence[str]) -> Names:
    for scope in scopes:
        nodes = find_fqn(store, scope)
        if not {parse(str(node)).kind for node in nodes} & {"catalog", "schema", "relation"}:
            raise BadInput(f"{scope} is no catalog, schema, table or view. Name one of those.")
        check_fits(store, Parameter("scope", described=True), scope, nodes)
    wanted = {normalise_fqn(scope) for scope in scopes}
    return {
        row["iri"]: row["fqn"]
        for row in ask(store, "erd/tables")
        if not wanted or any(".".join(row["fqn"].split(".")[:depth]) in wanted for depth in (1, 2, 3))
    }


def _known_domain(domain: str, domains: list[str]) -> list[str]:
    if spellings := [known for known in domains if known.casefold() == domain.strip().casefold()]:
        return spellings
    raise UnknownName(
        f"No table of this scope is in the domain {domain!r}.{did_you_mean(domain, domains)} "
        f"Its domains are: {', '.join(domains) or 'none'}."
    )


def _table(fqn: str, facts: Row, labels: Mapping[tuple[str, str], str], columns: list[ErdColumn]) -> ErdTable:
    domain, tier, suggested = (labels.get((facts["relation"], k)) for k in ("domain", "tier", "description"))
    return ErdTable(
        fqn=fqn,
        name=facts["name"],
        type=facts["type"],
        description=facts["comment"] or suggested,
        is_description_suggested=bool(suggested and not facts["comment"]),
        domain=domain,
        tier=tier,
        has_pii=facts["is_sensitive"] or (False if columns else None),
        size_bytes=facts["size_bytes"],
        rows=facts["rows"],
        columns=columns,
    )


def _columns(columns: list[Row], declared: list[Row], implicit: list[Row]) -> list[ErdColumn]:
    primary = {row["column"] for row in declared if not row["parent"]}
    foreign = {row["column"] for row in declared if row["parent"]}
    suggested = {row["column"] for row in implicit}
    return [
        ErdColumn(name, row["type"], row["description"], name in primary, name in foreign, name in suggested)
        for row in columns
        for name in [row["name"]]
    ]


def _declared_edges(
    fqn: str, rows: list[Row], names: Names, columns: Mapping[str, list[Row]]
) -> Iterator[ErdEdge]:
    for members in _grouped([row for row in rows if row["parent"] in names], "key").values():
        parent = members[0]["parent"]
        spellings = {row["name"].lower(): row["name"] for row in columns[parent]}
        # A column can be part of several foreign keys.
        pairs = {
            row["column"]: spellings.get(referenced[-1], referenced[-1])
            for row in members
            if row["referenced"]
            and ".".join((referenced := parse(f"<{row['referenced']}>").key)[:3]) == names[parent]
        }
        own = tuple(dict.fromkeys(row["column"] for row in members))
        yield ErdEdge(EdgeKind.DECLARED, fqn, names[parent], own, tuple(pairs.values()), members[0]["name"])


def _implicit_edges(fqn: str, rows: list[Row], names: Names) -> Iterator[ErdEdge]:
    keys = defaultdict(list)
    for row in rows:
        if row["parent"] in names:
            keys[row["parent"], None if row["method"] == "composite" else row["column"]].append(row)
    for (parent, _), members in keys.items():
        own, referenced = (tuple(row[end] for row in members) for end in ("column", "ref_column"))
        confidence = min(row["confidence"] for row in members)
        yield ErdEdge(EdgeKind.IMPLICIT, fqn, names[parent], own, referenced, confidence=confidence)


def _lineage_edges(rows: list[Row], names: Names) -> Iterator[ErdEdge]:
    flows: dict[tuple[str, str], bool] = defaultdict(bool)
    for row in rows:
        if row["target"] in names and row["target"] != row["relation"]:
            flows[names[row["relation"]], names[row["target"]]] |= row["is_current"]
    for (source, target), is_current in sorted(flows.items()):
        yield ErdEdge(EdgeKind.LINEAGE, source, target, is_current=is_current)
