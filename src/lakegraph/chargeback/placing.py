"""Giving each piece of the bill to one team, or to one value of a tag, by the first evidence for one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from lakegraph.chargeback.books import UNREAD, Books, Piece, containers_of
from lakegraph.chargeback.policy import TAG_EVIDENCE, TeamPolicy
from lakegraph.model.errors import BadInput
from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TRUE, TYPE, Triple, literal, text

IDLE, UNPLACED, UNTAGGED, NO_VALUE = "(idle)", "(unplaced)", "(untagged)", "(no value)"
# Whoever made a warehouse did not cause the statements on it.
_SERVES_OTHERS = "Warehouse"


class Placed(NamedTuple):
    piece: Piece
    name: str
    rule: str


class Teams:
    def __init__(self, books: Books, policy: TeamPolicy, *, is_of_one_tag: bool = False) -> None:
        self._books, self._policy, self._is_of_one_tag = books, policy, is_of_one_tag
        self._tagged = {
            iri: value for iri, tags in books.tags.items() if (value := self._value_in(tags)) is not None
        }
        self._listed = dict(policy.owners)
        # One spelling for all months: the file's, or else the one that sorts last, such as lower case.
        spellings = [*sorted(self._tagged.values()), *sorted(self._listed.values())]
        self._spelt = {name.casefold(): name for name in spellings}
        self._known_as: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = defaultdict(set)
        self._groups: dict[str, set[str]] = defaultdict(set)
        for row in books.principals if policy.owners else ():
            # People's names are not unique, and service principals are shown by theirs.
            names = {row["login"], *([row["name"]] if row["kind"] == "service-principal" else ())}
            for name in map(str.casefold, names):
                self._known_as[name].add(row["iri"])
                self._names[row["iri"]].add(name)
            self._groups[row["iri"]] |= {row["group"]} - {None}
        self._team_of = cache(self._team_of_principal)
        self._containers = cache(containers_of)

    @classmethod
    def of_tag(cls, books: Books, key: str) -> "Teams":
        if (wanted := _folded(key)) not in (keys := tag_keys(books)):
            have = f"The keys are {', '.join(keys)}." if keys else "Nothing that the scan read has a tag."
            raise BadInput(f"There is no tag with the key {key[:100]!r}. {have}")
        return cls(books, TeamPolicy((wanted,), TAG_EVIDENCE), is_of_one_tag=True)

    def placed(self, pieces: Iterable[Piece]) -> list[Placed]:
        if self._is_of_one_tag:
            return [self._first(p) or (_idle(p) if p.kind == "idle" else _rest(p, UNTAGGED)) for p in pieces]
        placed = [_idle(p) if p.kind == "idle" else self._first(p) or _rest(p, UNPLACED) for p in pieces]
        return list(self._spread(placed)) if self._policy.spreads_idle else placed

    def has_conflict(self, piece: Piece) -> bool:
        """Whether two spellings of one key disagree on its billing row."""
        tags = self._books.tags.get(piece.line.iri, {})
        return any(
            len({_folded(v) for k, v in tags.items() if _folded(k) == key and v}) > 1
            for key in self._policy.tags
        )

    def unknown_owners(self, pieces: Sequence[Piece]) -> list[str]:
        """Those of the policy who are no principal, and own and ran nothing here."""
        owned = {iri for piece in pieces for iri in (piece.asset, piece.job, piece.line.resource) if iri}
        names = {*(piece.runner for piece in pieces), *(self._books.about(iri).owner for iri in owned)}
        known = {name.casefold() for name in names if name} | {
            n for each in self._names.values() for n in each
        }
        return sorted(self._listed.keys() - known)

    def _is_shared(self, resource: str) -> bool:
        about = self._books.about(resource)
        names = {_folded(about.name), _folded(about.id or "")}
        return about.type in ("Warehouse", "Cluster") and not names.isdisjoint(self._policy.shared)

    def _value_in(self, tags: dict[str, str]) -> str | None:
        for wanted in self._policy.tags:
            values = [" ".join(value.split()) for key, value in tags.items() if _folded(key) == wanted]
            if any(values) or (values and self._is_of_one_tag):
                return next(filter(None, reversed(values)), NO_VALUE)
        return None

    def _first(self, piece: Piece) -> Placed | None:
        is_shared = bool(self._policy.shared) and self._is_shared(piece.line.resource)
        for with_compute in (False, True) if is_shared else (True,):
            for rule in self._policy.evidence:
                if name := next(filter(None, self._evidence(rule, piece, with_compute)), None):
                    return Placed(piece, self._spelt[name.casefold()], rule)
        return None

    def _evidence(self, rule: str, piece: Piece, with_compute: bool) -> Iterator[str | None]:
        resource = self._books.about(piece.line.resource)
        compute = piece.line.resource if with_compute and not resource.fqn else None
        match rule:
            case "billing-tag" if with_compute:
                yield self._tagged.get(piece.line.iri)
            case "resource-tag":
                yield from (self._tagged.get(iri) for iri in (piece.job, compute) if iri)
            case "statement-runner" if piece.runner:
                yield self._team_of(piece.runner)
            case "table-tag" if piece.asset:
                yield self._tagged.get(piece.asset)
            case "schema-tag" | "catalog-tag" if piece.asset:
                yield self._tagged.get(self._containers(piece.asset).get(rule.removesuffix("-tag"), ""))
            case "owner":
                owned = (piece.asset, piece.job, None if resource.type == _SERVES_OTHERS else compute)
                yield from (self._team_of(o) for iri in owned if iri and (o := self._books.about(iri).owner))

    def _team_of_principal(self, name: str) -> str | None:
        """Its own row in the file, or else that of the nearest groups that it is in, if those agree."""
        if team := self._listed.get(name.casefold()):
            return team
        level = seen = self._known_as.get(name.casefold(), set())
        while level:
            teams = {
                self._listed[n].casefold() for iri in level for n in self._names[iri] if n in self._listed
            }
            if teams:
                return teams.pop() if len(teams) == 1 else None
            level = {group for iri in level for group in self._groups[iri]} - seen
            seen = seen | level
        return None

    def _spread(self, placed: list[Placed]) -> Iterator[Placed]:
        """Among the warehouse's users. If it had none, to its tag's team, or else among all teams."""
        used: dict[str | None, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for piece, name, _ in placed:
            if piece.kind != "idle" and piece.rule != "lakegraph-statements" and piece.amount > 0:
                used[piece.line.resource][name] += piece.amount
                if name != UNPLACED:
                    used[None][name] += piece.amount
        for each in placed:
            piece, weights = each.piece, {}
            if piece.kind == "idle" and not (weights := used[piece.line.resource]):
                weights = {tagged.name: 1.0} if (tagged := self._first(piece)) else used[None]
            total = sum(weights.values())
            parts = (piece._replace(fraction=piece.fraction * weight / total) for weight in weights.values())
            yield from [
                Placed(part, name, "idle-spread") for part, name in zip(parts, weights, strict=True)
            ] or [each]


def tag_keys(books: Books) -> Sequence[str]:
    return sorted({_folded(key) for tags in books.tags.values() for key in tags})


def team_triples(books: Books, policy: TeamPolicy) -> Iterator[Triple]:
    if not books.months:
        return
    teams, amounts = Teams(books, policy), defaultdict[tuple[str, str, str, str, bool], float](float)
    for month in (name for name, period in books.months.items() if period.total is not None):
        for piece, team, rule in teams.placed(books.pieces(month)):
            if piece.line.cost is not None:
                amounts[month, team, rule, piece.line.resource, bool(piece.job)] += piece.amount
    for (month, team, rule, resource, is_estimate), amount in amounts.items():
        yield (
            (node := hashed("team-charge", month, team, rule, resource, str(is_estimate))),
            TYPE,
            LG.TeamCharge,
        )
        yield node, LG.month, text(month)
        yield node, LG.team, text(team)
        yield node, LG.teamRule, text(rule)
        yield node, LG.billedTo, f"<{resource}>"
        yield node, LG.teamCost, literal(amount)
        if is_estimate:
            yield node, LG.isEstimate, TRUE


def _folded(name: str) -> str:
    return name.strip().casefold()


def _idle(piece: Piece) -> Placed:
    return Placed(piece, IDLE, "idle-hours")


def _rest(piece: Piece, name: str) -> Placed:
    return Placed(piece, name, UNREAD if piece.rule == UNREAD else "no-evidence")
