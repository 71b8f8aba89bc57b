"""The changes that can break something, each with what needed the thing in the old graph."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.answers.blind_spots import BlindSpots, blind_spots_of
from lakegraph.answers.history.changes import Change
from lakegraph.answers.history.view import Asset
from lakegraph.answers.impact.impact import Affected, Reader, Verdict, impact
from lakegraph.model.iris import column_of

_MOST_IMPACTS = 200
_MOST_AFFECTED = 50
_GRAVEST_FIRST = ("breaks", "unknown", None, "no-use-observed")


@dataclass(frozen=True)
class ImpactInBrief:
    """`is_cut` says that `affected` or `readers` holds only the first of all that there are."""

    verdict: Verdict
    reason: str
    affected_count: int
    affected: list[Affected]
    readers: list[Reader]
    is_cut: bool


@dataclass(frozen=True)
class Breaking:
    """Named as in the old graph, but `iri` is that of its asset's entry in `removed` or `changed`.

    `impact` is None where there were too many to work out.
    """

    fqn: str | None
    type: str
    ref: str
    iri: str
    column: str | None
    change: str
    old: str | None
    new: str | None
    impact: ImpactInBrief | None


def is_breaking(change: Change) -> bool:
    """Things refer to a job or a dashboard by its id, so a new display name breaks nothing."""
    return change.what in ("asset", "column") and change.change in ("removed", "renamed", "retyped")


def with_impact(store: Store, changes: Sequence[tuple[Asset, Change]]) -> list[Breaking]:
    if not changes:
        return []
    gone = {asset.fqn for asset, change in changes if asset.fqn and not change.column}
    # A schema's impact covers its tables, so they come last and cannot crowd out the rest.
    ordered = sorted(changes, key=lambda each: (each[0].fqn or "").rpartition(".")[0] in gone)
    blind_spots, found = blind_spots_of(store), []
    for rank, (asset, change) in enumerate(ordered):
        column = change.column
        iri = column_of(f"<{asset.iri}>", column) if column else asset.iri
        found.append(
            Breaking(
                fqn=f"{asset.fqn}.{column}" if column else asset.fqn,
                type="Column" if column else asset.type,
                ref=f"{asset.ref}.{column}" if column else asset.ref,
                iri=change.iri,
                column=column,
                change=change.change,
                old=change.old,
                new=change.new,
                impact=_in_brief(store, iri, blind_spots) if rank < _MOST_IMPACTS else None,
            )
        )
    return sorted(
        found, key=lambda each: (_GRAVEST_FIRST.index(each.impact and each.impact.verdict), each.ref)
    )


def _in_brief(store: Store, iri: str, blind_spots: BlindSpots) -> ImpactInBrief:
    answer = impact(store, iri, blind_spots)
    return ImpactInBrief(
        verdict=answer.verdict,
        reason=answer.reason,
        affected_count=len(answer.affected),
        affected=answer.affected[:_MOST_AFFECTED],
        readers=answer.readers[:_MOST_AFFECTED],
        is_cut=max(len(answer.affected), len(answer.readers)) > _MOST_AFFECTED,
    )
