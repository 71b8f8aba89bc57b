"""The gaps and doubts that close every answer about who needs what. `queries/derive/` decides them."""

from collections.abc import Collection
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.answers.basis import NO_SCAN, Basis, Gap, basis_of, steps_by_gap
from lakegraph.answers.labels import labels_of
from lakegraph.model.kinds import listings_of, sources_of
from lakegraph.sparql.catalogue import ask
from lakegraph.store.manifest import MODEL_SOURCE

COLUMN_SOURCES = sources_of("feedsInto", "hasReader", on="Column")
# These say nothing of dependencies.
_OF_COST = sources_of("hasCharge", "wroteInWindow", "hasCostTag", "estimatedFor")
_OTHER_SOURCES = (*_OF_COST, *sources_of("sizeBytes", "hasGrant", "hasTag"), MODEL_SOURCE)
_MOST_ASSET_GAPS = 50


@dataclass(frozen=True)
class UseDoubt:
    doubt: str
    step: str


@dataclass(frozen=True)
class BlindSpots:
    basis: Basis
    sees_all_reads: bool
    # What keeps every table from being judged, each with the step that would settle it.
    doubts: list[UseDoubt]
    # Each with the step that would close it.
    source_gaps: dict[Gap, str]
    # By the IRI of the asset whose lineage goes on outside the graph.
    cuts: dict[str, Gap]
    lesser_gaps: list[Gap]
    notes: list[str]

    def gaps(self, cut_at: Collection[str] = (), *, of_columns: bool = False) -> list[Gap]:
        if not self.basis.is_scanned:
            return [NO_SCAN, *self.lesser_gaps]
        sources = [gap for gap in self.source_gaps if of_columns or gap.source not in COLUMN_SOURCES]
        return [*sources, *(gap for asset, gap in self.cuts.items() if asset in cut_at), *self.lesser_gaps]


def blind_spots_of(store: Store) -> BlindSpots:
    basis, [scan] = basis_of(store), ask(store, "internal/scan-reach")
    rows = ask(store, "internal/asset-gaps")
    labels = labels_of(store, {row["asset"] for row in rows})
    gaps = [
        (label.iri, Gap(row["source"], label.ref, row["state"], f"{label.name}: {row['reason']}"))
        for row in rows
        if (label := labels.get(row["asset"]))
    ]
    # Coverage has the count of these, and `query gaps` has them all.
    lesser = [gap for _, gap in gaps if gap.state != "lineage-cut"][:_MOST_ASSET_GAPS]
    if "*" not in basis.scope.split(", "):
        reason = "views elsewhere are known only where lineage shows them"
        lesser.insert(0, Gap("scope", basis.scope, "partial", f"only this was scanned: {reason}"))
    [carried] = ask(store, "internal/carried-scopes")
    if carried["count"]:
        reason = f"{carried['count']:,} scopes, such as {carried['example']}, are known from scans as old as"
        lesser.insert(
            0,
            Gap(
                listings_of("Table")[0],
                "*",
                "stale",
                f"{reason} {carried['oldest'][:10]}: newer views are not known",
            ),
        )
    doubts = [UseDoubt(**row) for row in ask(store, "internal/scan-doubts")]
    if not basis.is_scanned:
        doubts = [UseDoubt(NO_SCAN.reason, str(NO_SCAN.grant))]
    notes = [
        f"No table can be called unused, since {each}." for each in dict.fromkeys(d.doubt for d in doubts)
    ][:3]
    if basis.is_scanned and not scan["admin"]:
        notes.append(
            f"{basis.identity} is no workspace admin: jobs and dashboards hidden from it are not known."
        )
    return BlindSpots(
        basis=basis,
        sees_all_reads=scan["sees_all_reads"],
        doubts=doubts,
        source_gaps={
            gap: step for gap, step in steps_by_gap(store).items() if gap.source not in _OTHER_SOURCES
        },
        cuts={asset: gap for asset, gap in gaps if gap.state == "lineage-cut"},
        lesser_gaps=lesser,
        notes=notes,
    )
