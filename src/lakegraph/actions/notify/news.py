"""What is worth telling, and whom it concerns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.actions.retire.notices import Notice
from lakegraph.answers.history.breaking import Breaking
from lakegraph.answers.history.diff import Diff
from lakegraph.answers.history.view import column_parts, name_in
from lakegraph.answers.impact.impact import impact
from lakegraph.model.phrases import listed
from lakegraph.rules.policy import Subscription
from lakegraph.sparql.catalogue import ask, rows

Owners = dict[str, set[str]]
_SIGHT = {"complete": 2, "partial": 1}


@dataclass(frozen=True)
class News:
    """`owners` is None for what concerns the scan as a whole. What has an `id` is told once."""

    event: str
    text: str
    owners: set[str] | None = None
    id: str | None = None
    is_notice: bool = False

    def is_for(self, subscription: Subscription) -> bool:
        if self.event not in subscription.events:
            return False
        if self.owners is None or not subscription.owners:
            return True
        return any(owner.casefold() in subscription.owners for owner in self.owners)


def news_of_diff(diff: Diff, old: Store, new: Store) -> list[News]:
    # An asset that changed hands concerns both owners.
    owners: Owners = defaultdict(set)
    for store in (old, new):
        for row in ask(store, "diff/facts"):
            if row["what"] == "owner":
                owners[row["iri"]].add(name_in(row["value"]))
    return [
        *_breaks(diff, old, owners),
        *_violations(diff, new, owners),
        *_access(diff, owners),
        *_coverage(diff),
    ]


def news_of_spend(store: Store) -> list[News]:
    """Each day of a resource is told once, though its finding lasts a week."""
    return [
        News("spend", row["message"], {row["owner"]} - {None}, f"{row['iri']} {row['day']}")
        for row in ask(store, "cost/spikes")
    ]


def news_of_notice(notice: Notice) -> News:
    opening, *_, closing = notice.body.splitlines()
    text = f"Plan {notice.plan}: {opening} {closing}. The tables: {', '.join(notice.tables)}."
    return News("retirement", text, {notice.owner} if notice.owner else set(), notice.id, is_notice=True)


def _breaks(diff: Diff, old: Store, owners: Owners) -> Iterator[News]:
    if unassessed := sum(each.impact is None for each in diff.breaking):
        yield News("breaking", f"There are too many to say whom {unassessed:,} of them affect.")
    for each in diff.breaking:
        head = f"{each.ref} was {each.change}" + (f" ({each.old} → {each.new})" if each.new else "")
        if not each.impact:
            yield News("breaking", f"{head}: impact not worked out.", owners[each.iri])
        elif each.impact.verdict != "no-use-observed":
            names = [a.fqn or a.name for a in each.impact.affected if a.certainty == "certain"]
            affects = f" Among those affected: {', '.join(names[:3])}." * bool(names)
            text = f"{head}: {each.impact.verdict}. {each.impact.reason}{affects}"
            yield News("breaking", text, _concerned(each, old, owners))


def _concerned(change: Breaking, old: Store, owners: Owners) -> set[str]:
    """Its owner, its readers, and the owners of what is certainly affected."""
    assert change.impact
    whole = impact(old, change.ref) if change.impact.is_cut else change.impact
    certain = [each.iri for each in whole.affected if each.certainty == "certain"]
    assets = [_asset_and_column(iri)[0] for iri in certain]
    return {reader.name for reader in whole.readers}.union(*(owners[iri] for iri in (change.iri, *assets)))


def _asset_and_column(iri: str) -> tuple[str, str | None]:
    return column_parts(iri) if iri.startswith("urn:lakegraph:column:") else (iri, None)


def _violations(diff: Diff, new: Store, owners: Owners) -> Iterator[News]:
    unwaived = {
        (*_asset_and_column(row["iri"]), row["rule"])
        for row in rows(new, "findings", severity="violation")
        if not row["waived"]
    }
    for each in diff.findings:
        is_new = each.new and "violation: " not in (each.old or "")
        if is_new and (each.iri, each.column, each.item) in unwaived:
            place = f"{each.ref}.{each.column}" if each.column else each.ref
            message = (each.new or "").removeprefix("violation: ")
            yield News("violations", f"{place}, {each.item}: {message}", owners[each.iri])


def _access(diff: Diff, owners: Owners) -> Iterator[News]:
    gained = defaultdict(list)
    for each in diff.access:
        if each.change == "gained" and each.sensitive_columns:
            gained[each.iri, each.ref, listed(each.sensitive_columns)].append(each.principal)
    for (iri, ref, columns), principals in gained.items():
        text = f"{listed(principals, 5)} can now read {ref}, with the sensitive {columns}."
        yield News("access", text, owners[iri])
    for asset in diff.changed:
        for detail in asset.changes:
            if (detail.what, detail.change) == ("mask", "removed"):
                yield News("access", f"{asset.ref}.{detail.column} lost its mask.", owners[asset.iri])


def _coverage(diff: Diff) -> Iterator[News]:
    for setting in diff.identity:
        shift = f"{setting.what}: {setting.old} → {setting.new}"
        yield News("coverage", f"The scanning identity changed ({shift}). What is hidden looks like dropped.")
    for each in diff.coverage:
        if each.new and _SIGHT.get(each.new, 0) < _SIGHT.get(each.old or "", 0):
            where = each.source if each.scope == "*" else f"{each.source} in {each.scope}"
            yield News("coverage", f"{where} was {each.old} and is {each.new}: {each.reason}")
