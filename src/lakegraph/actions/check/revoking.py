"""Who can no longer read, after a REVOKE or when a table or view is made anew without its grants."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from lakegraph.actions.check.draft import GrantEdit, Slot, container
from lakegraph.actions.check.effects import Effects
from lakegraph.actions.check.verdicts import Judged, judged
from lakegraph.answers.basis import coverage_gaps
from lakegraph.answers.impact.people import people_of
from lakegraph.answers.labels import Label, labels_by
from lakegraph.model.kinds import sources_of
from lakegraph.model.phrases import listed
from lakegraph.sparql.catalogue import ask
from lakegraph.sparql.walk import dependants

ALL = "ALL_PRIVILEGES"
# What reading takes, each with how many parts the name has at most on which it is held.
_TO_READ = {"SELECT": 3, "USE_SCHEMA": 2, "USE_CATALOG": 1}
_OF_NO_WORK = {"BROWSE", "APPLY_TAG"}
Held = dict[str, set[str]]


class Revocations:
    def __init__(self, effects: Effects) -> None:
        self.effects, self.draft, self.ask = effects, effects.draft, effects.impacts.ask
        self._before, self._after = cache(self._held_in_scan), cache(self._held_in_the_end)
        # Grants stay with the object, under whichever name it ends up.
        slots = {id(occupant): slot for slot, occupant in self.draft.now.items() if occupant}
        self.edits = [
            edit._replace(slot=slots[id(of)]) for of, edit in self.draft.grant_edits if id(of) in slots
        ]

    def changes(self) -> Iterator[Judged]:
        for edit in self.edits:
            if not edit.is_grant:
                yield self._judge(edit)
        for slot, label in self.effects.scanned.items():
            occupant = self.draft.now[slot]
            if slot.space == "relation" and occupant and occupant.arrived and occupant.origin != label:
                held, is_seen = self._before(slot)
                if not is_seen and self.effects.impacts.of(label).verdict != "no-use-observed":
                    reason = "It is made anew, which loses its grants, and the scan did not see them all."
                    keeping = "ALTER VIEW … AS" if occupant.kind == "View" else "CREATE OR REPLACE"
                    step = f"Use {keeping}, which keeps them."
                    yield judged(occupant.arrived, "lose-grants", slot, "unknown", reason, step=step)
                for principal, privileges in sorted(held.items()):
                    if lost := privileges - self._after(slot)[principal]:
                        edit = GrantEdit(occupant.arrived, False, frozenset(lost), slot, principal)
                        yield self._judge(edit, "lose-grants")

    def _held_in_scan(self, slot: Slot) -> tuple[Held, bool]:
        """By login, and whether that is all."""
        label, held, is_seen = self.draft.scanned(slot), defaultdict(set), False
        for row in ask(self.draft.store, "check/grants", securable=label.iri) if label else ():
            is_seen |= not row["login"]
            if row["login"]:
                held[row["login"].lower()].add(row["privilege"])
        return held, is_seen

    def _held_in_the_end(self, slot: Slot) -> Held:
        """A table that takes another's name has none of its grants. It is taken to have the same owner."""
        occupant, held = self.draft.find(slot), defaultdict(set)
        is_another = bool(occupant and occupant.origin != self.draft.scanned(slot))
        for principal, privileges in self._before(slot)[0].items():
            held[principal] = privileges & {"OWNER"} if is_another else set(privileges)
        for edit in self.edits:
            if edit.slot == slot:
                its = held[edit.principal]
                if edit.is_grant:
                    its |= edit.privileges
                else:
                    its -= its - {"OWNER"} if ALL in edit.privileges else edit.privileges
        return held

    @cached_property
    def _directory(self) -> tuple[dict[str, set[str]], set[str]]:
        """Whose privileges each login has; and the logins whose groups, or members, are not known."""
        acts_as, unresolved = defaultdict(set), set()
        for row in ask(self.draft.store, "check/principals"):
            acts_as[row["login"].lower()].add(row["holder"].lower())
            if row["kind"] in (None, "unresolved"):
                unresolved.add(row["login"].lower())
        return dict(acts_as), unresolved

    def _keeps(self, holders: set[str], table: Slot, taken: set[str]) -> bool:
        """Whether those who have the privileges of these holders can read as before."""

        def has(privilege: str, size: int) -> bool:
            held = self._after(table if size == 3 else container(table.name[:size]))
            # Owning a catalog or schema gives nothing on what it holds.
            enough = {privilege, ALL, *["OWNER"] * (size == _TO_READ[privilege])}
            return any(held.get(holder, set()) & enough for holder in holders)

        return all(any(has(each, size + 1) for size in range(_TO_READ[each])) for each in taken)

    def _judge(self, edit: GrantEdit, kind: str = "revoke") -> Judged:
        place, slot, principal = edit.place, edit.slot, edit.principal
        label, (held, is_seen) = self.draft.scanned(slot), self._before(slot)
        acts_as, unresolved = self._directory
        what = f"{', '.join(sorted(edit.privileges)).replace('_', ' ')} is taken from {principal}"

        def unknown(doubt: str, step: str = "Ask them, and accept the change.") -> Judged:
            return judged(place, kind, slot, "unknown", f"{what}, and {doubt}.", to=principal, step=step)

        if not label:
            return judged(place, kind, slot, "safe", "It is new, so nobody reads it.", to=principal)
        if principal not in acts_as and principal != "account users":
            return unknown("the scan saw nobody of that name", "Check its spelling, or scan the principals.")
        privileges = set(edit.privileges) | (held.get(principal, set()) if ALL in edit.privileges else set())
        taken = {
            each for each, size in _TO_READ.items() if size >= len(slot.name) and privileges & {each, ALL}
        }
        tables = self._relations(label) if taken else []
        tables = [each for each in tables if not self._keeps({principal}, self.draft.learn(each), taken)]
        losers, doubtful, broken = self._readers(tables, principal, taken)
        if losers:
            reason = f"{what}, and {listed(sorted({who for who, _ in losers}))} can then no longer read."
            return self._broken(judged(place, kind, slot, "breaks", reason, to=principal), losers, broken)
        if doubtful:
            return unknown(f"the scan does not show the identity of {listed(sorted(doubtful))}")
        others = privileges - _TO_READ.keys() - _OF_NO_WORK - {"OWNER"}
        if is_seen and ALL not in held.get(principal, ()):
            others &= held.get(principal, set())
        # Functions, volumes and writing need the USE privileges too.
        others |= {each for each in taken if each != "SELECT" and not self._keeps({principal}, slot, {each})}
        if others:
            return unknown("the scan shows who reads, but not who writes, calls or creates")
        if not tables:
            return judged(
                place, kind, slot, "safe", f"{what}, who can read all that they could.", to=principal
            )
        has_readers = self.ask("impact/readers", asset=[each.iri for each in tables])
        if has_readers and (
            principal in unresolved or coverage_gaps(self.draft.store, *sources_of("isMemberOf"))
        ):
            return unknown(
                "the members of groups are not all known", "Scan with an identity that can list them."
            )
        facts = self.ask("impact/facts", asset=[each.iri for each in tables])
        doubts = [(each.doubt, each.step) for each in self.draft.blind_spots.doubts]
        doubts += [(row["text"], row["step"]) for row in facts if row["fact"] in ("doubt", "may-be-named")]
        if label.stub:
            doubts.append(("it is not within the scanned scope", "Scan all that holds it."))
        if doubts:
            return unknown(*doubts[0])
        reason = f"{what}, and none of those who lose it is a current reader."
        return judged(place, kind, slot, "no-use-observed", reason, to=principal)

    def _relations(self, label: Label) -> list[Label]:
        within = [row["asset"] for row in self.ask("walk/contents", container=label.iri)]
        labels = [label, *labels_by(self.ask, within).values()]
        going = self.effects.together.going
        return [
            each for each in labels if self.draft.learn(each).space == "relation" and each.iri not in going
        ]

    def _readers(
        self, tables: list[Label], principal: str, taken: set[str]
    ) -> tuple[list[tuple[str, Label]], set[str], set[str]]:
        """Each login with a table that it loses; the readers of no known login; the assets that fail."""
        by_iri, together = {each.iri: each for each in tables}, self.effects.together
        # Whoever reads through a view needs no grant on what is behind it.
        reads = [
            row for row in self.ask("impact/readers", asset=by_iri) if row["is_direct"] or row["by_path"]
        ]
        uses = {(row["asset"], row["by"], row["login"] or "", row["reader"]) for row in reads}
        uses |= {
            (here, step.there, "", step.there)
            for here, step in dependants(self.ask, list(by_iri))
            if step.certainty == "certain" and step.edge != "feedsInto"
        }
        assets = {by for _, by, _, _ in uses if by}
        labels = labels_by(self.ask, assets)
        logins = (
            {row["asset"]: row["login"] for row in self.ask("check/identities", asset=assets)}
            if assets
            else {}
        )
        losers, doubtful, broken = [], set(), set()
        acts_as, unresolved = self._directory
        for table, by, own, name in uses:
            login = (own or logins.get(by, "")).lower()
            if by in together.going:
                continue
            holders = acts_as.get(login, set()) | {login, "account users"}
            if login and principal in holders:
                if not self._keeps(holders, self.draft.learn(by_iri[table]), taken):
                    losers.append((login, by_iri[table]))
                    broken |= {by} if by else set()
            elif not login:
                doubtful.add(labels[by].name if by in labels else name)
            elif (login not in acts_as or login in unresolved) and "@" not in principal:  # It may be a group.
                doubtful.add(login)
        return losers, doubtful, broken

    def _broken(self, found: Judged, losers: list[tuple[str, Label]], broken: set[str]) -> Judged:
        refs = {label.ref for label in labels_by(self.ask, broken).values()}
        logins = {login for login, _ in losers}
        impacts = [
            self.effects.impacts.of(table) for table in sorted({table for _, table in losers}, key=str)
        ]
        affected = {each.iri: each for impact in impacts for each in impact.affected if each.path[1] in refs}
        readers = [
            each for impact in impacts for each in impact.readers if each.name.split()[0].lower() in logins
        ]
        owned = [each for each in affected.values() if each.certainty == "certain"]
        return found[0], replace(
            found[1], affected=list(affected.values()), readers=readers, people=people_of(owned, losers)
        )
