"""The guard is held to what the engines really do. Every IRI that could be called is our own listener's."""

from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store
from rdflib.plugins.sparql.parser import parseQuery

from lakegraph.model.errors import BadInput
from lakegraph.settings import Settings
from lakegraph.sparql.answers import Question
from lakegraph.sparql.guard import refuse_unsafe
from lakegraph.sparql.pool import WorkerPool


class Listener(HTTPServer):
    calls = 0

    def query(self, body):
        url = f"http://127.0.0.1:{self.server_port}/"
        prefixes = "".join(f"PREFIX {prefix}: <{url}> " for prefix in ("", "e", "service"))
        return f"BASE <{url}> {prefixes} SELECT * {{ {body}\n}}"

    def is_called_by(self, query):
        store, before = Store(), self.calls
        store.load("<urn:s> <urn:p> 1, true .", RdfFormat.TURTLE)
        with suppress(SyntaxError, OSError, RuntimeError):
            list(store.query(query))
        return self.calls > before


class Counting(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.calls += 1
        self.send_error(500)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def listener():
    with Listener(("127.0.0.1", 0), Counting) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def is_refused(query):
    try:
        refuse_unsafe(query)
    except BadInput:
        return True
    return False


CALLS = [
    "SERVICE <x> { ?s ?p ?o }",
    "sErViCe<x>{}",
    "SERVICESILENT<x>{}",
    "service:x{}",
    "SERVICEe:x{}",
    "SERVICE # why\n SILENT # not\r e:a\\#b # this\n {}",
    "?s ?p trueSERVICE<x>{}",
    "?s ?p 1SERVICE<x>{}",
    "?s ?p ?o.SERVICE<x>{}",
    "OPTIONAL { ?s ?p ?o } ?s ?p 1;.SERVICE<x>{}",
    "# comment\rSERVICE<x>{}",
    "FILTER(1<2)SERVICE#>\n<x>{}",
    "FILTER(1<2)SERVICE:x#>\n{}",
    "FILTER(STR(1<'>')!=''||true) SERVICE <x> {} #'",
    "BIND(e:a\\#b AS ?x) SERVICE <x> {}",
    "BIND(e:a\\'b AS ?x) SERVICE <x> {} #'",
    "BIND(<x#y> AS ?x) SERVICE <x> {}",
    'BIND("\\\\" AS ?x) SERVICE <x> {} #"',
    'BIND("\\u0022" AS ?x) SERVICE <x> {} #"',
    "BIND('''a''b\"''' AS ?x) SERVICE <x> {}",
    'VALUES ?x { """" } SERVICE <x> {} # \\q """',
    "BIND(<x> AS ?u) LATERAL { SERVICE ?u {} }",
    "FILTER EXISTS { SERVICE <\\u0078> {} }",
]


@pytest.mark.parametrize("body", CALLS)
def test_what_would_call_a_host_is_refused(listener, body):
    assert listener.is_called_by(listener.query(body))
    assert is_refused(listener.query(body))


@pytest.mark.parametrize(
    "body",
    ["\\u0053ERVICE <x> {}", "SERVIC\\U00000045 <x> {}", '#\r"""\nSERVICE <x> {} #"""', "ſERVICE <x> {}"],
)
def test_what_only_rdflib_reads_as_a_call_is_refused(listener, body):
    assert "ServiceGraphPattern" in repr(parseQuery(listener.query(body)))
    assert is_refused(listener.query(body))


@pytest.mark.parametrize(
    "body",
    [
        "?service e:service $service",
        "?s e:service ?o {}",
        "?s e:my-service ?o {}",
        "GRAPH ?service {}",
        "GRAPH e:service {}",
        "?s service:name service:",
        "?s a e:ServicePrincipal",
        "?s <http://example.org/service#x> ?o {}",
        '?s ?p "SERVICE <x> {}", \'SERVICE <x> {}\', "a\\" SERVICE <x> {}"',
        '?s ?p """\nSERVICE <x> {} "quoted" """',
        "# SERVICE <x> {}",
        "FILTER(?a < 1 && ?service > 2) {}",
        '?load e:insert "DROP ALL"',
    ],
)
def test_innocent_uses_of_the_words_are_allowed(listener, body):
    Store().query(listener.query(body))  # It parses.

    assert not is_refused(listener.query(body))


NOISE = st.lists(st.sampled_from([*"\"'#<>\\ \n\r.)", '"""', "'''", "\\u0022", "e:a", "?v"]), max_size=3).map(
    "".join
)
BEFORE = st.sampled_from(
    [
        "{}",
        "#{}\n",
        "?s ?p true{}",
        "FILTER(1<2){}",
        "BIND('{}' AS ?a)",
        'BIND("""{}""" AS ?b)',
        "BIND(e:a{} AS ?c)",
    ]
)
GAP = st.sampled_from(["", " ", "\t", "#>'\n", '#"\r'])


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(
    before=st.lists(st.builds(str.format, BEFORE, NOISE), max_size=2),
    call=st.tuples(
        st.sampled_from(["SERVICE", "service", "Service SILENT"]),
        GAP,
        st.sampled_from(["<x>", ":x", "e:"]),
        GAP,
    ),
    after=NOISE,
)
def test_no_query_that_the_guard_allows_calls_a_host(listener, before, call, after):
    query = listener.query("".join([*before, *call, "{} #", after]))

    assert is_refused(query) or not listener.is_called_by(query)


@pytest.mark.parametrize(
    "update",
    [
        "INSERT DATA { <urn:s> <urn:p> 1 }",
        "# tidy\nprefix e:<urn:x#>delete where{?s ?p ?o}",
        "BASE <urn:x> LOAD <data>",
        "WITH <urn:g> DELETE { ?s ?p ?o } WHERE { ?s ?p ?o }",
        "clear all",
    ],
)
def test_updates_are_refused(update):
    with pytest.raises(BadInput, match="read-only"):
        refuse_unsafe(update)


def test_workers_apply_the_guard_and_never_fetch_a_dataset(listener, shop):
    url, before = f"http://127.0.0.1:{listener.server_port}/", listener.calls
    with WorkerPool(Settings()) as workers:
        with pytest.raises(BadInput, match="SERVICE is refused"):
            workers.ask(shop, Question(listener.query(CALLS[0])))
        with pytest.raises(BadInput, match="There is no graph"):
            workers.ask(shop, Question(f"ASK FROM <{url}> {{ ?s ?p ?o }}"))
        with pytest.raises(BadInput, match="There is no graph"):
            workers.ask(shop, Question("ASK { ?s ?p ?o }", default_graphs=(url,)))

    assert listener.calls == before
