"""A small shop's graph, and ways to ask it as users do."""

import io
import sys
import time
from contextlib import contextmanager
from threading import Thread

import httpx
import uvicorn

from lakegraph.api.local import DataDirectory
from lakegraph.cli.main import main
from lakegraph.curation.view import View
from lakegraph.model.ontology import ontology_files
from lakegraph.rules.policy_file import load_policy
from lakegraph.server.app import create_app
from lakegraph.server.listening import listen
from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings

SHOP = r"""
@prefix : <urn:x:> .
:shop lg:kind "Catalog" ; lg:fqn "shop" ; lg:name "Shop" ; lg:contains :sales .
:sales lg:kind "Schema" ; lg:fqn "shop.sales-eu" ; lg:name "sales-eu" ;
    lg:contains :orders, :people, :recent .
:orders a lg:Table, lg:Relation ; lg:kind "Table" ; lg:fqn "shop.sales-eu.orders" ; lg:name "orders" ;
    lg:isOwnedBy [ lg:name "Ada" ] ; lg:hasColumn :id, :buyer ; lg:hasKey :pk, :fk ; lg:hasTag :gold .
:id lg:name "ID" ; lg:fqn "shop.sales-eu.orders.id" ; lg:position 0 ; lg:dataType "bigint" ;
    lg:isNullable false .
:buyer lg:name "buyer" ; lg:fqn "shop.sales-eu.orders.buyer" ; lg:position 1 ; lg:dataType "string" ;
    lg:isNullable true ; lg:partitionIndex 0 ; lg:comment "=Käufer\nof it" ; lg:hasTag :pii .
:pk a lg:PrimaryKey ; lg:name "pk" ; lg:columnList "ID" .
:fk a lg:ForeignKey ; lg:name "fk" ; lg:columnList "buyer" ; lg:referencesTable :people .
:gold lg:tagKey "tier" ; lg:tagValue "gold" .
:pii lg:tagKey "pii" .
:people a lg:Table, lg:Relation ; lg:kind "Table" ; lg:fqn "shop.sales-eu.people" ; lg:name "people" ;
    lg:stub "not-visible" .
:recent a lg:View, lg:Relation ; lg:kind "View" ; lg:fqn "shop.sales-eu.recent" ; lg:name "recent" ;
    lg:hasGap [ lg:source "views" ; lg:gapKind "unparsed" ; lg:reason "Odd SQL." ] .
:job7 lg:kind "Job" ; lg:id "7" ; lg:name "Nightly" .
:job8 lg:kind "Job" ; lg:id "8" ; lg:name "Nightly" .
[] lg:from :recent ; lg:edge lg:derivedFrom ; lg:to :orders ; lg:origin "declared" ; lg:isCurrent true .
[] lg:from :orders ; lg:edge lg:feedsInto ; lg:to :people ; lg:origin "observed" ; lg:eventCount 3 ;
    lg:firstSeen "2026-01-01T00:00:00Z"^^xsd:dateTime ; lg:lastSeen "2026-01-05T00:00:00Z"^^xsd:dateTime .
[] lg:from :job7 ; lg:edge lg:writesTo ; lg:to :orders ; lg:origin "observed" ; lg:isCurrent true .
:scan a lg:Scan ; lg:scanId "s1" ; lg:clock "2026-03-01T06:30:00Z"^^xsd:dateTime ; lg:scannedAs "ada" ;
    lg:host "https://shop.example"^^xsd:anyURI ; lg:scope "shop", "hr" ; lg:windowDays 30 ;
    lg:lookbackDays 365 ; lg:durationSeconds 1.5e0 ; lg:requestCount 12 ; lg:statementCount 4 ;
    lg:isScannedByAdmin false .
[] lg:source "catalogs" ; lg:scope "*" ; lg:coverageState "complete" ; lg:isWhole true ; lg:isReadToEnd true ;
    lg:readAt "2026-03-01T06:30:00Z"^^xsd:dateTime .
[] lg:source "tables" ; lg:scope "hr" ; lg:coverageState "denied" ; lg:shortfall "denied" ;
    lg:reason "No USE." ;
    lg:grant "GRANT USE" ; lg:isStale true .
[] lg:source "tables" ; lg:scope "shop" ; lg:coverageState "partial" ; lg:shortfall "partial" ;
    lg:reason "Capped." .
""" + "".join(path.read_text(encoding="utf-8") for path in ontology_files())

# With the vocabulary's triples alone, this joins more than 10^11 rows.
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


def serving(snapshots, **settings):
    return running(service_of(snapshots, **settings))


def service_of(snapshots, **settings):
    """A service whose graph is given, and not looked for in a data directory."""

    class Given(Service):
        def snapshot(self, scan=None):
            return snapshots() if scan is None else super().snapshot(scan)

        def view(self, scan=None):
            if scan is None:
                return View(snapshots(), load_policy(self.settings()), frozenset())
            return super().view(scan)

    return Given(Settings(**settings), Options(refresh_on_start=False))


@contextmanager
def client_of(service, **headers):
    with (
        running(service) as url,
        httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120) as http,
    ):
        yield http


def eventually(condition, seconds=120):
    """What the condition gives once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return found


@contextmanager
def running(service):
    """A real server on a free loopback port; yields its URL."""
    app = create_app(service)
    server = uvicorn.Server(
        uvicorn.Config(app, log_config=None, proxy_headers=False, h11_max_incomplete_event_size=2**20)
    )
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def command_line(snapshot, monkeypatch, capsys):
    """Runs `lakegraph` in this process on a snapshot, and returns (status, stdout, stderr)."""
    monkeypatch.setattr("lakegraph.cli.export.current_snapshot", lambda *_: snapshot)
    monkeypatch.setattr("lakegraph.cli.export.under_policy", lambda *_: snapshot)
    if snapshot:
        monkeypatch.setattr(DataDirectory, "snapshot", lambda *_: snapshot)
        monkeypatch.setattr(DataDirectory, "store", lambda *_: snapshot.open())

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["lakegraph", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            main()
        except SystemExit as stop:
            return (stop.code, *capsys.readouterr())

    return run
