"""A small workspace behind a real server."""

from contextlib import contextmanager

from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from tests.support.serving import client_of, eventually

CUSTOMERS, ORDERS = "shop.sales.customers", "shop.sales.orders"


def stock(estate):
    estate.table(CUSTOMERS, ["id bigint", "email string", "first_name string"], primary_key=["id"])
    estate.table(ORDERS, ["id bigint", "customer_id bigint", "amount double"], primary_key=["id"])
    estate.job(7, "Nightly")


def rename(estate, old, new):
    table = estate.tables[old]
    estate.drop(old)
    estate.table(new, [(c["name"], c["type_text"]) for c in table["columns"]], table_id=table["table_id"])


def service_for(workspace, settings=None, **options):
    """It has the simulator's credentials, and scans only when it is asked to."""
    simulator = workspace.simulator
    return Service(
        Settings(data_dir=workspace.data_dir).model_copy(update={"retry_timeout": 2, **(settings or {})}),
        Options(**{"refresh_on_start": False, "refresh_cooldown": 0, **options}),
        credentials={
            "host": simulator.host,
            "token": simulator.token,
            "warehouse_id": simulator.warehouse_id,
        },
    )


@contextmanager
def served(workspace, settings=None, **options):
    with client_of(service_for(workspace, settings, **options)) as http:
        yield http


def answer(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def query(http, name, **values):
    return answer(http.get(f"/api/v1/queries/{name}", params=values))


def ended(http, job):
    def over():
        now = answer(http.get(f"/api/v1/scan-jobs/{job['id']}"))
        return now if now["state"] not in ("queued", "running") else None

    return eventually(over)
