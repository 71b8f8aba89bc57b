"""Diffs of small made-up graphs."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store

from lakegraph.answers.history.diff import diff
from lakegraph.sparql.derivation import coverage_step
from tests.support.graphs import TURTLE_PREFIXES

NAMES = st.sampled_from("abcd")
OPPOSITE = {
    "added": "removed",
    "removed": "added",
    "newly-seen": "no-longer-seen",
    "no-longer-seen": "newly-seen",
}
LISTS = (
    "added",
    "removed",
    "changed",
    "breaking",
    "edges",
    "findings",
    "aged",
    "unseen",
    "coverage",
    "scope",
)
STATES = st.sampled_from(["complete", "complete", "denied"])
TABLES = st.fixed_dictionaries(
    {
        "id": st.sampled_from("12345"),
        "owner": st.sampled_from(["ada", "bob"]),
        "columns": st.dictionaries(st.sampled_from("xy"), st.sampled_from(["int", "date"])),
        "grants": st.sampled_from(["all", "own"]),
        "grantees": st.sets(st.sampled_from(["ada", "bob"])),
        "finding": st.sampled_from([None, "unjudged", "Idle for 3 days.", "Idle for 40 days.", "No owner."]),
    }
)
ESTATES = st.fixed_dictionaries(
    {
        "tables": st.dictionaries(NAMES, TABLES),
        "edges": st.sets(
            st.tuples(NAMES, NAMES, st.sampled_from(["declared", "observed", "old"])), max_size=4
        ),
        "listing": STATES,
        "lineage": STATES,
    }
)


def relation(name):
    return f"<urn:lakegraph:relation:m/c/s/{name}>"


def principal(login):
    return f"<urn:lakegraph:principal:m/{login}>"


def table_turtle(name, id, owner="ada", columns=(), grants="all", grantees=(), finding=None):
    table = relation(name)
    yield f'{table} lg:id "{id}" ; lg:isOwnedBy {principal(owner)} ; lg:grantsSeen "{grants}" .'
    for column, data_type in dict(columns).items():
        iri = f"<urn:lakegraph:column:m/c/s/{name}/{column}>"
        yield f'{table} lg:hasColumn {iri} . {iri} a lg:Column ; lg:name "{column}" ;'
        yield f'lg:dataType "{data_type}" ; lg:fqn "c.s.{name}.{column}" .'
    for grantee in grantees:
        yield f'{table} lg:hasGrant [ lg:isGrantedTo {principal(grantee)} ; lg:privilege "X" ] .'
    if finding == "unjudged":
        yield f"{table} lg:isNotJudgedBy lg:idle ."
    elif finding:
        yield f'[] lg:findingOf {table} ; lg:rule lg:idle ; lg:severity "info" ; lg:message "{finding}" .'


def graph(day, tables, edges=(), listing="complete", lineage="complete"):
    lines = [
        f'[] a lg:Scan ; lg:clock "2026-03-0{day}T00:00:00Z"^^xsd:dateTime ; lg:scope "*" ;',
        "lg:windowDays 30 ; lg:lookbackDays 365 ;",
        'lg:scannedAs "ada" ; lg:isScannedByAdmin true . lg:idle lg:ruleId "idle" .',
        f'[] lg:source "tables" ; lg:scope "c.s" ; lg:coverageState "{listing}" ; lg:reason "Why." .',
        f'[] lg:source "table_lineage" ; lg:scope "*" ; lg:coverageState "{lineage}" ; lg:reason "Why." .',
    ]
    for name in {*tables, *(name for edge in edges for name in edge[:2])}:
        lines.append(
            f'{relation(name)} a lg:Relation ; lg:kind "Table" ; lg:name "{name}" ; lg:fqn "c.s.{name}" .'
        )
        stub = f'{relation(name)} lg:stub "{"not-visible" if listing == "complete" else "not-read"}" .'
        lines += table_turtle(name, **tables[name]) if name in tables else [stub]
    for start, end, origin in edges:
        seen = 'lg:origin "observed" ; lg:lastSeen "2026-01-01T00:00:00Z"^^xsd:dateTime'
        facts = {"declared": 'lg:origin "declared"', "observed": f"{seen} ; lg:isCurrent true", "old": seen}
        lines.append(
            f"[] lg:from {relation(start)} ; lg:edge lg:feedsInto ; lg:to {relation(end)} ; {facts[origin]} ."
        )
    store = Store()
    store.load(TURTLE_PREFIXES + "\n".join(lines), RdfFormat.TURTLE)
    store.load(coverage_step().run(store), RdfFormat.N_TRIPLES)
    return store


def summary(answer, *, is_reversed=False):
    """Without names, which differ between the two directions where an asset was renamed."""
    entries = [
        (name, each) for name in ("edges", "findings", "aged", "unseen") for each in getattr(answer, name)
    ]
    entries += [("changed", each) for asset in answer.changed for each in asset.changes]
    return Counter(
        (name, e.what, e.column, e.item)
        + ((OPPOSITE.get(e.change, e.change), e.new, e.old) if is_reversed else (e.change, e.old, e.new))
        for name, e in entries
    )


@settings(max_examples=30)
@given(ESTATES)
def test_an_unchanged_estate_gives_an_empty_diff(estate):
    answer = diff(graph(1, **estate), graph(2, **estate))

    assert [name for name in LISTS if getattr(answer, name)] == []


@settings(max_examples=120)
@given(ESTATES, ESTATES)
def test_a_diff_backwards_mirrors_the_diff_forwards(first, second):
    a, b = graph(1, **first), graph(2, **second)

    forwards, backwards = diff(a, b), diff(b, a)

    assert (forwards.added, forwards.removed) == (backwards.removed, backwards.added)
    assert summary(forwards) == summary(backwards, is_reversed=True)


def test_findings_follow_a_rename_and_do_not_vanish_by_going_unjudged():
    def tables(**findings):
        ids = {"renamed": "moved"}
        return {name: {"id": ids.get(name, name), "finding": text} for name, text in findings.items()}

    old = tables(
        fixed="Idle.", blind="Idle.", older="Idle 3 days.", other="Idle.", moved="moved idles.", new=None
    )
    new = tables(
        fixed=None,
        blind="unjudged",
        older="Idle 4 days.",
        other="Gone.",
        renamed="renamed idles.",
        new="Idle.",
    )

    answer = diff(graph(1, old), graph(2, new))

    assert [(each.name, each.item, each.change) for each in answer.findings] == [
        ("fixed", "idle", "removed"),
        ("new", "idle", "added"),
        ("other", "idle", "changed"),
    ]
    assert [(each.name, each.change) for each in answer.unseen] == [("blind", "no-longer-seen")]


def test_a_table_set_aside_for_a_new_one_keeps_its_columns_and_leaves_its_readers():
    first = {"id": "1", "columns": {"x": "int"}}
    edges = [("t", "v", "declared")]
    old = graph(1, {"t": first, "v": {"id": "2"}}, edges)
    new = graph(2, {"t_old": first, "t": {"id": "3", "columns": {"x": "date"}}, "v": {"id": "2"}}, edges)

    answer = diff(old, new)

    assert ([each.fqn for each in answer.added], answer.removed, answer.edges) == (["c.s.t"], [], [])
    assert [(each.change, each.new) for asset in answer.changed for each in asset.changes] == [
        ("renamed", "c.s.t_old")
    ]
