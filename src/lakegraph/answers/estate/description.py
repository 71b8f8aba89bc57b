"""All that the graph says of one asset or column."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyoxigraph import NamedNode, Store

from lakegraph.answers.basis import Basis, Gap, basis_of, coverage_gaps
from lakegraph.answers.labels import Label, labels_of
from lakegraph.curation.subjects import one_asset
from lakegraph.model import iris
from lakegraph.model.kinds import sources_of
from lakegraph.model.names import quoted
from lakegraph.sparql.catalogue import ask

Row = dict[str, Any]
_SOURCES = (
    *sources_of("feedsInto", "hasTag", "hasGrant", "sizeBytes"),
    *sources_of("hasReader", on="Relation"),
)


@dataclass(frozen=True)
class AssetTag:
    key: str
    value: str | None


@dataclass(frozen=True)
class DescribedColumn:
    """A nested field follows its column, and is named by its path."""

    name: str
    data_type: str | None
    nullable: bool | None
    comment: str | None
    masked: bool
    last_read: str | None
    tags: list[AssetTag]
    # The category that is suggested.
    sensitivity: str | None
    made_from: list[str]
    feeds: list[str]
    references: list[str]
    iri: str


@dataclass(frozen=True)
class AssetLink:
    """`direction` is out where the described asset is the edge's subject."""

    direction: str
    edge: str
    other: Label
    origin: str
    current: bool
    last_seen: str | None
    imported_from: str | None


@dataclass(frozen=True)
class AssetFinding:
    rule: str
    severity: str
    message: str
    remedy: str | None
    waiver_reason: str | None
    waiver_expires: str | None


@dataclass(frozen=True)
class AssetInsight:
    kind: str
    column: str | None
    value: str | None
    target: str | None
    method: str
    confidence: float
    reason: str
    decision: str | None
    set_aside: bool
    iri: str


@dataclass(frozen=True)
class AssetAnnotation:
    tags: list[str]
    note: str
    author: str
    updated: str


@dataclass(frozen=True)
class Description(Label):
    # As SQL needs it.
    quoted_name: str | None
    # By the local names of `lg:` terms. What is absent is unknown.
    facts: dict[str, str | int | float | bool]
    tags: list[AssetTag]
    annotation: AssetAnnotation | None
    columns: list[DescribedColumn]
    contains: list[Label]
    connections: list[AssetLink]
    findings: list[AssetFinding]
    rules_not_evaluated: list[str]
    insights: list[AssetInsight]
    gaps: list[Gap]
    basis: Basis


def describe(store: Store, reference: str) -> Description:
    term = one_asset(store, reference)
    iri, key = term[1:-1], iris.parse(term).key
    label, columns = labels_of(store, [iri])[iri], list(_columns(store, iri))
    subjects = [iri, *(column["iri"] for column in columns)]
    tags = defaultdict(list)
    for row in ask(store, "asset/tags", subject=subjects):
        tags[row["subject"]].append(AssetTag(row["key"], row["value"]))
    insights = _insights(store, subjects, {column["iri"]: column["name"] for column in columns})
    unseen = ask(store, "asset/unseen", asset=iri)
    own_gaps = [Gap(row["source"], label.ref, row["state"], row["reason"]) for row in unseen if row["source"]]
    sources = (*_SOURCES, *sources_of("runCount")) if label.type == "Job" else _SOURCES
    contents = [row["other"] for row in ask(store, "map/contents", asset=iri)]
    return Description(
        **vars(label),
        quoted_name=quoted(*key) if label.fqn else None,
        facts={_local(row["property"]): row["value"] for row in ask(store, "asset/facts", asset=iri)},
        tags=tags[iri],
        annotation=_said(ask(store, "asset/annotation", asset=iri)),
        columns=_described(store, columns, tags, insights),
        contains=sorted(labels_of(store, contents).values(), key=lambda each: each.ref) if contents else [],
        connections=_connections(store, iri),
        findings=[AssetFinding(**row) for row in ask(store, "asset/findings", subject=subjects)],
        rules_not_evaluated=[row["rule"] for row in unseen if row["rule"]],
        insights=insights,
        gaps=own_gaps + [gap for gap in coverage_gaps(store, *sources) if _reaches(gap, label)],
        basis=basis_of(store),
    )


def _reaches(gap: Gap, label: Label) -> bool:
    return gap.scope == "*" or f"{label.fqn}.".startswith(f"{gap.scope}.")


def _local(term: str) -> str:
    return term.rpartition("#")[2]


def _columns(store: Store, holder: str, prefix: str = "") -> Iterator[Row]:
    for row in ask(store, "asset/columns", holder=holder):
        name = prefix + row["name"]
        yield row | {"name": name}
        if "<" in (row["data_type"] or ""):
            yield from _columns(store, row["iri"], f"{name}.")


def _described(
    store: Store, columns: list[Row], tags: dict[str, list[AssetTag]], insights: list[AssetInsight]
) -> list[DescribedColumn]:
    links = defaultdict(list)
    for row in ask(store, "asset/column-links", column=[c["iri"] for c in columns]) if columns else ():
        links[row["column"], row["link"]].append(row["fqn"])
    sensitivity = {i.column: i.value for i in insights if i.kind == "sensitivity" and not i.set_aside}
    return [
        DescribedColumn(
            **{name: value for name, value in column.items() if name != "holder"},
            tags=tags.get(column["iri"], []),
            sensitivity=sensitivity.get(column["name"]),
            made_from=links[column["iri"], "from"],
            feeds=links[column["iri"], "to"],
            references=links[column["iri"], "references"],
        )
        for column in columns
    ]


def _insights(store: Store, subjects: list[str], column_names: dict[str, str]) -> list[AssetInsight]:
    rows = ask(store, "asset/insights", subject=subjects)
    targets = labels_of(store, {row["target"] for row in rows if row["target"]})
    plain = ("value", "method", "confidence", "reason", "decision", "set_aside", "iri")
    return [
        AssetInsight(
            kind=_local(row["class"]).removesuffix("Insight").lower(),
            column=column_names.get(row["subject"]),
            target=targets[row["target"]].ref if row["target"] in targets else None,
            **{name: row[name] for name in plain},
        )
        for row in rows
    ]


def _connections(store: Store, iri: str) -> list[AssetLink]:
    rows = ask(store, "edges", asset=NamedNode(iri))
    labels = labels_of(store, {row["iri"] for row in rows})
    return [
        AssetLink(
            row["direction"],
            row["edge"],
            labels[row["iri"]],
            row["origin"],
            row["current"],
            row["last_seen"],
            row["imported_from"],
        )
        for row in rows
        if row["iri"] in labels
    ]


def _said(rows: list[Row]) -> AssetAnnotation | None:
    if not rows:
        return None
    return AssetAnnotation(
        [row["tag"] for row in rows if row["tag"]],
        rows[0]["note"] or "",
        rows[0]["author"],
        rows[0]["updated"],
    )
