"""Whatever goes wrong with a source from outside, no verdict is more reassuring than is proven."""

from datetime import UTC, datetime

import pytest

from lakegraph.answers.history.diff import diff
from lakegraph.building.current import current_snapshot
from lakegraph.model.ontology import stated
from lakegraph.model.vocab import LG, literal
from lakegraph.scan.purging import purge
from lakegraph.scan.scoping import ScopeOptions
from lakegraph.settings import load_settings
from lakegraph.sources import registry
from lakegraph.sources.failure import Failure
from lakegraph.sources.imported import mapped
from lakegraph.sources.source import Context, Source
from lakegraph.sparql.catalogue import named_query
from lakegraph.sparql.needs import unmet_needs
from lakegraph.store.manifest import Identity
from lakegraph.store.records import read_records
from lakegraph.store.workspaces import WorkspaceStore
from tests.support.scanning import Graph
from tests.support.two_workspaces import UNUSED, scan_both, two_workspaces

USED, IDLE = "shop.sales.used", "shop.sales.idle"
CONTEXT = Context(Identity(host="h", workspace_id="1", metastore_id="m", user="u"), datetime.now(UTC), "bi")
BOARD, TABLE = CONTEXT.asset("Dashboard", "1"), CONTEXT.table(USED)
SHOWS = "<https://bi.test/terms#shows>"


def to_triples(record, context):
    for name in record["reads"]:
        yield context.asset("Notebook", *record["key"]), LG.readsFrom, context.table(name)


def source(name, *records, **more):
    """Of a kind that would not be alive on its own account in the workspace."""

    def fetch(reading):
        for record in records:
            if isinstance(record, BaseException):
                raise record
            yield record

    return Source(name, fetch, to_triples, "Notebook", **more)


def reading(key, *tables, **more):
    return {"key": key, "reads": tables, **more}


@pytest.fixture
def estate(estate):
    estate.table(USED)
    estate.table(IDLE)
    estate.steady_lineage()
    estate.audit()
    return estate


@pytest.fixture
def install(monkeypatch):
    return lambda *sources: monkeypatch.setattr(registry, "installed_sources", lambda: sources)


def test_each_fault_ends_as_the_coverage_of_its_source_and_the_rest_goes_on(workspace, install):
    faulty = [
        source("cut_off", reading(1, USED), ConnectionError("https://bi/?token=secret")),
        source("exits", SystemExit()),
        Source("silent", lambda _: None, to_triples),
        source("denied", Failure("denied", "no seat"), grant="Buy a seat."),
        source("unmapped", {"key": 1}),
        source("short_name", reading(1, "idle")),
        source("keyless", {"reads": [IDLE]}),
        source("twice", reading(1, USED), reading(1, IDLE)),
        source("no_json", reading(1, at=CONTEXT.clock)),
    ]
    install(*faulty)

    graph = workspace.scan()

    assert graph.values("lg:useStatus") == {USED: "in-use", IDLE: "unknown"}
    rows = {each.name: graph.coverage(each.name) for each in faulty}
    assert {name: (row["state"], row["reason"].partition(" at ")[0]) for name, row in rows.items()} == {
        "cut_off": ("partial", "its fetch raised ConnectionError"),
        "exits": ("failed", "its fetch raised SystemExit"),
        "silent": ("failed", "its fetch neither yields nor returns records"),
        "denied": ("denied", "no seat"),
        "unmapped": ("partial", "the record 1 was not understood: its mapping raised KeyError"),
        "short_name": (
            "partial",
            "the record 1 was not understood: it names a table by something other than catalog.schema.table",
        ),
        "keyless": ("failed", "a record has no key: give each a text, a number or a list of them"),
        "twice": ("partial", "two records have the key 1"),
        "no_json": ("failed", "its fetch raised TypeError"),
    }
    assert rows["denied"]["grant"] == "Buy a seat."
    assert "secret" not in graph.manifest.model_dump_json()
    doubts = graph.select("SELECT ?doubt { [] a lg:Scan ; lg:hasDoubt/lg:doubt ?doubt }")
    assert {doubt.split(": ")[1].split()[0] for doubt in doubts} == rows.keys()
    for query in ("assets", "asset-counts", "edges", "orphans", "owners-to-tell", "job-runs"):
        warnings = " ".join(unmet_needs(graph.store, named_query(query)))
        assert ("denied is denied: no seat. To read it: Buy a seat." in warnings) == (query != "job-runs")


def test_a_source_that_can_hide_no_use_leaves_no_doubt(workspace, install):
    install(source("owners", KeyError(), sees=()), source("unused", Failure("unavailable", "we have none")))

    assert set(workspace.scan().values("lg:useStatus").values()) == {"orphan"}


def test_the_records_of_a_removed_source_stay_until_their_loss_is_accepted(workspace, install):
    install(source("bi", reading(1, USED)))
    before = workspace.scan()
    install()

    without = workspace.scan()
    install(source("bi", Failure("failed", "it is down")))
    back = workspace.scan()
    install()
    accepted = workspace.scan(scope_options=ScopeOptions(accepts_loss=True))

    assert before.values("lg:useStatus") == {USED: "in-use", IDLE: "orphan"}
    assert without.values("lg:useStatus") == {USED: "unknown", IDLE: "unknown"}
    assert "--accept-loss" in without.coverage("bi")["grant"]
    assert back.values("lg:useStatus") == {USED: "in-use", IDLE: "unknown"}
    assert accepted.values("lg:useStatus") == {USED: "orphan", IDLE: "orphan"}


def test_what_vanishes_in_a_mass_is_unseen_and_what_goes_alone_is_removed(workspace, install):
    def scan(count):
        records = [reading(number, USED) for number in range(count)]
        install(Source("bi", lambda _: records, lambda *_: (), "Dashboard"))
        return workspace.scan(warehouse=False)

    four, three, none = scan(4), scan(3), scan(0)
    install()
    uninstalled = workspace.scan(warehouse=False)

    assert [asset.ref for asset in diff(four.store, three.store).removed] == ["dashboard:3"]
    assert (none.manifest.unseen, len(none.named("Dashboard"))) == ({"bi": 3}, 3)
    assert diff(three.store, none.store).removed == diff(three.store, uninstalled.store).removed == []


def test_a_view_beyond_the_scope_that_it_reads_keeps_its_table_in_use(estate, workspace, install):
    estate.view("other.marts.summary", [USED])
    install(source("bi", reading(1, "other.marts.summary")))

    statuses = workspace.scan("shop").values("lg:useStatus")

    assert (statuses[USED], statuses[IDLE]) == ("in-use", "orphan")


def test_a_purge_removes_the_records_about_a_table_unless_they_need_another(estate, workspace, install):
    estate.table(secret := "hr.pay.salaries")
    records = reading(1, secret), reading(2, secret, about=secret), reading(3, USED, about=secret)
    install(source("bi", *records))
    workspace.scan()
    store = WorkspaceStore.of(workspace.data_dir, str(estate.workspace_id))

    purge(store, "hr")

    files = [store.scans_dir / file.path for file in store.latest_manifest().files if file.source == "bi"]
    assert [record["key"] for file in files for record in read_records(file)] == [["1"], ["3"]]
    graph = workspace.scan(exclude=["hr"])
    assert (graph.values("lg:stub")[secret], graph.named("Notebook")) == (
        "excluded",
        {"Notebook:1", "Notebook:3"},
    )
    assert graph.values("lg:useStatus")[USED] == "in-use"


def test_two_workspaces_that_read_the_same_system_have_each_of_its_assets_once(tmp_path, install):
    install(source("bi", reading(1, UNUSED)))
    with two_workspaces(tmp_path) as (eu, us):
        scan_both(eu, us)

    both = Graph(current_snapshot(load_settings(eu.data_dir, "eu,us")).open())

    assert both.select(
        "SELECT ?id (COUNT(?at) AS ?n) { [] a lg:Imported ; lg:id ?id ; lg:readAt ?at } GROUP BY ?id"
    ) == {("1", 1)}
    assert both.values("lg:useStatus")[UNUSED] == "in-use"


@pytest.mark.parametrize(
    ("triple", "reason"),
    [
        ((BOARD, LG.querys, TABLE), "lg:querys is not defined. Did you mean lg:queries"),
        ((BOARD, LG.dependsOn, TABLE), "lg:dependsOn is derived"),
        ((TABLE, LG.useStatus, literal("orphan")), "lg:useStatus is derived"),
        ((BOARD, LG.comment, "plain text"), "wrap plain values in literal"),
        ((BOARD, LG.queries, literal(USED)), "lg:queries must join"),
        (("<https://bi/1>", LG.hasTag, TABLE), "no asset and no principal"),
        ((TABLE, LG.kind, literal("View")), "not its own"),
        ((TABLE, LG.queries, BOARD), "lg:queries cannot start at a relation"),
        ((TABLE, LG.readsFrom, BOARD), "lg:readsFrom cannot start at a relation"),
        ((BOARD, SHOWS, TABLE), "would not count as a use"),
        ((TABLE, LG.belongsTo, BOARD), "would not count as a use"),
    ],
)
def test_a_slip_in_a_mapping_is_refused(triple, reason):
    with pytest.raises(Failure, match=reason):
        mapped(Source("bi", list, lambda *_: [triple]), {"key": ["1"]}, CONTEXT)


def test_a_subproperty_in_another_namespace_counts_as_its_edge(monkeypatch):
    monkeypatch.setitem(stated("rdfs:subPropertyOf"), SHOWS[1:-1], ["queries"])

    triples = mapped(Source("bi", list, lambda *_: [(BOARD, SHOWS, TABLE)]), {"key": ["1"]}, CONTEXT)

    assert [value for _, predicate, value in triples if predicate == LG.edge] == [LG.queries]


@pytest.mark.parametrize(
    ("triple", "more"), [((TABLE, LG.feedsInto, BOARD), {}), ((BOARD, SHOWS, TABLE), {"sees": ()})]
)
def test_a_table_may_feed_and_a_source_that_sees_no_use_may_link_as_it_likes(triple, more):
    assert triple in mapped(Source("bi", list, lambda *_: [triple], **more), {"key": ["1"]}, CONTEXT)


def test_an_imported_asset_belongs_to_its_source_and_to_no_workspace():
    assert BOARD == "<urn:lakegraph:dashboard:source-bi/1>"
