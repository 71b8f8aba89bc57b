import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import key_quality
from lakegraph.insights.inventory import Column, ForeignKey, Inventory, ScannedTable
from lakegraph.insights.keys import implicit_keys
from lakegraph.insights.words import lexicon
from lakegraph.model.iris import Iris, column_of, parse
from lakegraph.simulator.loaders import load_schema
from tests.support.key_styles import HARDER_STYLES, STYLES, schema

needs_public_schemas = pytest.mark.skipif(
    not key_quality.SCHEMAS.is_dir(), reason=f"the public schemas are not in {key_quality.SCHEMAS}"
)


def inventory(**schemas):
    found = Inventory()
    for schema_name, text in schemas.items():
        for table in schema(text)["tables"]:
            iri = Iris("m", "w").of("relation", "c", schema_name, table["name"])
            columns = [Column(column_of(iri, c["name"]), c["name"], c["type"]) for c in table["columns"]]
            key = tuple(table["primary_key"])
            found.tables[iri] = ScannedTable(
                iri, "c", schema_name, table["name"], columns=columns, primary_key=key
            )
    return found


def column(estate, name):
    [found] = (c for t in estate.tables.values() for c in t.columns if spelt(c.iri) == name)
    return found


def spelt(iri):
    return ".".join(parse(iri).key[1:]).removeprefix("s.")


def keys(estate):
    return {spelt(each.subject): spelt(each.target) for each in implicit_keys(estate, lexicon())}


@pytest.mark.parametrize("style", STYLES)
def test_each_style_of_naming(style):
    described = [schema(STYLES[style])]
    assert key_quality.score(described).f1 >= 0.9
    assert key_quality.score(described, lambda s: key_quality.suggested(s, primary_keys=False)).f1 >= 0.75


def test_designs_whose_names_say_less():
    assert key_quality.score([schema(text) for text in HARDER_STYLES.values()]).f1 >= 0.85


@pytest.mark.parametrize(
    "text",
    [
        "items: id name$  versions: id item_id item_type$",
        "orders: id  summary: day@ orders total_orders sort_order",
        "customers: id  invoices: id external_customer_id",
        "customers: id$ stripe_customer_id$",
        "customers: id  invoices: id customer_id@",
        "customers: customer_id  customers_bak: customer_id  stg_customers: customer_id",
        "orders: order_id total% day@  current_orders: order_id total% day@",
        "orders: customer_id total%  payments: customer_id paid%",
        "shop_item: id  shop_cart: id  blog_item: id  blog_post: id  audit: id item_id",
        # The only table with such a column is a fact, a link or a satellite, which refers to it too.
        "fact_sales: customer_id customer_name$ total%  tickets: id customer_id",
        "enrolment: student_id course_id student_grade  loans: id student_id",
        "film_actor: actor_id film_id  awards: id actor_id",
        "user_settings: *user_id theme$  logins: id user_id",
        "daily_sales: store_id store_total% day@  staff: id store_id",
        "fact_stock: *site$ *bin_no qty  counts: id site$ bin_no",
        "sales_by_store: *store_id total%  staff: id store_id",
        "seen: *site$ *folder$ at@  unread: *id site$ folder$",
        # The table fits, but its first column is a key of something else.
        "sales: product_id total%  refunds: id sale_id",
    ],
)
def test_what_only_looks_like_a_key(text):
    assert keys(inventory(s=text)) == {}


def test_a_type_that_the_parent_has_is_no_sign_of_polymorphism():
    estate = inventory(s="accounts: id type$  entries: id account_id account_type$")
    assert keys(estate) == {"entries.account_id": "accounts.id"}


def test_the_parent_is_in_the_same_layer_and_no_backup():
    estate = inventory(
        s="""customers_bak: *customer_id  dim_customer: customer_id  stg_customers: customer_id
        stg_orders: order_id customer_id  fact_sales: amount% customer_id"""
    )
    assert keys(estate) == {
        "stg_orders.customer_id": "stg_customers.customer_id",
        "fact_sales.customer_id": "dim_customer.customer_id",
    }


def test_the_same_schema_comes_first_and_another_only_if_there_is_one():
    layer = "customers: customer_id  orders: order_id customer_id product_id"
    estate = inventory(raw=layer, clean=layer, ref="products: product_id", mart="sales: total% customer_id")
    assert keys(estate) == {
        "raw.orders.customer_id": "raw.customers.customer_id",
        "clean.orders.customer_id": "clean.customers.customer_id",
        "raw.orders.product_id": "ref.products.product_id",
        "clean.orders.product_id": "ref.products.product_id",
    }


def test_a_summary_is_no_parent_if_another_schema_has_the_real_one():
    estate = inventory(
        crm="customers: customer_id", mart="spend: customer_id customer_name$  sales: id customer_id"
    )
    assert keys(estate) == {
        "mart.spend.customer_id": "crm.customers.customer_id",
        "mart.sales.customer_id": "crm.customers.customer_id",
    }


def test_a_subtype_refers_to_its_supertype_and_is_a_parent_itself():
    estate = inventory(s="party: *party_id  carrier: *party_id fleet  trip: *trip_id carrier_id party_id")
    assert keys(estate) == {
        "carrier.party_id": "party.party_id",
        "trip.carrier_id": "carrier.party_id",
        "trip.party_id": "party.party_id",
    }


def test_a_declared_key_is_not_suggested_again():
    estate = inventory(s="users: id  posts: id user_id editor_id")
    users, posts = estate.tables.values()
    posts.foreign_keys.append(ForeignKey(("user_id",), users.iri, ("id",)))
    assert keys(estate) == {"posts.editor_id": "users.id"}


@pytest.mark.parametrize(
    "comment", ["Foreign key to shippers.id.", "FK to the shippers table", "references c.s.shippers(id)"]
)
def test_a_comment_names_the_parent(comment):
    estate = inventory(s="shippers: id  orders: id via")
    column(estate, "orders.via").comment = comment
    assert keys(estate) == {"orders.via": "shippers.id"}


def test_a_join_points_to_the_side_that_is_a_key():
    estate = inventory(s="shippers: id zone  orders: id via zone  orders_old: id")
    pairs = [("shippers.id", "orders.via"), ("shippers.zone", "orders.zone"), ("orders.id", "orders_old.id")]
    estate.joins = [(column(estate, a).iri, column(estate, b).iri) for a, b in pairs]
    assert keys(estate) == {"orders.via": "shippers.id"}


def test_a_column_that_is_joined_to_a_reference_has_the_same_parent():
    estate = inventory(s="customers: id  orders: id customer_id  calls: id party")
    estate.joins = [(column(estate, "calls.party").iri, column(estate, "orders.customer_id").iri)]
    assert keys(estate) == {"orders.customer_id": "customers.id", "calls.party": "customers.id"}


def test_both_ends_of_a_link_are_rows_of_the_table_that_it_is_named_after():
    estate = inventory(
        s="accounts: id  account_hierarchy: id parent_id child_id  sales_by_account: account_id"
    )
    ends = ("account_hierarchy.parent_id", "account_hierarchy.child_id", "sales_by_account.account_id")
    assert keys(estate) == dict.fromkeys(ends, "accounts.id")


def test_a_table_that_is_keyed_by_the_child_is_not_its_parent():
    estate = inventory(s="status: *order_id state$  orders: *order_id status_id")
    assert keys(estate) == {"status.order_id": "orders.order_id"}


_NAMES = st.lists(
    st.sampled_from("id key user order parent dim fact by no type date 2 é _ c old".split()),
    min_size=1,
    max_size=3,
).map("_".join)


@settings(max_examples=150)
@given(
    st.dictionaries(_NAMES, st.lists(_NAMES, max_size=4, unique=True), max_size=6), st.sampled_from(["", "*"])
)
def test_one_real_target_for_a_column_whatever_the_order_of_tables(tables, star):
    lines = [f"{name}: {star}{' '.join(columns)}" for name, columns in tables.items()]
    estate = inventory(s=" ".join(lines))
    found = list(implicit_keys(estate, lexicon()))
    real = {each.iri for table in estate.tables.values() for each in table.columns}
    assert len({each.subject for each in found}) == len(found)
    assert all(each.target in real - {each.subject} and 0.5 <= each.confidence < 1 for each in found)
    assert keys(estate) == keys(inventory(s=" ".join(reversed(lines))))


@needs_public_schemas
def test_the_floor_on_public_schemas():
    schemas = list(key_quality.read_schemas().values())
    assert key_quality.score(schemas).f1 >= 0.85
    assert key_quality.score(schemas, lambda s: key_quality.suggested(s, primary_keys=False)).f1 >= 0.85


@needs_public_schemas
def test_a_scan_finds_what_the_benchmark_does(estate, workspace, tmp_path):
    described = key_quality.read_schemas()["northwind"]
    hidden = tmp_path / "hidden.json"
    hidden.write_text(json.dumps(described | {"foreign_keys": []}))
    load_schema(estate, hidden, "public")
    ends = ("table", "column", "ref_table", "ref_column")
    rows = workspace.scan().query("implicit-keys")
    scanned = {tuple(row[end].rpartition(".")[2].lower() for end in ends) for row in rows}
    assert ("order_details", "orderid", "orders", "orderid") in scanned
    assert scanned == key_quality.suggested(described)


def test_a_key_that_takes_in_its_owners_refers_to_all_of_it():
    estate = inventory(
        s="site: *id  room: *id *site_id  shelf: *id *room_id *site_id  visit: *id room_id site_id"
    )
    assert keys(estate) == {
        "room.site_id": "site.id",
        "shelf.room_id": "room.id",
        "shelf.site_id": "room.site_id",
        "visit.room_id": "room.id",
        "visit.site_id": "site.id",
    }


def test_a_table_of_an_owner_is_not_known_by_its_last_word():
    assert keys(inventory(s="job: *id pay_grade_id  job_risk_grade: *id name$  job_note: *id")) == {}


def test_a_tables_prefix_names_it_in_other_tables():
    described = schema("""
        ship: *s_callsign$ s_name$ s_tonnage
        last_position: *lp_s_callsign$>ship lp_lat% lp_lon%
        voyage: *v_id v_s_callsign$>ship v_start@
        voyage_review: *vr_v_id>voyage vr_text$ vr_stars
        cargo: *c_id c_v_id>voyage c_weight%
    """)
    assert key_quality.suggested(described) == key_quality.declared(described)
