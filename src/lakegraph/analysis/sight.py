"""What limits any statement about who needs what."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pyoxigraph import Store

from lakegraph.analysis.basis import Basis, Gap, basis_of, coverage_gaps
from lakegraph.analysis.labels import labels_of
from lakegraph.sparql.catalogue import ask

LINEAGE_SOURCES = ("table_lineage", "table_use")
COLUMN_SOURCES = ("column_lineage", "column_use")
# These say nothing of dependencies.
_OTHER_SOURCES = (
    *("billing_usage", "billed_writes", "delta", "grants", "keys", "table_tags", "column_tags"),
    "language_model",
)
_MOST_ASSET_GAPS = 50
_LONGEST_SILENCE_DAYS = 3


@dataclass(frozen=True)
class Sight:
    basis: Basis
    sees_all_reads: bool
    events_from: str | None
    has_lineage_stopped: bool
    source_gaps: list[Gap]
    # By the IRI of the asset whose lineage goes on outside the graph.
    cuts: dict[str, Gap]
    lesser_gaps: list[Gap]
    notes: list[str]

    def gaps(self, cut_at: Collection[str] = (), *, of_columns: bool = False) -> list[Gap]:
        sources = [gap for gap in self.source_gaps if of_columns or gap.source not in COLUMN_SOURCES]
        return [*sources, *(gap for asset, gap in self.cuts.items() if asset in cut_at), *self.lesser_gaps]

    def blindness(self, sources: Collection[str]) -> str | None:
        """Why the absence of a read proves nothing, with the grant that would mend it."""
        for gap in self.source_gaps:
            if gap.source in sources:
                grant = f" {' '.join(gap.grant.splitlines())}" if gap.grant else ""
                return f"{gap.source} is {gap.state}: {gap.reason.rstrip('.')}.{grant}"
        return None


def sight_of(store: Store) -> Sight:
    basis, [scan] = basis_of(store), ask(store, "internal/sight")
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
            0, Gap("tables", "*", "stale", f"{reason} {carried['oldest'][:10]}: newer views are not known")
        )
    notes = _doubts_about_lineage(scan, basis) if scan["sees_all_reads"] else []
    if not scan["admin"]:
        notes.append(
            f"{basis.identity} is no workspace admin: jobs and dashboards hidden from it are not known."
        )
    return Sight(
        basis=basis,
        sees_all_reads=scan["sees_all_reads"],
        events_from=scan["events_from"],
        has_lineage_stopped=_has_stopped(scan, basis),
        source_gaps=[gap for gap in coverage_gaps(store) if gap.source not in _OTHER_SOURCES],
        cuts={asset: gap for asset, gap in gaps if gap.state == "lineage-cut"},
        lesser_gaps=lesser,
        notes=notes,
    )


def _has_stopped(scan: dict[str, Any], basis: Basis) -> bool:
    if not scan["events_until"]:
        return True
    silence = datetime.fromisoformat(basis.clock) - datetime.fromisoformat(scan["events_until"])
    return silence.days >= _LONGEST_SILENCE_DAYS


def _doubts_about_lineage(scan: dict[str, Any], basis: Basis) -> list[str]:
    """A lineage table that was enabled lately, or has stopped filling, reads without any error."""
    if not scan["events_from"]:
        return ["Table lineage holds no event at all. Check that it is being recorded."]
    clock = datetime.fromisoformat(basis.clock)
    first, last = (datetime.fromisoformat(scan[name]) for name in ("events_from", "events_until"))
    doubts = []
    if (clock - first).days < basis.window_days:
        doubts.append(f"Lineage begins on {first:%Y-%m-%d}, inside the window: earlier reads are not known.")
    if _has_stopped(scan, basis):
        doubts.append(f"Lineage ends on {last:%Y-%m-%d}. Check that it is still being recorded.")
    return doubts
