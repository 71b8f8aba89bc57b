"""The catalog as the changes leave it: the scan, with what they did to each name laid over it."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from pyoxigraph import Store

from lakegraph.actions.check.columns import UNKNOWN, Columns, flattened, parsed_type
from lakegraph.actions.check.places import CannotRead, Place, Unread
from lakegraph.answers.blind_spots import BlindSpots
from lakegraph.answers.impact.impact import overlap
from lakegraph.answers.labels import Label, labels_of
from lakegraph.curation.holds import holds_of
from lakegraph.model.kinds import container_kinds, iri_word, namespace_listings
from lakegraph.model.names import Name, split_name
from lakegraph.sparql.catalogue import ask
from lakegraph.store.scope import Scope

VIEW_KINDS = ("View", "MaterializedView")


class Slot(NamedTuple):
    """A table and a function may have one name, so a name is within a `space`: the word of its IRI."""

    space: str
    name: Name

    def __str__(self) -> str:
        return ".".join(self.name)


def slot_of(label: Label) -> Slot:
    return Slot(iri_word(label.type), split_name(label.fqn)) if label.fqn else Slot(label.iri, (label.ref,))


@dataclass(frozen=True)
class ViewText:
    """What a new definition needs: the names that may be columns of each relation, and all its words."""

    place: Place
    uses: dict[Name, frozenset[str]]
    # The columns that each had when the view was made, where those are known.
    saw: dict[Name, Columns]
    text: str


@dataclass
class Occupant:
    """What has a name. `origin` is what it was in the scan, and `columns` is None if not known."""

    kind: str
    origin: Label | None = None
    columns: Columns | None = None
    # Where it was created or renamed, and where it was last replaced.
    arrived: Place | None = None
    replaced: Place | None = None
    definition: ViewText | None = None
    altered: dict[Name, Place] = field(default_factory=dict)
    # Each column that gave up its name, with its new one, or None if it was dropped.
    renamed: dict[Name, str | None] = field(default_factory=dict)


class Departure(NamedTuple):
    place: Place
    to: Name | None = None
    within: Slot | None = None


class GrantEdit(NamedTuple):
    place: Place
    is_grant: bool
    privileges: frozenset[str]
    slot: Slot
    principal: str


class CatalogDraft:
    def __init__(self, store: Store, blind_spots: BlindSpots) -> None:
        self.store, self.blind_spots = store, blind_spots
        self.now: dict[Slot, Occupant | None] = {}
        self.departures: dict[Slot, Departure] = {}
        self.grant_edits: list[tuple[Occupant, GrantEdit]] = []
        self.unread: list[tuple[Place, Unread]] = []
        # Names that were dropped if they exist, of which the scan knows nothing.
        self.blind_drops: dict[Slot, Place] = {}
        self.notes: list[str] = []
        self.holds = list(holds_of(store).values())
        self.scanned_columns = cache(self._scanned_columns)
        self._scanned: dict[Slot, Label | None] = {}

    def cannot_read(self, place: Place, reason: object) -> None:
        self.unread.append((place, Unread(place.file, place.line, str(reason), place.accepted)))

    def scanned(self, slot: Slot) -> Label | None:
        if slot not in self._scanned:
            iris = [row["asset"] for row in ask(self.store, "check/named", name=str(slot))]
            found = [each for each in labels_of(self.store, iris).values() if slot_of(each) == slot]
            found = [each for each in found if not each.stub] or found
            if len(found) > 1:
                raise CannotRead(f"Several things are named {slot}. Check one workspace at a time.")
            self._scanned[slot] = found[0] if found else None
        return self._scanned[slot]

    def learn(self, label: Label) -> Slot:
        self._scanned.setdefault(slot := slot_of(label), label)
        return slot

    def _scanned_columns(self, iri: str) -> Columns | None:
        columns: Columns = {}
        for row in sorted(ask(self.store, "check/columns", table=iri), key=lambda row: row["position"]):
            path, data_type = (row["name"].lower(),), parsed_type(row["type"] or UNKNOWN)
            columns |= flattened(path, data_type)
        return columns or None

    def find(self, slot: Slot) -> Occupant | None:
        if slot not in self.now and (label := self.scanned(slot)):
            self.now[slot] = Occupant(label.type, label)
        return self.now.get(slot)

    def get(self, slot: Slot) -> Occupant:
        if found := self.find(slot):
            return found
        if slot in self.now:
            raise CannotRead(f"{slot} is gone by now, so the statement would fail.")
        raise CannotRead(
            f"The scan has no {slot}. Check its spelling, --catalog and --schema, or scan again."
        )

    def columns(self, occupant: Occupant) -> Columns | None:
        """The scan's are read only when they are needed."""
        if occupant.origin and not (occupant.replaced or occupant.altered):
            return self.scanned_columns(occupant.origin.iri)
        return occupant.columns

    def is_known_absent(self, slot: Slot) -> bool:
        """That the scan lacks a name proves nothing where it did not look."""
        if self.find(slot):
            return False
        if slot in self.departures:
            return True
        parent = self.find(container(slot.name[:-1])) if slot.name[1:] else None
        if parent and not parent.origin:
            return True
        if slot.name[1:] and not (parent and parent.origin and not parent.origin.stub):
            return False
        gaps = (gap for gap in self.blind_spots.source_gaps if gap.source in namespace_listings())
        is_hidden = any(overlap(gap.scope, str(slot)) for gap in gaps)
        return self._scope.covers(slot.name) and not (self._scope.excluded_by(slot.name) or is_hidden)

    @cached_property
    def _scope(self) -> Scope:
        scan = ask(self.store, "scan")[0]
        return Scope.stated(scan["scope"].split(", "), filter(None, (scan["excludes"] or "").split(", ")))

    def put(self, slot: Slot, occupant: Occupant) -> None:
        if self.is_known_absent(slot):
            self.blind_drops.pop(slot, None)
        self.now[slot] = occupant

    def drop(self, slot: Slot, place: Place) -> None:
        occupant = self.get(slot)
        if occupant.kind in container_kinds():
            origin = occupant.origin
            held = ask(self.store, "walk/contents", container=origin.iri) if origin else []
            for label in labels_of(self.store, [row["asset"] for row in held]).values():
                self.find(self.learn(label))
            for each, inside in list(self.now.items()):
                if inside and each.name[: len(slot.name)] == slot.name and each.name != slot.name:
                    self._vacate(each, Departure(place, within=slot))
        self._vacate(slot, Departure(place))

    def rename(self, slot: Slot, to: Name, place: Place) -> None:
        occupant, target = self.get(slot), Slot(slot.space, to)
        self._vacate(slot, Departure(place, to))
        if self.find(target):
            raise CannotRead(f"{target} exists already, so the rename would fail.")
        occupant.arrived = place
        self.put(target, occupant)

    def _vacate(self, slot: Slot, departure: Departure) -> None:
        self.departures[slot], self.now[slot] = departure, None

    def alter(self, slot: Slot, path: Name, place: Place, *, is_new: bool = False) -> Occupant:
        """The occupant, with columns of its own that are ready to be changed at this path."""
        occupant = self.get(slot)
        if (columns := self.columns(occupant)) is None:
            raise CannotRead(f"The columns of {slot} are not known.")
        if (path in columns) == is_new or (path[1:] and path[:-1] not in columns):
            article = "a" if path in columns else "no"
            raise CannotRead(f"{slot} has {article} column {'.'.join(path)}, for all that the scan knows.")
        occupant.columns, occupant.altered[path] = dict(columns), place
        return occupant


def container(name: Name) -> Slot:
    return Slot("catalog" if len(name) == 1 else "schema", name)
