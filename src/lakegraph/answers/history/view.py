"""One graph, as far as a diff compares it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple

from pyoxigraph import QueryResultsFormat, QuerySolutions, Store

from lakegraph.answers.basis import basis_of
from lakegraph.model.iris import parse
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.sparql.catalogue import ask, load_query
from lakegraph.sparql.coverage import CoverageMap

_COLUMN, _RELATION = "urn:lakegraph:column:", "urn:lakegraph:relation:"
# The metastore, catalog, schema and table.
_PARTS_OF_A_RELATION = 4


@dataclass
class Asset:
    iri: str
    type: str
    name: str
    fqn: str | None = None
    id: str | None = None
    created: str | None = None
    stub: str | None = None
    is_stale: bool = False
    is_backfilled: bool = False
    is_browse_only: bool = False
    grants_seen: str | None = None
    imported_from: str | None = None
    # The reason for each source that missed something of it.
    gaps: dict[str, str] = field(default_factory=dict)

    @property
    def ref(self) -> str:
        """What to type to ask about it. Another workspace's job may have the id of one of ours."""
        if self.fqn or self.stub == "other-workspace":
            return self.fqn or self.iri
        return f"{self.type.lower()}:{self.id if self.imported_from else name_in(self.iri)}"

    @property
    def identity(self) -> tuple[str, str | None]:
        """What stays when it is renamed."""
        return self.iri.partition("/")[0], self.id


class Fact(NamedTuple):
    """Something of which an asset has one value, such as its owner, or one tag of one column."""

    what: str
    column: str | None = None
    item: str | None = None


class ComparedEdge(NamedTuple):
    start: str
    edge: str
    end: str


@dataclass(frozen=True)
class Evidence:
    is_defined: bool = False
    # These two are of what lineage observed.
    last_seen: str | None = None
    is_current: bool = False

    def __or__(self, other: "Evidence") -> "Evidence":
        last_seen = max(self.last_seen or "", other.last_seen or "") or None
        return Evidence(self.is_defined or other.is_defined, last_seen, self.is_current or other.is_current)


class Focus(NamedTuple):
    """One rule on one node."""

    iri: str
    column: str | None
    rule: str


@dataclass
class ComparedScan:
    clock: datetime
    setup: dict[str, list[Any]]
    coverage: CoverageMap
    assets: dict[str, Asset]
    facts: dict[str, dict[Fact, str]]
    links: dict[ComparedEdge, Evidence]
    findings: dict[Focus, str]
    unjudged: set[Focus]

    def described(self, iri: str) -> Asset | None:
        asset = self.assets.get(iri)
        return asset if asset and not asset.stub else None


def view_of(store: Store) -> ComparedScan:
    """Without columns, which `add_columns` reads for the few relations where they differ."""
    setup = defaultdict(list)
    for row in ask(store, "diff/scan"):
        setup[row["what"]].append(row["value"])
    assets = _assets(store)
    new_names = _new_names(assets.values())
    findings, unjudged = _findings(store)
    return ComparedScan(
        clock=datetime.fromisoformat(basis_of(store).clock),
        setup=dict(setup),
        coverage=CoverageMap(store),
        assets={iri: asset for iri, asset in assets.items() if iri not in new_names},
        facts=_facts(store),
        links=_links(store, new_names),
        findings={focus: text for focus, text in findings.items() if focus.iri not in new_names},
        unjudged=unjudged,
    )


def unparsed_rows(store: Store, name: str) -> Iterator[bytes]:
    """Lines of tab-separated terms, which are several times cheaper than parsed rows."""
    solutions = store.query(load_query(QUERIES_DIR / f"{name}.rq").text)
    assert isinstance(solutions, QuerySolutions)
    return islice(BytesIO(solutions.serialize(format=QueryResultsFormat.TSV) or b""), 1, None)


def column_digests(store: Store) -> Counter[str]:
    """For each relation, a number that changes with its columns."""
    digests: Counter[bytes] = Counter()
    for line in unparsed_rows(store, "diff/column-outline"):
        *relation, _ = line.split(b"/", _PARTS_OF_A_RELATION)
        digests[b"/".join(relation)] += hash(line)
    start = f"<{_COLUMN}".encode()
    return Counter(
        {_RELATION + key[len(start) :].decode(): n for key, n in digests.items() if key.startswith(start)}
    )


def add_columns(view: ComparedScan, store: Store, relations: Collection[str]) -> None:
    for row in ask(store, "diff/columns", relation=list(relations)):
        name = row["name"].lower()
        values = {
            Fact("column", name): row["type"] or "",
            Fact("comment", name): row["comment"],
            Fact("constraint", name): "NOT NULL" if row["nullable"] is False else None,
            Fact("mask", name): row["mask"] and name_in(row["mask"]),
            Fact("tag", name, row["tag"]): row["tag"] and (row["tag_value"] or ""),
        }
        facts = view.facts.setdefault(row["relation"], {})
        facts |= {fact: value for fact, value in values.items() if value is not None}


def name_in(iri: str) -> str:
    return ".".join(key_in(iri)) or iri


def key_in(iri: str) -> tuple[str, ...]:
    return parse(f"<{iri}>").key


def column_parts(iri: str) -> tuple[str, str]:
    """A column's relation, and its path in that. What lies outside stands for itself."""
    if not iri.startswith(_COLUMN):
        return iri, ""
    relation = "/".join(iri.removeprefix(_COLUMN).split("/")[:_PARTS_OF_A_RELATION])
    return _RELATION + relation, ".".join(key_in(iri)[3:])


def _assets(store: Store) -> dict[str, Asset]:
    assets = {row["iri"]: Asset(**row) for row in ask(store, "diff/assets")}
    for row in ask(store, "diff/marks"):
        if asset := assets.get(row["iri"]):
            setattr(asset, row["mark"], row["value"])
    for row in ask(store, "diff/gaps"):
        if asset := assets.get(row["iri"]):
            asset.gaps.setdefault(row["source"], row["reason"])
    return assets


def _new_names(assets: Collection[Asset]) -> dict[str, str]:
    """A scan of only the place that an asset moved to still carries it forward under its old name."""
    fresh = {asset.identity: asset.iri for asset in assets if asset.id and not (asset.is_stale or asset.stub)}
    return {a.iri: fresh[a.identity] for a in assets if a.is_stale and a.identity in fresh}


def _facts(store: Store) -> dict[str, dict[Fact, str]]:
    values: dict[tuple[str, Fact], list[str]] = defaultdict(list)
    for row in ask(store, "diff/facts"):
        what, item, value = row["what"], row["item"], row["value"]
        # A principal's IRI holds its login whether or not the directory could be read.
        if what in ("owner", "run_as"):
            value = name_in(value)
        elif what == "grant":
            item = name_in(item)
        values[row["iri"], Fact(what, None, item)].append(spelt(value))
    facts: dict[str, dict[Fact, str]] = defaultdict(dict)
    for (iri, fact), several in values.items():
        facts[iri][fact] = ", ".join(sorted(several))
    return dict(facts)


def spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _links(store: Store, new_names: dict[str, str]) -> dict[ComparedEdge, Evidence]:
    links: dict[ComparedEdge, Evidence] = defaultdict(Evidence)
    for row in ask(store, "diff/edges"):
        start, end = (new_names.get(row[name], row[name]) for name in ("start", "end"))
        links[ComparedEdge(start, row["edge"].rpartition("#")[2], end)] |= (
            Evidence(last_seen=row["last_seen"], is_current=bool(row["current"]))
            # An import has an edge or lacks it, whatever lineage could be read.
            if row["origin"] == "observed" and not row["imported_from"]
            else Evidence(is_defined=True)
        )
    return dict(links)


def _findings(store: Store) -> tuple[dict[Focus, str], set[Focus]]:
    """A finding's id holds its asset's name, so they go by rule and node, which can follow a rename."""
    messages, unjudged = defaultdict(list), set()
    for row in ask(store, "diff/findings"):
        focus = Focus(row["focus"], None, row["rule"])
        if focus.iri.startswith(_COLUMN):
            focus = Focus(*column_parts(focus.iri), focus.rule)
        if row["message"] is None:
            unjudged.add(focus)
        else:
            messages[focus].append(f"{row['severity']}: {row['message']}")
    return {focus: " ".join(sorted(several)) for focus, several in messages.items()}, unjudged
