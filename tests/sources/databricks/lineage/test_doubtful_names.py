"""Definitions that cannot be parsed or resolved cloud the tables that they could mean, and no others."""

import gzip

import pytest

from lakegraph.simulator import Estate, Simulator
from lakegraph.simulator.wire import SECRET_MARKER
from lakegraph.sources.databricks.catalog.known_tables import KnownTables
from lakegraph.sources.databricks.catalog.metric_views import read_metric_yaml
from lakegraph.sources.databricks.sql.references import references
from tests.support.scanning import Workspace

WORD_SECRET = "hunter2secret"
SECRETS = f"{SECRET_MARKER} {WORD_SECRET}"
BROKEN = f"SELECT ) FROM c.a.direct WHERE x = 'quoted {SECRETS}' -- remarked {SECRETS}"
TABLES = """c.a.staff c.b.staff d.b.staff c.a.sole c.a.direct c.a.quoted c.a.remarked c.a.odd-name
c.a.sales_eu c.e.first c.e.second c.a.bystander"""


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    estate = Estate()
    for name in TABLES.split():
        estate.table(name)

    def view(name, sql, **fields):
        estate.view(f"c.a.{name}", **{"view_definition": sql, "view_dependencies": None, **fields})

    namespace = {
        f"view.catalogAndNamespace.{k}": v for k, v in (("numParts", "2"), ("part.0", "c"), ("part.1", "b"))
    }
    view("v", "SELECT id FROM staff", properties=namespace)
    view("declares_none", "SELECT id FROM staff", properties=namespace, view_dependencies={})
    view("bare", "SELECT id FROM staff")
    view("half", "SELECT id FROM b.staff")
    view("plain", "SELECT id FROM sole")
    view("broken", BROKEN)
    view("bad_yaml", f"source: [c.a.direct\npassword: {SECRETS}", table_type="METRIC_VIEW")
    estate.function("c.a.f", routine_definition=BROKEN, routine_dependencies=None)
    estate.dashboard("broken", "Broken", [BROKEN])
    estate.dashboard(
        "json", "Not JSON", serialized_dashboard=f'{{"query": "FROM\\ndirect, `odd-name` {SECRETS}'
    )
    estate.dashboard("half", "Half", ["SELECT * FROM b.staff"])
    estate.dashboard("bare", "Bare", [{"query": "SELECT * FROM staff", "catalog": "c"}])
    estate.dashboard("dynamic", "Dynamic", ["SELECT bystander FROM c.a.sales_{{region}}"])
    estate.dashboard("schema", "Any of a schema", ["SELECT * FROM IDENTIFIER('c.e.' || :name)"])
    estate.alert("broken", "Broken", BROKEN)
    estate.alert("bare", "Bare", "SELECT * FROM sole")
    estate.saved_query("broken", "Broken", BROKEN)
    estate.saved_query("unclosed", "Unclosed", f"SELECT {WORD_SECRET} FROM direct WHERE a = '{SECRETS}")
    estate.saved_query("half", "Half", "SELECT * FROM staff", schema="b")
    estate.genie_space("broken", "Broken", serialized_space=f'{{"identifier": "c.a.direct", {SECRETS}')
    estate.genie_space("half", "Half", tables=["b.staff"])
    estate.job(1, "Exports", [{"power_bi_task": {"tables": [{"schema": "b", "name": "staff"}]}}])
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("data"))
        yield workspace, workspace.scan(warehouse=False)


def clouded(graph, asset):
    spelling = 'COALESCE(?fqn, CONCAT(?kind, ":", ?id))'
    own = graph.select(f"""SELECT ?name {{
        ?x lg:mayName ?name ; lg:kind ?kind ; lg:id ?id OPTIONAL {{ ?x lg:fqn ?fqn }}
        FILTER ({spelling} = "{asset}") }}""")
    return {table for table in TABLES.split() if {table, table.rpartition(".")[2]} & own}


IN_BROKEN = {"c.a.direct", "c.a.quoted", "c.a.remarked"}
IN_B = {"c.b.staff", "d.b.staff"}


@pytest.mark.parametrize(
    ("asset", "tables"),
    [
        *(
            (asset, IN_BROKEN)
            for asset in ("c.a.broken", "c.a.f", "Dashboard:broken", "Alert:broken", "SavedQuery:broken")
        ),
        *(
            (asset, IN_B)
            for asset in ("c.a.half", "Dashboard:half", "SavedQuery:half", "GenieSpace:half", "Job:1")
        ),
        *((asset, {"c.a.direct"}) for asset in ("c.a.bad_yaml", "SavedQuery:unclosed", "GenieSpace:broken")),
        ("c.a.bare", {"c.a.staff", *IN_B}),
        ("Dashboard:bare", {"c.a.staff", "c.b.staff"}),
        ("Dashboard:json", {"c.a.direct", "c.a.odd-name"}),
        ("Dashboard:dynamic", {"c.a.sales_eu"}),
        ("Dashboard:schema", {"c.e.first", "c.e.second"}),
        ("Alert:bare", {"c.a.sole"}),
    ],
)
def test_a_doubt_reaches_the_tables_that_it_can_touch(scanned, asset, tables):
    graph = scanned[1]

    assert clouded(graph, asset) == tables
    assert (asset, "unparsed") in graph.gaps()


def test_a_view_resolves_short_names_as_its_author_did_or_where_only_one_table_fits(scanned):
    graph = scanned[1]

    assert graph.edges("derivedFrom") == {
        ("c.a.v", "c.b.staff"),
        ("c.a.declares_none", "c.b.staff"),
        ("c.a.plain", "c.a.sole"),
    }
    assert clouded(graph, "c.a.v") == set()
    assert not {"c.a.v", "c.a.plain"} & dict(graph.gaps()).keys()


def test_no_word_of_a_literal_or_comment_is_kept_unless_it_names_a_table(scanned):
    workspace, graph = scanned
    records = [gzip.decompress(path.read_bytes()).decode() for path in workspace.data_dir.rglob("*.jsonl.gz")]
    kept = " ".join([*records, *map(str, graph.store)]).lower()

    assert '"remarked"' in kept
    assert not any(word in kept for word in (SECRET_MARKER.lower(), '"simulated"', WORD_SECRET))


def test_a_view_clouds_a_table_that_only_a_later_scan_of_another_scope_finds(estate, workspace):
    estate.table("d.b.staff")
    estate.view("c.a.v", view_definition="SELECT id FROM b.staff", view_dependencies=None)
    workspace.scan("c", warehouse=False)

    assert workspace.scan("d", warehouse=False).values("lg:mayName") == {"c.a.v": "staff"}


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT ) FROM t WHERE a = 'it's {WORD_SECRET} and it's long'",
        f"CREATE FUNCTION FROM FROM $$ key = {WORD_SECRET} $$",
        f'SELECT ) FROM t WHERE a = "{WORD_SECRET}" /* {WORD_SECRET} */',
        f"SELECT * FROM c.s.t, '{WORD_SECRET}'",
        f"SELECT ) FROM csv.`https://host/file?key={WORD_SECRET}`",
    ],
)
def test_text_that_may_be_a_literal_is_no_identifier(sql):
    found = references(sql)

    assert found.gaps
    assert WORD_SECRET not in repr(found)


def test_a_name_given_in_a_variable_is_looked_for_among_the_literals():
    found = references("DECLARE v = 'c.s.wanted'; SELECT other FROM IDENTIFIER(v)")
    known = KnownTables([("c", "s", "wanted"), ("c", "s", "other")])

    assert set().union(*map(known.named_in, found.doubtful_texts)) == {"wanted"}


@pytest.mark.parametrize("text", ["", "- 1", "source: {}", "source: a.b.c\njoins: [{name: x}]", "[" * 5000])
def test_a_malformed_metric_view_is_one_gap(text):
    assert len(read_metric_yaml(text, None, None).gaps) == 1


def test_a_metric_view_whose_aliases_multiply_is_read_at_once():
    levels = [f"j{n}: &j{n} {{source: a.b.c, joins: [*j{n - 1}, *j{n - 1}]}}" for n in range(1, 60)]
    text = "\n".join(["j0: &j0 {source: a.b.d}", *levels, "source: a.b.c", "joins: [*j59]"])

    assert read_metric_yaml(text, None, None).tables == {("a", "b", "c"), ("a", "b", "d")}
