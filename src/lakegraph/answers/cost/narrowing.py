"""The way down: from the whole bill to one team's part of it, and to one resource's part of that."""

from collections.abc import Sequence

from lakegraph.answers.cost.groups import By, Groups
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.chargeback.policy import TeamPolicy
from lakegraph.model.errors import BadInput
from lakegraph.model.names import did_you_mean

_MOST_LISTED = 50


def narrowed(ledgers: Sequence[CostLedger], policy: TeamPolicy, by: By, given: str) -> list[CostLedger]:
    """Each with only the row of this name, and that row's cents as its total. One must have it."""
    every = [Groups(ledger, by, policy) for ledger in ledgers]
    names = {group: groups.name_of(group)["name"] for groups in every for group in groups.members}
    typed = given.strip().casefold()

    def spellings(group: str) -> set[str]:
        about = ledgers[0].books.about(group) if by is By.RESOURCE else None
        refs = [about.fqn or f"{about.type}:{key}" for key in (about.id, about.name)] if about else []
        return {each.casefold() for each in (group, names[group], *refs)}

    matching = sorted(group for group in names if typed in spellings(group))
    if len(matching) > 1:
        raise BadInput(
            f"Several resources are called {given!r}. Give one of {', '.join(matching[:_MOST_LISTED])}."
        )
    if not matching:
        known = sorted(set(names.values()))
        listed = f" There are {', '.join(known)}." if 0 < len(known) <= _MOST_LISTED else ""
        raise BadInput(f"This bill has no {by} {given[:100]!r}.{listed or did_you_mean(given, known)}")
    [group] = matching
    return [
        groups.ledger.only(
            groups.members.get(group, []),
            next((row["amount"] for row in groups.rows() if row["group"] == group), 0.0),
            is_by_team=by is By.TEAM,
        )
        for groups in every
    ]
