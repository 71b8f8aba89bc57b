import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.names import parse_name, quoted
from lakegraph.store.scope import Scope, matches

ALL = {"a.default.t", "a.s.t", "a.s.tmp_1", "a.staging.t", "b.s.t"}


@pytest.fixture
def two_catalogs(estate):
    for name in ALL:
        estate.table(name)
    estate.volume("a.s.files")
    return estate


@pytest.mark.parametrize(
    ("scopes", "expected"),
    [
        ([], ALL),
        (["A"], ALL - {"b.s.t"}),
        (["a.s"], {"a.s.t", "a.s.tmp_1"}),
        (["a.s.t", "`b`"], {"a.s.t", "b.s.t"}),
    ],
)
def test_a_scope_reads_what_it_names_and_no_more(two_catalogs, workspace, scopes, expected):
    graph = workspace.scan(*scopes)

    assert graph.named("Relation") == expected
    assert graph.named("Volume") == ({"a.s.files"} if "a.s.tmp_1" in expected else set())
    assert graph.incomplete() == {}


@pytest.mark.scenario
def test_scans_of_different_scopes_add_up(two_catalogs, workspace):
    two_catalogs.lineage("a.s.t", "a.staging.t")
    workspace.scan("a")
    for name in ("a.s.tmp_1", "a.default.t"):
        two_catalogs.drop(name)
    workspace.scan("b")

    graph = workspace.scan("a.s")

    assert graph.named("Table") == ALL - {"a.s.tmp_1"}
    assert graph.named("Table") - set(graph.values("lg:isStale")) == {"a.s.t"}
    assert graph.edges("feedsInto") == {("a.s.t", "a.staging.t")}
    assert graph.select("SELECT ?scope { [ a lg:Scan ; lg:scope ?scope ] }") == {"a", "a.s", "b"}
    assert graph.coverage("tables", "b.s")["read_at"] < graph.coverage("tables", "a.s")["read_at"]


def test_excluded_tables_are_not_brought_back_by_lineage(two_catalogs, workspace):
    two_catalogs.lineage("a.s.t", "b.s.t")
    two_catalogs.lineage("a.s.tmp_1", "a.s.t")

    graph = workspace.scan(exclude=["B", "a.stag*", "tmp_?"])

    assert graph.named("Table") == {"a.default.t", "a.s.t"}
    assert graph.values("lg:stub") == {"b.s.t": "excluded", "a.s.tmp_1": "excluded"}
    skipped = {
        scope
        for (source, scope), state in graph.incomplete().items()
        if (source, state) == ("tables", "skipped")
    }
    assert skipped == {"b", "a.staging", "a.s.tmp_1"}


def test_system_tables_are_scanned_when_named(workspace):
    assert "system.billing.usage" in workspace.scan("system.billing").named("Table")


@pytest.mark.parametrize(
    ("scope", "message"),
    [
        ("nope", "no catalog named nope"),
        ("a.stagng", "in a, .* Did you mean staging"),
        ("a.s.x", "no table named x"),
    ],
)
def test_an_unknown_scope_is_refused_before_anything_is_written(two_catalogs, workspace, scope, message):
    with pytest.raises(UnknownName, match=message):
        workspace.scan(scope)

    assert not workspace.data_dir.exists()


@pytest.mark.parametrize("typed", ["", "a..b", "a.", "a.b.c.d", "x" * 256])
def test_a_malformed_scope_is_refused(typed):
    with pytest.raises(BadInput, match="is not a scope"):
        Scope.parse([typed])


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("tmp_*", "a.tmp_x.t", True),
        ("tmp", "a.s.tmp_x", False),
        ("a.s", "a.s.t", True),
        ("a.s", "b.a.s", False),
        ("a.*", "a", False),
        ("*.tmp_*", "a.s.tmp_1", True),
        ("t[1]", "a.s.t[1]", True),
        ("t[1]", "a.s.t1", False),
    ],
)
def test_patterns(pattern, name, expected):
    assert matches(pattern, tuple(name.split("."))) is expected


@given(st.lists(st.text(min_size=1).map(str.lower), min_size=1, max_size=4))
def test_a_quoted_name_parses_back_to_its_parts(parts):
    assert parse_name(quoted(*parts)) == tuple(parts)
