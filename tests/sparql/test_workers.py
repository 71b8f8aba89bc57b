import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from pyoxigraph import NamedNode

from lakegraph.model.errors import BadInput
from lakegraph.model.knowledge import QUERIES_DIR
from lakegraph.model.ontology import allowed_values
from lakegraph.model.vocab import LG
from lakegraph.settings import Settings
from lakegraph.sparql.answers import QueryTimedOut, QueryTooCostly, QueryTooLong, Question, Unavailable
from lakegraph.sparql.pool import WorkerPool
from lakegraph.sparql.unmatchable import refuse_unmatchable
from lakegraph.store.snapshot import Snapshot
from tests.support.graphs import snapshot_of
from tests.support.serving import ENDLESS


def ask(pool, snapshot, text):
    return json.loads(pool.ask(snapshot, Question(text)).body)


def workers_of(pid=None):
    return {child for child in psutil.Process(pid).children() if "lakegraph.sparql.worker" in child.cmdline()}


@pytest.fixture
def new_workers():
    others = workers_of()
    return lambda: workers_of() - others


@pytest.fixture(scope="module")
def pool():
    with WorkerPool(Settings(query_max_rows=3, query_max_bytes=200, query_workers=2)) as workers:
        yield workers


@pytest.mark.parametrize(
    ("limits", "query", "error", "message"),
    [
        ({"query_timeout": 1}, ENDLESS, QueryTimedOut, "stopped after 1 s"),
        (
            {"query_max_memory_mb": 100},
            "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i } ORDER BY ?a",
            QueryTooCostly,
            "100 MB",
        ),
        ({}, "ASK " + "{" * 50_000 + "}" * 50_000, QueryTooCostly, "nested too deeply"),
    ],
    ids=["time", "memory", "crash"],
)
def test_a_runaway_is_ended_and_the_next_query_is_answered(shop, new_workers, limits, query, error, message):
    with WorkerPool(Settings(query_workers=1, **limits)) as pool:
        with pytest.raises(error, match=message):
            ask(pool, shop, query)

        assert new_workers() == set()
        assert ask(pool, shop, "ASK { ?s a lg:Table }")["boolean"] is True


def test_rows_up_to_the_limit_are_given_and_one_more_is_an_error(pool, shop):
    three = ask(pool, shop, r'SELECT * { VALUES ?x { "a\nb\n" UNDEF "" } }')

    assert [row.get("x", {}).get("value") for row in three["results"]["bindings"]] == ["a\nb\n", None, ""]
    for query in (
        "SELECT * { VALUES ?x { 1 2 3 4 } }",
        "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }",
        "CONSTRUCT WHERE { ?s ?p ?o }",
    ):
        with pytest.raises(QueryTooCostly, match="more than 3 rows"):
            ask(pool, shop, query)


@pytest.mark.parametrize(("query", "bindings"), [("SELECT * {}", [{}]), ("SELECT * { FILTER(false) }", [])])
def test_a_row_with_no_variables_is_kept_apart_from_no_row(pool, shop, query, bindings):
    assert ask(pool, shop, query) == {"head": {"vars": []}, "results": {"bindings": bindings}}


def test_the_size_limit_counts_bytes(pool, shop):
    with pytest.raises(QueryTooLong, match="200 bytes"):
        ask(pool, shop, "ASK {} #" + "é" * 100)


def test_one_worker_answers_in_turn_and_follows_the_snapshot(shop, tmp_path, new_workers):
    later = snapshot_of("<urn:x:new> a lg:App .", tmp_path)
    with WorkerPool(Settings()) as pool:
        before = ask(pool, shop, "ASK { ?s a lg:App }")["boolean"], new_workers()
        after = ask(pool, later, "ASK { ?s a lg:App }")["boolean"], new_workers()

    assert (before[0], after[0]) == (False, True)
    assert len(before[1]) == 1 and before[1] == after[1]
    assert new_workers() == set()


def test_many_threads_each_get_their_own_answer(pool, shop):
    def echo(number):
        return ask(pool, shop, f"SELECT ({number} AS ?n) {{}}")["results"]["bindings"][0]["n"]["value"]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(echo, range(100))) == [str(number) for number in range(100)]


def test_a_snapshot_that_has_gone_is_an_error(pool, tmp_path):
    with pytest.raises(Unavailable, match="cannot be read"):
        ask(pool, Snapshot(tmp_path / "gone"), "ASK {}")


def test_a_busy_worker_ends_when_its_parent_is_killed(shop):
    script = f"""
from pathlib import Path
from lakegraph.settings import Settings
from lakegraph.sparql.pool import Question, Snapshot, WorkerPool
pool, snapshot = WorkerPool(Settings(query_timeout=60)), Snapshot(Path({str(shop.directory)!r}))
pool.ask(snapshot, Question("ASK {{}}"))
print(flush=True)
pool.ask(snapshot, Question({ENDLESS!r}))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (worker,) = workers_of(parent.pid)
        idle = worker.cpu_times().user
        while worker.cpu_times().user < idle + 0.05:
            time.sleep(0.01)
        parent.kill()

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert any(has_ended() or time.sleep(0.01) for _ in range(2000))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (" # nothing\n", "The query is empty"),
        ("SELECT * {\n?s ?p ?o", "line 2, column 9, near '?s ?p ?o'. It has 1 of '{' and 0 of '}'."),
        (
            "SELECT * { ?s dcterm:title ?o }",
            "The prefix dcterm: is not declared; add a PREFIX line. Did you mean dcterms",
        ),
        ("SELECT * { ?s lg:name “a” }", "curly quotes"),
        ('SELECT * { ?s lg:name "a }', "A string is not closed"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", "?s is selected, but is neither grouped nor aggregated"),
        ("SHOW TABLES", "A query starts with SELECT"),
        ("SELECT (<urn:f>(1) AS ?x) {}", "<urn:f> is not supported"),
        ("ASK {} # \udcff", "not valid UTF-8"),
    ],
)
def test_a_mistake_is_explained(pool, shop, query, message):
    with pytest.raises(BadInput) as raised:
        ask(pool, shop, query)

    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("query", "warning"),
    [
        (
            "ASK { ?s lg:feedInto ?o }",
            "lg:feedInto is not in the vocabulary, so it matches nothing. Did you mean",
        ),
        ("ASK { ?s a lg:table. }", "Did you mean lg:Table"),
        ("PREFIX v: <urn:lakegraph:vocab#> ASK { ?s v:nmae ?o }", "Did you mean lg:name"),
        ("ASK { ?s <urn:lakegraph:vocab#zzz> ?o }", "lg:zzz is not in the vocabulary"),
        ("ASK { ?s a <lg:Table> }", "without the angle brackets"),
        ("PREFIX lg: <urn:lakegraph:vocab/> ASK { ?s a lg:Table }", "redefines lg:"),
        ('ASK { ?s lg:fqn "Shop" }', 'Write "shop"'),
        ("ASK { GRAPH ?g { ?s ?p ?o } }", "Leave out GRAPH"),
        ('ASK { ?s lg:useStatus ?u FILTER (?u IN ("orphan", "unused")) }', "is never 'unused'"),
        ("ASK { VALUES (?s ?o) {} ?s ?p ?o }", "VALUES ?s is empty"),
    ],
)
def test_a_query_that_cannot_match_gets_a_warning(pool, shop, query, warning):
    answer = pool.ask(shop, Question(query))

    assert json.loads(answer.body)["boolean"] is False
    assert len(answer.warnings) == 1 and warning in answer.warnings[0]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (
            'SELECT * { ?t lg:useStatus "orphaned" }',
            "never 'orphaned'. Did you mean orphan? It is one of in-use",
        ),
        ("ASK { ?t lg:contains/<urn:lakegraph:vocab#heat> 'Cold' }", "Did you mean cold?"),
        ('ASK { ?t lg:kind "table" }', "Did you mean Table"),
        (
            "#+ summary: Mine?\nSELECT * { VALUES ?table {} ?t lg:fqn ?table }",
            "The parameter ?table has no value",
        ),
        ("ASK FROM <urn:x:other> { ?s ?p ?o }", "There is no graph 'urn:x:other'"),
        ("SELECT * FROM <urn:x:other> { ?s ?p ?o } VALUES () {}", "There is no graph 'urn:x:other'"),
        ("SELECT (EXISTS { ?s ?p ?o } AS ?any) FROM <urn:x:other> {}", "There is no graph 'urn:x:other'"),
        ("ASK { GRAPH lg:other { ?s ?p ?o } }", "There is no graph"),
    ],
    ids=["status", "path", "kind", "file", "from", "empty values", "exists", "graph"],
)
def test_a_query_that_could_never_match_is_refused(pool, shop, query, message):
    with pytest.raises(BadInput) as refusal:
        pool.ask(shop, Question(query))

    assert message in str(refusal.value)


def test_from_may_name_the_default_graph_as_rdflib_does(pool, shop):
    answer = pool.ask(shop, Question('ASK FROM <urn:x-rdflib:default> { ?s lg:kind "Table" }'))

    assert (json.loads(answer.body)["boolean"], answer.warnings) == (True, [])


def test_no_value_that_a_graph_has_or_a_query_asks_for_is_refused(demo_snapshot):
    for term, allowed in allowed_values().items():
        quads = demo_snapshot.open().quads_for_pattern(None, NamedNode(LG[term][1:-1]), None)
        assert {quad.object.value for quad in quads} <= set(allowed), term
    for path in QUERIES_DIR.rglob("*.rq"):
        refuse_unmatchable(Question(path.read_text(encoding="utf-8").replace("#+", "#")), set())


def test_a_sound_query_gets_no_warning(pool, shop):
    query = 'PREFIX lg: <urn:lakegraph:vocab#> ASK { ?from lg:name "lg:no", ?graph; a lg:Job.} #lg:no'

    assert pool.ask(shop, Question(query)).warnings == []
