"""The rows of each breakdown. Every piece of the bill is in one, so their amounts add up to `billed`."""

from collections import defaultdict
from collections.abc import Callable
from enum import StrEnum
from functools import cached_property
from typing import Any

from lakegraph.answers.cost.allocation import Allocation
from lakegraph.answers.cost.cents import add_up, apportion, costliest_first, rounded, split
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.chargeback.books import Piece
from lakegraph.chargeback.placing import IDLE, UNPLACED, UNTAGGED, Placed, Teams
from lakegraph.chargeback.policy import TeamPolicy
from lakegraph.model.errors import BadInput

Row = dict[str, Any]
ONE_TAG = "tag:"


class By(StrEnum):
    ASSET = "asset"
    SCHEMA = "schema"
    CATALOG = "catalog"
    OWNER = "owner"
    TAG = "tag"
    RESOURCE = "resource"
    PRODUCT = "product"
    TEAM = "team"


_NONE = {By.SCHEMA: "(no schema)", By.CATALOG: "(no catalog)", By.OWNER: "(no owner)", By.TAG: UNTAGGED}
_REMAINDERS = {IDLE, UNPLACED, *_NONE.values()}


def grouping(given: str) -> str:
    """A member of `By`, or `tag:KEY`."""
    word, _, key = (part.strip() for part in str(given).partition(":"))
    if word.lower() == By.TAG and ":" in given:
        return ONE_TAG + key
    if ":" in str(given) or word.lower() not in list(By):
        raise BadInput(f"by cannot be {given!r}. It is one of {', '.join(By)}, or tag:KEY.")
    return By(word.lower())


class Groups:
    """A row's `group` is its resource's or asset's IRI, or else its name. It is no part of an answer."""

    def __init__(self, ledger: CostLedger, by: str, policy: TeamPolicy) -> None:
        self.ledger, self._by, self._books, self._policy = ledger, by, ledger.books, policy
        self.allocation = Allocation(ledger.books.store, ledger)

    @cached_property
    def teams(self) -> Teams | None:
        if self._by.startswith(ONE_TAG):
            return Teams.of_tag(self._books, self._by.removeprefix(ONE_TAG))
        return Teams(self._books, self._policy) if self._by == By.TEAM else None

    @cached_property
    def members(self) -> dict[str, list[Placed]]:
        pieces, found = self.ledger.pieces, defaultdict(list)
        if self._by == By.TEAM and self.ledger.placed is not None:
            placed = self.ledger.placed
        else:
            placed = (
                self.teams.placed(pieces) if self.teams else [Placed(p, self._key(p), p.rule) for p in pieces]
            )
        for each in placed:
            found[each.name].append(each)
        return dict(found)

    def rows(self) -> list[Row]:
        if not self.ledger.has_amounts and self._by not in (By.RESOURCE, By.PRODUCT):
            return []
        rows = self._rows()
        for row in rows:
            exact = row["amount"] if self._by == By.TAG else self._exact(row["group"])
            row |= {"unrounded": exact, "is_remainder": row["group"] in _REMAINDERS}
        return sorted(rows, key=lambda row: (row["is_remainder"], -row["amount"]))

    def name_of(self, group: str) -> Row:
        if self._by in (By.RESOURCE, By.ASSET) and group not in _REMAINDERS:
            about = self._books.about(group)
            name = about.fqn or about.name if self._by == By.ASSET else about.name
            return {"name": name, "type": about.type, "iri": group}
        return {"name": group}

    def _key(self, piece: Piece) -> str:
        if self._by in (By.RESOURCE, By.PRODUCT):
            return str(getattr(piece.line, self._by))
        if piece.kind == "idle":
            return IDLE
        rest = _NONE.get(By(self._by), UNPLACED) if piece.asset else UNPLACED
        if self._by == By.OWNER:
            owned = (piece.asset, piece.job, piece.line.resource)
            return next((owner for iri in owned if iri and (owner := self._books.about(iri).owner)), rest)
        if piece.asset and self._by in (By.SCHEMA, By.CATALOG):
            return getattr(self._books.about(piece.asset), self._by) or rest
        return piece.asset or rest

    def _exact(self, group: str, *kinds: str) -> float:
        pieces = (each.piece for each in self.members.get(group, ()))
        return round(sum((piece.amount for piece in pieces if not kinds or piece.kind in kinds), 0.0), 6)

    def _rows(self) -> list[Row]:
        allocation = self.allocation
        if self._by == By.RESOURCE:
            return [row | _named(row["iri"], row["billed"], row["name"]) for row in allocation.resources()]
        if self._by == By.PRODUCT:
            return [row | _named(row["product"], row["billed"]) for row in allocation.products()]
        if self.teams:
            return self._placed_rows()
        if self._by == By.ASSET:
            rows = [
                _named(iri, amount) | self.name_of(iri) | {"allocated": amount}
                for iri, amount in allocation.of_asset.items()
            ]
            return self._with_the_rest(rows, {"type": None, "iri": None, "allocated": 0.0})
        rows = [row | _named(self._rolled_up(row), row["allocated"]) for row in allocation.roll_up(self._by)]
        empty = dict.fromkeys(("key", "value") if self._by == By.TAG else [self._by])
        return self._with_the_rest(
            rows, empty | {"allocated": 0.0, "producing": 0.0, "querying": 0.0, "assets": 0}
        )

    def _rolled_up(self, row: Row) -> str:
        name = "=".join(filter(None, (row["key"], row["value"]))) if self._by == By.TAG else row[self._by]
        return name or _NONE[By(self._by)]

    def _with_the_rest(self, rows: list[Row], empty: Row) -> list[Row]:
        """Adds what reached no table. A table without an owner counts for the owner of its compute."""
        by_group = {row["group"]: row | {"idle": 0.0, "unallocated": 0.0} for row in rows}

        def add(total: float, column: str | None, is_part: Callable[[Piece], bool]) -> None:
            sums = {
                g: sum(p.amount for p, _, _ in some if is_part(p)) for g, some in sorted(self.members.items())
            }
            parts = {group: amount for group, amount in sums.items() if round(amount, 6)}
            for group, amount in zip(parts, apportion(total, list(parts.values())), strict=True):
                owner = {} if group in _REMAINDERS else {self._by: group}
                new = empty | owner | _named(group, 0.0) | {"idle": 0.0, "unallocated": 0.0}
                row = by_group.setdefault(group, new)
                row |= {"amount": add_up(row["amount"], amount)} | ({column: amount} if column else {})

        if ownerless := by_group.get(_NONE[By.OWNER]):
            total, ownerless["amount"] = ownerless["amount"], 0.0
            add(total, None, lambda piece: bool(piece.asset and not self._books.about(piece.asset).owner))
        add(self.allocation.idle, "idle", lambda piece: piece.kind == "idle")
        add(self.allocation.unallocated, "unallocated", lambda piece: piece.kind == "unallocated")
        return list(by_group.values())

    def _placed_rows(self) -> list[Row]:
        priced = (
            g for g, some in self.members.items() if any(each.piece.line.cost is not None for each in some)
        )
        rows = costliest_first([_named(group, self._exact(group)) for group in priced], "amount", "name")
        # Where idle cost stands apart, it has the cents that it has in every other view.
        apart = [r for r in rows if r["group"] == IDLE and r["amount"] == round(self.ledger.total("idle"), 6)]
        idle = self.allocation.idle if apart else 0.0
        rounded(idle, "amount", apart)
        rounded(self.allocation.billed - idle, "amount", [row for row in rows if row not in apart])
        for row in rows:
            group, by_rule = row["group"], defaultdict[tuple[str, bool], float](float)
            for piece, _, rule in self.members[group]:
                if piece.amount:
                    by_rule[rule, bool(piece.job)] += piece.amount
            parts = {kind: self._exact(group, kind) for kind in ("idle", "unallocated")}
            parts = {"allocated": self._exact(group, "producing", "querying")} | parts
            rules = [
                {"rule": rule, "amount": a, "is_estimate": is_guess}
                for (rule, is_guess), a in by_rule.items()
            ]
            row |= split(row | parts, "amount", *parts)
            row["rules"] = rounded(row["amount"], "amount", costliest_first(rules, "amount", "rule"))
        return rows


def _named(group: str, amount: float | None, name: str | None = None) -> Row:
    """What has no price adds nothing to the bill."""
    return {"group": group, "name": name or group, "amount": amount or 0.0}
