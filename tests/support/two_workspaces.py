"""Two workspaces of one metastore. Its system tables hold the rows of both, whichever is asked."""

from contextlib import contextmanager

from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace

IDS = {"eu": "1", "us": "2"}
ORDERS, SHOWN, UNUSED, ONLY_US = "shop.s.orders", "shop.s.shown", "shop.s.unused", "usa.s.taxes"


def estate_of(name, **identity):
    """The catalog usa is bound to us. Each workspace has a job 7 that writes the orders."""
    estate = Estate(workspace_id=IDS[name], **identity)
    for table in (ORDERS, SHOWN, UNUSED, *[ONLY_US] * (name == "us")):
        estate.table(table)
    estate.job(7, f"Load {name}")
    if name == "us":
        estate.dashboard("d1", "Never opened", [f"SELECT * FROM {SHOWN}"])
    estate.price("JOBS", 2)
    for workspace, dbus in (("1", 10), ("2", 25)):
        estate.usage(dbus, sku="JOBS", job_id=7, workspace_id=workspace)
        estate.lineage(None, ORDERS, 1, ("JOB", 7), workspace_id=workspace)
        estate.lineage(ORDERS, None, [2, 3, 50], workspace_id=workspace)
    estate.lineage(ONLY_US, None, 4, workspace_id="2")
    estate.steady_lineage()
    return estate


@contextmanager
def two_workspaces(data_dir, **identities):
    first, second = (estate_of(name, **identities.get(name, {})) for name in IDS)
    with Simulator(first) as eu, Simulator(second) as us:
        yield Workspace(eu, data_dir), Workspace(us, data_dir)


def scan_both(eu, us, **settings):
    """eu, which cannot see usa, is the newer."""
    us.scan(profile="us", shallow=True, **settings)
    eu.scan(profile="eu", shallow=True)
