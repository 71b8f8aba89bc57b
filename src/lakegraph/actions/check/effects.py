"""The net effect of a draft on each name, and its verdict. Use and impact are `answers/impact`'s."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from lakegraph.actions.check.columns import ROUGHLY, differences, type_text
from lakegraph.actions.check.draft import VIEW_KINDS, CatalogDraft, Occupant, Slot, ViewText
from lakegraph.actions.check.places import Place
from lakegraph.actions.check.verdicts import Judged, judged
from lakegraph.answers.impact.impact import Affected, Impact, Impacts
from lakegraph.answers.impact.together import Together
from lakegraph.answers.labels import Label, labels_by
from lakegraph.model.iris import column_of
from lakegraph.model.kinds import container_kinds, noun_of
from lakegraph.model.names import Name, split_name
from lakegraph.model.phrases import listed
from lakegraph.sources.databricks.sql.references import COLUMN_COUNT
from lakegraph.sparql.catalogue import ask

# These hold on to the object, and not to its name.
_BY_IDENTITY = ("includes", "indexesFrom")
_SAME_SHAPE = (
    "Its name stays in use. A column that is lost or retyped is listed by itself; rows are not judged."
)
_DOUBTS = {
    "untyped": ("Its old and new types cannot be compared.", "Say its type with CAST, or accept the change."),
    "replace": (
        "Its name passes to other values, and it may be in use.",
        "Ask its readers, and accept the change.",
    ),
}


class Effects:
    def __init__(self, draft: CatalogDraft) -> None:
        self.draft = draft
        self.scanned = {slot: label for slot in list(draft.now) if (label := draft.scanned(slot))}
        # Where each thing of the scan is in the end, if anywhere.
        self.survivors = {each.origin.iri: slot for slot, each in draft.now.items() if each and each.origin}
        self.together = self._together()
        self.impacts = Impacts(draft.store, draft.blind_spots, self.together)

    def _together(self) -> Together:
        """A view that is only renamed still needs all that it did."""
        going, redefined = set(), dict[str, set[str]]()
        for slot, label in self.scanned.items():
            occupant, survivor = self.draft.now[slot], self.survivors.get(label.iri)
            if not (occupant or survivor):
                going.add(label.iri)
            elif label.type in VIEW_KINDS:
                new = self.draft.now[survivor] if survivor else occupant
                if new and (new.definition or new.kind == "Table"):
                    needed = self._needed_by(new.definition) if new.definition else set()
                    columns = (path[0] for path in self.draft.scanned_columns(label.iri) or ())
                    redefined |= dict.fromkeys((label.iri, *(_column(label, c) for c in columns)), needed)
        return Together(going, redefined)

    def _needed_by(self, definition: ViewText) -> set[str]:
        # A function may be called by its bare name, and a volume is a part of a path.
        needed = {
            label.iri
            for slot, label in self.scanned.items()
            if slot.space != "relation" and slot.name[-1] in definition.text
        }
        for name, columns in definition.uses.items():
            if label := self.draft.scanned(Slot("relation", name)):
                needed |= {label.iri, *(_column(label, column) for column in columns)}
        return needed

    def changes(self) -> Iterator[Judged]:
        draft = self.draft
        losses = {label: draft.now[slot] for slot, label in self.scanned.items()}
        self.impacts.expect(
            [label.iri for label, each in losses.items() if not each],
            {
                _column(label, path[0]): label.iri
                for label, each in losses.items()
                if each
                for path in each.renamed
            },
        )
        kept = [slot for slot, occupant in draft.now.items() if occupant]
        left = [slot for slot, label in self.scanned.items() if label.iri in self.survivors]
        # A container answers for all that it held, unless some of that lives on.
        lived_on = {slot.name[:size] for slot in (*kept, *left) for size in (1, 2)}
        for slot, occupant in list(draft.now.items()):
            label = self.scanned.get(slot)
            if occupant:
                yield from self._kept(slot, label, occupant) if label else self._new(slot, occupant)
                if occupant.definition:
                    yield from self._unmet_needs(slot, label, occupant.definition)
            elif label:
                within = draft.departures[slot].within
                if not within or within.name in lived_on or within not in self.scanned:
                    yield self._gone(slot, label)

    def _gone(self, slot: Slot, label: Label) -> Judged:
        departure, impact = self.draft.departures[slot], self.impacts.of(label)
        to = self.survivors.get(label.iri)
        kind, name = ("rename", str(to)) if to else ("drop", None)
        found = judged(
            departure.place, kind, label.ref, impact.verdict, impact.reason, to=name, impact=impact
        )
        return self._heeding_holds(found, {label.ref, *(each.ref for each in impact.contains)})

    def _heeding_holds(self, found: Judged, losing: set[str]) -> Judged:
        """No comment accepts the loss of what is held."""
        place, change = found
        holds = [hold for hold in self.impacts.holds.values() if hold.fqn in losing]
        if not holds:
            return found
        step = f"Ask {holds[0].author} to release the hold on {holds[0].fqn}."
        return place, replace(
            change,
            verdict="breaks" if change.verdict == "breaks" else "unknown",
            reason=f"{str(holds[0]).rstrip('.')}. {change.reason}",
            accepted=None,
            settle=[step, *change.settle],
            holds=list(dict.fromkeys((*holds, *change.holds))),
        )

    def _new(self, slot: Slot, occupant: Occupant) -> Iterator[Judged]:
        if occupant.arrived and not occupant.origin:
            yield judged(occupant.arrived, "create", slot, "safe", "It is new, so nothing depends on it.")

    def _kept(self, slot: Slot, label: Label, occupant: Occupant) -> Iterator[Judged]:
        is_another = occupant.origin != label
        wholes = filter(None, (occupant.replaced, occupant.arrived if is_another else None))
        place = max(wholes, key=attrgetter("order"), default=None)
        if not (place or occupant.altered):
            return
        old, new = self.draft.scanned_columns(label.iri), self.draft.columns(occupant)
        if place:
            found = self._replaced(slot, label, occupant, place, has_columns=bool(old and new))
            yield self._heeding_holds(found, {label.ref})
        if not (old and new):
            return
        changed = dict(differences(old, new))
        for path, how in changed.items():
            edits = [at for each, at in occupant.altered.items() if path[: len(each)] == each]
            at = max((*edits, *filter(None, [place])), key=attrgetter("order"), default=None)
            # Its type may be one that is not understood, but nothing touched it.
            if at is None:
                continue
            target = ".".join((*slot.name, *path))
            to = type_text(new, path) if path in new and not new[path].startswith(ROUGHLY) else None
            if how == "add":
                is_implied = place == at or path[-1] in occupant.renamed.values()
                if found_added := self._added(slot, path, at, to, is_implied=is_implied):
                    yield found_added
            elif how == "widen":
                reason = f"Each {old[path]} fits in {to}."
                yield judged(at, "widen-column", target, "safe", reason, to=to)
            else:
                yield self._lost(label, path, how, at, occupant.renamed.get(path) if how == "drop" else to)
        # A column that was made and filled beside the old one may take its name.
        successors = {to for path, to in occupant.renamed.items() if path not in old}
        for path in occupant.renamed:
            if (
                path in old
                and changed.get(path, "widen") == "widen"
                and path in new
                and path[-1] not in successors
            ):
                yield self._lost(label, path, "replace", occupant.altered[path], None)

    def _replaced(
        self, slot: Slot, label: Label, occupant: Occupant, place: Place, *, has_columns: bool
    ) -> Judged:
        """What a replacement may break apart from columns."""
        is_another, doubt = occupant.origin != label, ""
        if has_columns and not is_another and occupant.kind == label.type and not occupant.definition:
            return judged(place, "replace", slot, "safe", _SAME_SHAPE)
        impact = self.impacts.of(label)
        direct = [each for each in impact.affected if each.depth == 1]
        if occupant.kind in VIEW_KINDS and self._is_circular(slot, occupant, impact):
            return judged(place, "replace", slot, "breaks", "It would select from itself.", impact=impact)
        if label.type in container_kinds():
            doubt = "it is made anew, without its grants and whatever the scan did not see in it"
        elif not has_columns:
            what = (
                "its columns"
                if slot.space == "relation"
                else f"the new and old {noun_of(label.type).lower()}"
            )
            doubt = f"{what} cannot be compared"
        elif is_another and (bound := [each.ref for each in direct if _is_bound(each)]):
            doubt = f"{listed(bound)} may be bound to the old one"
        elif occupant.kind in VIEW_KINDS and label.type == "Table" and impact.writers:
            reason = (
                f"It becomes a view, which {listed([each.name for each in impact.writers])} cannot write."
            )
            return judged(place, "replace", slot, "breaks", reason, impact=impact)
        if not doubt:
            return judged(place, "replace", slot, "safe", _SAME_SHAPE)
        if impact.verdict == "no-use-observed":
            return judged(place, "replace", slot, impact.verdict, impact.reason, impact=impact)
        reason, step = f"It is replaced, and {doubt}.", "Compare the two by hand, and accept the change."
        return judged(place, "replace", slot, "unknown", reason, step=step, impact=impact)

    def _is_circular(self, slot: Slot, occupant: Occupant, impact: Impact) -> bool:
        over = {
            each.iri for each in impact.affected if each.type in VIEW_KINDS and each.edge == "derivedFrom"
        }
        pending, seen = [occupant], {slot}
        while pending:
            view = pending.pop()
            if not view.definition and view.origin and view.origin.iri in over:
                return True
            for source in (
                Slot("relation", name) for name in (view.definition.uses if view.definition else ())
            ):
                if source == slot:
                    return True
                if source not in seen and (found := self.draft.now.get(source)):
                    seen.add(source)
                    pending.append(found)
        return False

    def _added(self, slot: Slot, path: Name, at: Place, to: str | None, *, is_implied: bool) -> Judged | None:
        """A definition may now find a bare name twice, or have one column too many on a side of a UNION."""
        target, clashing = ".".join((*slot.name, *path)), set()
        for row in ask(self.draft.store, "check/namesakes", column=target):
            other = self.draft.scanned(Slot("relation", split_name(row["other"])))
            columns = other and self.draft.scanned_columns(other.iri)
            if not columns or path in columns:
                clashing.add(row["by"])
        counting = {row["by"] for row in ask(self.draft.store, "check/counting", table=str(slot))}
        if names := self._unchanged(counting):
            reason = f"{names} selects * beside a UNION, INTERSECT or EXCEPT, whose sides must match."
            step = f"Name the columns in {names}, and scan again."
            return judged(at, "add-column", target, "unknown", reason, to=to, step=step)
        if names := self._unchanged(clashing):
            reason = (
                f"{names} may take {path[-1]} from another table by its bare name, which becomes ambiguous."
            )
            step = f"Qualify {path[-1]} in {names}, and scan again."
            return judged(at, "add-column", target, "unknown", reason, to=to, step=step)
        return None if is_implied else judged(at, "add-column", target, "safe", "It is new.", to=to)

    def _unchanged(self, definitions: set[str]) -> str:
        left = definitions.difference(self.together.going, self.together.redefined)
        labels = labels_by(self.impacts.ask, left).values() if left else ()
        return listed(sorted(each.fqn or each.name for each in labels))

    def _lost(self, table: Label, path: Name, how: str, place: Place, to: str | None) -> Judged:
        iri = _column(table, path[0])
        impact = self.impacts.of(labels_by(self.impacts.ask, [iri])[iri])
        kind = "rename-column" if how == "drop" and to else f"{how.replace('untyped', 'retype')}-column"
        verdict, reason, step = impact.verdict, impact.reason, None
        if how in _DOUBTS and verdict != "no-use-observed":
            verdict, to, (reason, step) = "unknown", None, _DOUBTS[how]
        elif verdict == "no-use-observed" and impact.writers and not place.is_of_dbt:
            writers = listed([each.name for each in impact.writers])
            verdict, reason = "unknown", f"Nothing was seen to read it, but {writers} may still write it."
            step = f"See that {writers} no longer writes it, and accept the change."
        target = ".".join((table.ref, *path))
        found = judged(place, kind, target, verdict, reason, to=to, step=step, impact=impact)
        return self._heeding_holds(found, {table.ref})

    def _unmet_needs(self, slot: Slot, label: Label | None, definition: ViewText) -> Iterator[Judged]:
        """A later statement may take away what a new definition needs, which no scan could show."""
        lacking = []
        for name, used in definition.uses.items():
            source, saw = Slot("relation", name), definition.saw.get(name, {})
            if source not in self.draft.now:
                continue
            occupant = self.draft.now[source]
            if not occupant or (saw and not self.draft.columns(occupant)):
                lacking.append(str(source))
                continue
            columns = self.draft.columns(occupant) or {}
            for path, how in differences(saw, columns) if saw else ():
                is_ambiguous = not path[1:] and any(path in each for each in definition.saw.values())
                is_harmless = how == "widen" or (how == "add" and not is_ambiguous)
                is_used = path[0] in used and saw.get(path) != columns.get(path)
                if (is_used and not is_harmless) or (how == "add" and COLUMN_COUNT in used):
                    lacking.append(".".join((*name, *path)))
        if lacking:
            reason = f"A later change to {listed(lacking)} breaks its definition."
            yield judged(
                definition.place,
                "define",
                slot,
                "breaks",
                reason,
                impact=self.impacts.of(label) if label else None,
            )


def _is_bound(dependant: Affected) -> bool:
    """A stream's checkpoint has the id of its source."""
    return dependant.edge in _BY_IDENTITY or dependant.type == "StreamingTable"


def _column(table: Label, name: str) -> str:
    return column_of(f"<{table.iri}>", name)[1:-1]
