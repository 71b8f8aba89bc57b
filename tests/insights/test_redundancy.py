"""Which tables count as copies, on inventories made by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakegraph.insights import column_sets
from lakegraph.insights.column_sets import SimilarSets
from lakegraph.insights.inventory import Column, Inventory, ScannedTable
from lakegraph.insights.passes import run_passes
from lakegraph.insights.words import lexicon

AUDIT = "created_at updated_at created_by updated_by _batch _file id valid_from valid_to"


def table(fqn, columns="apple pear plum fig", use_status="in-use", **facts):
    described = [Column(f"<{fqn}/{name}>", name, "string") for name in columns.split()]
    return ScannedTable(fqn, *fqn.split("."), columns=described, use_status=use_status, **facts)


def copies(*tables, current=(), old=()):
    inventory = Inventory({t.iri: t for t in tables}, [*current, *old], current_lineage=set(current))
    found = run_passes(inventory, lexicon())
    return {i.subject: (i.target, i.value) for i in found if i.kind == "redundancy"}


@pytest.mark.parametrize(
    ("original", "copy", "recommendation"),
    [
        ("in-use", "orphan", "archive"),
        ("in-use", "in-use", "consolidate"),
        ("in-use", "unknown", "investigate"),
        ("in-use", "too-new", "investigate"),
        ("unknown", "orphan", "investigate"),
    ],
)
@pytest.mark.parametrize("name", ["t_bak", "t_backup_2024_01_31", "tmp_t", "t_v2", "t_copy2"])
def test_use_decides_the_recommendation(name, original, copy, recommendation):
    found = copies(table("c.s.t", use_status=original), table(f"c.s.{name}", use_status=copy))
    assert found == {f"c.s.{name}": ("c.s.t", recommendation)}


def test_the_version_in_use_is_kept():
    assert copies(table("c.s.t", use_status="orphan"), table("c.s.t_v2")) == {
        "c.s.t": ("c.s.t_v2", "archive")
    }


def test_the_more_read_and_then_the_cheaper_is_kept():
    assert copies(table("c.s.a", reads=1), table("c.s.b", reads=2)) == {"c.s.a": ("c.s.b", "investigate")}
    assert copies(table("c.s.a", cost=9.0), table("c.s.b", cost=2.0)) == {"c.s.a": ("c.s.b", "investigate")}


def test_a_copy_with_a_column_of_its_own_is_not_archived():
    wider = table("c.s.t_old", "apple pear plum fig kiwi", "orphan")
    assert copies(table("c.s.t"), wider) == {"c.s.t_old": ("c.s.t", "consolidate")}


def test_periods_are_never_archived():
    found = copies(table("c.s.t_2024"), table("c.s.t_2023", use_status="orphan"))
    assert found == {"c.s.t_2023": ("c.s.t_2024", "investigate")}


def test_what_is_no_copy():
    assert not copies(table("c.s.a", f"x y z {AUDIT}"), table("c.s.b", f"x y w {AUDIT}"))
    assert not copies(table("c.s.t"), table("c.s.t_copy", type="View"), current=[("c.s.t", "c.s.t_copy")])
    assert not copies(table("c.bronze.t"), table("c.silver.t"))
    chain = [("c.s.a", "c.s.b"), ("c.s.b", "c.s.c")]
    assert not copies(table("c.s.a"), table("c.s.b"), table("c.s.c", reads=5), current=chain)
    feeds = [("c.s.x", "c.uk.t"), ("c.s.y", "c.de.t")]
    assert not copies(
        table("c.s.x", "q"), table("c.s.y", "q"), table("c.uk.t"), table("c.de.t"), current=feeds
    )


def test_a_staging_table_that_feeds_the_other_stays():
    assert not copies(table("c.s.t"), table("c.s.t_tmp"), current=[("c.s.t_tmp", "c.s.t")])


def test_thousands_of_like_tables_take_few_comparisons_and_a_backup_finds_its_own(monkeypatch):
    compared, similarity = [], column_sets.similarity
    monkeypatch.setattr(column_sets, "similarity", lambda a, b: compared.append(1) or similarity(a, b))
    tables = [table(f"c.s{n}.t") for n in range(2000)]
    found = copies(*tables, table("c.s777.t_bak", use_status="orphan"))
    assert found.pop("c.s777.t_bak") == ("c.s777.t", "archive")
    assert {recommendation for _, recommendation in found.values()} == {"investigate"}
    assert len(compared) <= 2001


@given(st.lists(st.frozensets(st.sampled_from("abcdefghijkl"), max_size=3), min_size=2, max_size=12))
def test_the_index_finds_what_comparing_all_pairs_does(lacking):
    sets = [(frozenset("abcdefghijkl") - names, frozenset()) for names in lacking]
    index = SimilarSets(sets)
    for columns in sets:
        index.add(columns)
    for one in sets:
        expected = {other for other in sets if 5 * len(one[0] & other[0]) >= 4 * len(one[0] | other[0])}
        assert set(index.like(one)) == expected


@pytest.mark.parametrize("stale", ["c.s.t", "c.s.t_bak"])
def test_nothing_is_archived_on_the_word_of_an_earlier_scan(stale):
    tables = [table("c.s.t"), table("c.s.t_bak", use_status="orphan")]
    for each in tables:
        each.is_stale = each.iri == stale
    assert copies(*tables) == {"c.s.t_bak": ("c.s.t", "investigate")}


@pytest.mark.parametrize(("field", "recommendation"), [("fig.seed", "archive"), ("fig.skin", "consolidate")])
def test_a_field_of_its_own_counts_as_a_column(field, recommendation):
    original, copy = table("c.s.t"), table("c.s.t_bak", use_status="orphan")
    original.columns.append(Column("<a>", "fig.seed", is_nested=True))
    copy.columns.append(Column("<b>", field, is_nested=True))
    assert copies(original, copy) == {"c.s.t_bak": ("c.s.t", recommendation)}
