"""What lies within a catalog or schema, and what that costs, on a few triples."""

from concurrent.futures import ThreadPoolExecutor

from pyoxigraph import RdfFormat, Store

from lakegraph.answers.cost.allocation import Allocation
from lakegraph.answers.cost.ledger import CostLedger
from lakegraph.sparql.derivation import derive
from tests.support.graphs import TURTLE_PREFIXES

KINDS = ("Catalog", "Schema", "Table")


def allocation_of(containers, bills):
    """Both are named as `metastore/catalog/schema/table`."""
    turtle = f"""<urn:bill> a lg:Bill ; lg:listTotal {sum(bills.values())}e0 ; lg:discount 0e0 ;
        lg:currency "USD" ; lg:billedFrom "2026-01-01T00:00:00Z"^^xsd:dateTime ."""
    for path in (*containers, *bills):
        parts = path.split("/")[1:]
        turtle += f'<urn:x:{path}> lg:kind "{KINDS[len(parts) - 1]}" ; lg:fqn "{".".join(parts)}" .'
    turtle += "".join(
        f"<urn:x:{path}> lg:hasCharge [ lg:listCost {cost}e0 ] ." for path, cost in bills.items()
    )
    store = Store()
    store.load(TURTLE_PREFIXES + turtle, RdfFormat.TURTLE)
    with ThreadPoolExecutor(1) as thread:
        derive(store, thread)
    return Allocation(store, CostLedger(store))


def test_a_table_of_an_unknown_schema_counts_for_its_catalog_and_has_a_row_by_name():
    allocation = allocation_of(["m/c", "m/c/s"], {"m/c/s/t": 3, "m/c/unseen/t": 4})

    assert allocation.of_container() == {"urn:x:m/c": 7, "urn:x:m/c/s": 3}
    assert {row["schema"]: row["allocated"] for row in allocation.roll_up("schema")} == {
        "c.s": 3,
        "c.unseen": 4,
    }


def test_namesakes_in_two_metastores_share_a_row_and_keep_their_own_contents():
    allocation = allocation_of(["m/c", "m/c/s", "n/c", "n/c/s"], {"m/c/s/t": 3, "n/c/s/t": 4})

    assert allocation.within("urn:x:n/c") == {"urn:x:n/c/s/t"}
    assert allocation.of_container() == {"urn:x:m/c": 3, "urn:x:m/c/s": 3, "urn:x:n/c": 4, "urn:x:n/c/s": 4}
    assert [(row["catalog"], row["allocated"]) for row in allocation.roll_up("catalog")] == [("c", 7)]


def test_a_catalog_is_the_sum_of_its_schemas():
    """By itself each schema would round down, and the cent that is then missing would go to `a.s`."""
    allocation = allocation_of([], {"m/a/s/t": 1.004, "m/b/s/t": 2.003, "m/b/z/t": 3.0035})

    assert {row["catalog"]: row["allocated"] for row in allocation.roll_up("catalog")} == {"a": 1, "b": 5.01}
    schemas = {row["schema"]: row["allocated"] for row in allocation.roll_up("schema")}
    assert schemas == {"a.s": 1, "b.s": 2, "b.z": 3.01}
