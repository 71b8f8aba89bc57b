"""What people typed stays with its table through renames, re-creations and swaps."""

import tempfile
from datetime import date
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from lakegraph.building.current import current_snapshot
from lakegraph.curation import annotations, decisions, domains, waivers
from lakegraph.curation.annotations import AnnotationEdit
from lakegraph.curation.editing import Editor
from lakegraph.curation.view import View
from lakegraph.rules.policy import Policy
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.sparql.catalogue import rows
from lakegraph.store.user_state import UserState
from tests.support.scanning import Workspace

pytestmark = pytest.mark.scenario

COLUMNS = ["id bigint", "email string"]


class Shop:
    def __init__(self, estate, workspace):
        self.estate, self.workspace = estate, workspace
        estate.table("c.s.other")

    def create(self, name):
        if f"c.s.{name}" in self.estate.tables:
            self.drop(name)
        self.estate.table(f"c.s.{name}", COLUMNS)

    def drop(self, name):
        self.estate.drop(f"c.s.{name}")

    def rename(self, old, new):
        self.estate.rename(f"c.s.{old}", f"c.s.{new}")

    def scan(self):
        self.workspace.scan(shallow=True, warehouse=False)
        self.snapshot = current_snapshot(Settings(data_dir=self.workspace.data_dir))
        self.state = UserState.beside(self.snapshot)

    def editor(self):
        return Editor(self.state, View.of(self.snapshot, Policy()).graph().open(), "ann")

    def say_all(self, name):
        table = f"c.s.{name}"
        annotations.annotate(self.editor(), [table, f"{table}.email"], AnnotationEdit(note="mine"))
        self.waive(name)
        decisions.decide(self.editor(), [f"sensitivity:{table}.email"], "confirmed")
        domains.set_domain(self.editor(), table, "Sales")

    def waive(self, name):
        waivers.waive(self.editor(), "no_comment", f"c.s.{name}", "Later.", date(2999, 1, 1))

    def notes(self):
        return annotations.annotations(self.snapshot.open(), self.state.entries(annotations.KIND))

    def holds_all(self, name, *, is_there=True):
        table, store = f"c.s.{name}", self.editor().store
        assert [(a.asset, bool(a.iri)) for a in self.notes()] == [
            (table, is_there),
            (f"{table}.email", is_there),
        ]
        assert [w.asset for w in waivers.all_waivers(store, self.state, Policy())] == [table]
        assert [d.asset for d in domains.set_domains(store, self.state)] == [table]
        decided = [row["table"] for row in rows(store, "sensitive-columns") if row["decision"]]
        assert decided == [table] * is_there


@pytest.fixture
def shop(estate, workspace):
    shop = Shop(estate, workspace)
    shop.create("a")
    shop.scan()
    return shop


def test_a_rename_and_then_a_re_creation(shop):
    shop.say_all("a")
    shop.rename("a", "a2")
    shop.scan()
    shop.create("a2")
    shop.scan()
    shop.holds_all("a2")

    shop.waive("a2")
    shop.drop("a2")
    shop.create("a")
    shop.scan()
    shop.holds_all("a2", is_there=False)


def test_a_re_creation_and_then_a_rename(shop):
    shop.say_all("a")
    shop.create("a")
    shop.scan()
    shop.rename("a", "a2")
    shop.create("a")
    shop.scan()
    shop.holds_all("a2")


def test_a_scan_in_the_middle_of_a_swap(shop):
    shop.say_all("a")
    shop.rename("a", "a__dbt_backup")
    shop.create("a")
    shop.scan()
    shop.holds_all("a")

    annotations.annotate(shop.editor(), ["c.s.a__dbt_backup"], AnnotationEdit(note="safe to drop"))
    shop.drop("a__dbt_backup")
    shop.scan()
    assert {a.asset: a.note for a in shop.notes() if a.iri} == {"c.s.a": "mine", "c.s.a.email": "mine"}


def test_an_entry_whose_id_no_scan_knows_goes_to_the_first_of_its_name(shop):
    iri = annotations.annotate(shop.editor(), ["c.s.a"], AnnotationEdit(note="mine"))[0].iri
    with shop.state.editing("ann") as edit:
        [entry] = edit.entries(annotations.KIND)
        as_released = {"name": "c.s.a", "iri": f"<{iri}>", "id": "long-gone"}
        edit.put(entry.kind, entry.key, entry.body | {"subject": as_released})
    shop.rename("a", "a2")
    shop.create("a")
    shop.scan()
    assert [a.asset for a in shop.notes()] == ["c.s.a2"]


NAMES = st.sampled_from(["a", "b", "c"])
CHANGES = st.tuples(st.sampled_from(["create", "drop", "rename", "rename", "exchange", "swap"]), NAMES, NAMES)


class Following(RuleBasedStateMachine):
    """The model follows each note by itself: the table that it is on, and that table's last name."""

    @initialize()
    def start(self):
        self.folder, estate = tempfile.TemporaryDirectory(), Estate()
        self.simulator = Simulator(estate).__enter__()
        self.shop = Shop(estate, Workspace(self.simulator, Path(self.folder.name)))
        self.tables, self.notes = {}, {}
        self.change_and_scan([("create", "a", "a"), ("create", "b", "b")])

    def teardown(self):
        self.simulator.__exit__(None, None, None)
        self.folder.cleanup()

    @rule(changes=st.lists(CHANGES, min_size=1, max_size=3))
    def change_and_scan(self, changes):
        for change, name, other in changes:
            getattr(self, change)(name, other)
        self.shop.scan()
        names = {table: name for name, table in self.tables.items()}
        for tag, (table, name) in self.notes.items():
            self.notes[tag] = (
                (table, names[table]) if table in names else (self.tables.get(name, table), name)
            )
        editor = Editor(self.shop.state, self.shop.snapshot.open(), "ann")
        for name, table in self.tables.items():
            if sum(place == name for _, place in self.notes.values()) < 2:
                self.notes[tag := f"n{len(self.notes)}"] = table, name
                annotations.annotate(editor, [f"c.s.{name}"], AnnotationEdit(tags=[tag]))

    def create(self, name, _):
        self.shop.create(name)
        self.tables[name] = object()

    def drop(self, name, _):
        if self.tables.pop(name, None):
            self.shop.drop(name)

    def rename(self, name, other):
        if name in self.tables and name != other:
            self.drop(other, None)
            self.shop.rename(name, other)
            self.tables[other] = self.tables.pop(name)

    def exchange(self, name, other):
        for old, new in ((name, "aside"), (other, name), ("aside", other)):
            self.rename(old, new)

    def swap(self, name, _):
        self.create(f"{name}__dbt_tmp", None)
        self.rename(f"{name}__dbt_tmp", name)

    @invariant()
    def each_note_is_on_its_table(self):
        found = {tag: (a.asset, bool(a.iri)) for a in self.shop.notes() for tag in a.tags}
        assert found == {tag: (f"c.s.{name}", name in self.tables) for tag, (_, name) in self.notes.items()}


TestFollowing = Following.TestCase
TestFollowing.settings = settings(max_examples=4, stateful_step_count=6)
