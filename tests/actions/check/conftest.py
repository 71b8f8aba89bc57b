"""An estate worked by hand, in the schema c.s. All tables have the columns of `COLUMNS`.

orders → report (id, price) → dashboard Sales        wide → starred (SELECT *) → dashboard Wide
lonely → unseen_view, which nobody reads             unused and spare, which nothing uses
people, places → dashboard Joined, by bare names     granted, read by cy, dee and job 1; written, by job 2
north, south → dashboard Both, by SELECT * in a UNION
"""

import pytest

import lakegraph
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

COLUMNS = ["id int", "price double", "note string", ("address", "struct<city:string,zip:int>")]
VIEWS = {
    "report": ("orders", "id, price", COLUMNS[:2]),
    "starred": ("wide", "*", COLUMNS),
    "unseen_view": ("lonely", "id", COLUMNS[:1]),
}
DASHBOARDS = {
    "Sales": "SELECT price + 1 FROM c.s.report",
    "Wide": "SELECT id FROM c.s.starred",
    "Joined": "SELECT note, region FROM c.s.people p JOIN c.s.places q ON p.id = q.id",
    "Both": "SELECT * FROM c.s.north UNION ALL SELECT * FROM c.s.south",
}


def shop():
    estate = Estate()
    estate.steady_lineage()
    for name in (
        "orders",
        "wide",
        "lonely",
        "unused",
        "spare",
        "people",
        "granted",
        "written",
        "north",
        "south",
    ):
        estate.table(f"c.s.{name}", COLUMNS, owner="ann@example.com")
    estate.table("c.s.places", ["id int", "region string"], owner="ann@example.com")
    estate.table("c.idle.old", COLUMNS, owner="ann@example.com")
    for name, (source, selected, columns) in VIEWS.items():
        definition = f"SELECT {selected} FROM c.s.{source}"
        estate.view(
            f"c.s.{name}", [f"c.s.{source}"], columns, view_definition=definition, owner="bob@example.com"
        )
    for name, sql in DASHBOARDS.items():
        estate.dashboard(name.lower(), name, [sql])
    for name in ("cy", "dee", "eve", "etl"):
        estate.user(f"{name}@example.com")
    estate.group("analysts", ["cy@example.com", "dee@example.com"])
    for principal in ("analysts", "dee@example.com", "eve@example.com", "etl@example.com"):
        estate.grant(principal, "SELECT", "c.s.granted")
    estate.grant("account users", "USE_SCHEMA", "c.s")
    for reader in ("cy", "dee"):
        estate.statement(reads=["c.s.granted"], executed_by=f"{reader}@example.com")
    estate.job(1, "Export", run_as={"user_name": "etl@example.com"})
    estate.lineage("c.s.granted", entity=("JOB", 1))
    estate.job(2, "Load")
    estate.lineage(None, "c.s.written", entity=("JOB", 2))
    return estate


@pytest.fixture(scope="session")
def checked_estate():
    return shop()


@pytest.fixture(scope="session")
def checked_dir(checked_estate, tmp_path_factory):
    with Simulator(checked_estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("checked"))
        workspace.scan()
    return workspace.data_dir


@pytest.fixture(scope="session")
def checker(checked_dir):
    return lakegraph.open(checked_dir)


@pytest.fixture(scope="session")
def checked_dashboards():
    return list(DASHBOARDS.values())
