"""Unity Catalog over REST, through the SDK's typed calls."""

from urllib.parse import quote

import pytest
from databricks.sdk.errors import BadRequest, NotFound, PermissionDenied, Unauthenticated
from databricks.sdk.service.catalog import CatalogType, ColumnTypeName

from lakegraph.simulator import SECRET_MARKER
from tests.simulator.clients import sdk

TABLES = "/api/2.1/unity-catalog/tables"
SCHEMA = {"catalog_name": "shop", "schema_name": "sales"}


def names(items):
    return {item.name for item in items}


def test_a_wrong_token_is_refused(simulator):
    with pytest.raises(Unauthenticated):
        sdk(simulator, token="wrong").current_user.me()


def test_the_caller_and_workspace_are_identified(client):
    assert client.current_user.me().user_name == "scanner@example.com"
    assert client.get_workspace_id() == 1234567890123456
    assert client.metastores.current().metastore_id == "11111111-2222-3333-4444-555555555555"


def test_parents_and_system_objects_come_with_a_table(estate, client):
    estate.table("Shop.Sales.Orders", ["id bigint", ("Net Amount", "decimal(10,2)", "After tax.")])

    assert names(client.catalogs.list()) == {"shop", "system"}
    assert names(client.schemas.list("shop")) == {"sales", "information_schema"}
    amount = client.tables.get("SHOP.sales.orders").columns[1]
    assert (amount.name, amount.type_name, amount.type_scale) == ("Net Amount", ColumnTypeName.DECIMAL, 2)
    assert (amount.position, amount.comment) == (1, "After tax.")


def test_only_a_get_has_dependencies_and_keys(estate, client):
    estate.table("shop.sales.lines", ["order_id int"], foreign_keys=[(["order_id"], "shop.sales.o", ["id"])])
    estate.view("shop.sales.report", ["shop.sales.lines"])

    listed = client.tables.list("shop", "sales")
    assert [(table.view_dependencies, table.table_constraints) for table in listed] == [(None, [])] * 2
    (key,) = client.tables.get("shop.sales.lines").table_constraints
    assert key.foreign_key_constraint.parent_table == "shop.sales.o"
    (dependency,) = client.tables.get("shop.sales.report").view_dependencies.dependencies
    assert dependency.table.table_full_name == "shop.sales.lines"


def test_a_long_listing_has_an_empty_page_a_repeat_and_a_trailing_token(estate, client):
    for name in "abcde":
        estate.table(f"shop.sales.{name}")

    pages, query = [], SCHEMA | {"max_results": 0}
    while query.get("page_token", "first"):
        reply = client.api_client.do("GET", TABLES, query=query)
        pages.append("".join(table["name"] for table in reply.get("tables", [])))
        query["page_token"] = reply.get("next_page_token")

    assert pages == ["abc", "", "cde", ""]
    with pytest.raises(BadRequest, match="too large"):
        client.api_client.do("GET", TABLES, query=SCHEMA)


@pytest.mark.parametrize("query", [{"max_results": -1}, {"page_token": "nonsense"}])
def test_bad_paging_arguments_are_refused(estate, client, query):
    estate.schema("shop.sales")
    with pytest.raises(BadRequest):
        client.api_client.do("GET", TABLES, query=SCHEMA | query)


def test_a_name_must_be_percent_encoded(estate, client):
    estate.table("shop.sales.a#b")

    assert client.tables.get(quote("shop.sales.a#b")).name == "a#b"
    with pytest.raises(NotFound, match=r"'shop\.sales\.a' does not exist"):
        client.tables.get("shop.sales.a#b")


def test_dropping_a_schema_takes_its_tables_and_a_new_table_has_a_new_id(estate, client):
    first_id = estate.table("shop.sales.orders")["table_id"]
    assert estate.table("shop.sales.orders", comment="Redefined.")["table_id"] == first_id

    estate.drop("shop.sales")

    with pytest.raises(NotFound):
        client.tables.get("shop.sales.orders")
    assert names(client.schemas.list("shop")) == {"information_schema"}
    assert estate.table("shop.sales.orders")["table_id"] != first_id


def test_hidden_objects_are_absent_and_browsable_ones_partial(estate, client):
    for name in ("open", "hidden", "browsable"):
        estate.table(f"shop.sales.{name}", primary_key=["id"])
    estate.hide("shop.sales.hidden")
    estate.browse_only("shop.sales.browsable")

    assert names(client.tables.list("shop", "sales")) == {"open"}
    assert names(client.tables.list("shop", "sales", include_browse=True)) == {"open", "browsable"}
    partial = client.tables.get("shop.sales.browsable", include_browse=True)
    assert (partial.browse_only, partial.storage_location, partial.table_constraints) == (True, None, [])
    with pytest.raises(PermissionDenied):
        client.tables.get("shop.sales.browsable")
    with pytest.raises(NotFound):
        client.tables.get("shop.sales.hidden")


def test_functions_volumes_and_models(estate, client):
    estate.function("shop.sales.tax", sources=["shop.sales.rates"])
    estate.volume("shop.sales.files")
    estate.model("shop.ml.churn", versions=2)

    assert [f.routine_dependencies for f in client.functions.list("shop", "sales")] == [None]
    (dependency,) = client.functions.get("shop.sales.tax").routine_dependencies.dependencies
    assert dependency.table.table_full_name == "shop.sales.rates"
    assert names(client.volumes.list("shop", "sales")) == {client.volumes.read("shop.sales.files").name}
    assert names(client.registered_models.list()) == {"churn"}
    assert [version.version for version in client.model_versions.list("shop.ml.churn")] == [2, 1]


def test_sharing_and_federation_carry_secrets(estate, client):
    estate.share("sales", ["shop.sales.orders"])
    estate.recipient("partner", ["sales"])
    estate.connection("pg")
    estate.catalog("erp", connection_name="pg")

    assert client.shares.get("sales").objects == []
    assert names(client.shares.get("sales", include_shared_data=True).objects) == {"shop.sales.orders"}
    assert names(client.shares.list_shares()) == {"sales"}
    assert [SECRET_MARKER in item.activation_url for item in client.recipients.list()] == [True]
    assert [item.options["password"] for item in client.connections.list()] == [SECRET_MARKER]
    assert client.catalogs.get("erp").catalog_type == CatalogType.FOREIGN_CATALOG


def test_a_recipient_lists_its_shares(estate, simulator, client):
    simulator.awkward_paging = False
    estate.recipient("partner", ["sales"])

    assert [item.share_name for item in client.recipients.share_permissions("partner").permissions_out] == [
        "sales"
    ]


def test_effective_grants_include_what_a_table_can_inherit(estate, client):
    estate.table("shop.sales.orders")
    estate.grant("analysts", "USE CATALOG", on="shop")
    estate.grant("analysts", "SELECT", on="shop")
    estate.grant("ada", "MODIFY", on="shop.sales.orders")

    assert [grant.principal for grant in client.grants.list("table", "shop.sales.orders")] == ["ada"]
    effective = client.grants.get_effective("table", "shop.sales.orders").privilege_assignments
    assert {
        (a.principal, p.privilege.value, p.inherited_from_name) for a in effective for p in a.privileges
    } == {
        ("analysts", "SELECT", "shop"),
        ("ada", "MODIFY", None),
    }
    with pytest.raises(BadRequest):
        client.grants.get("table", "shop.sales.orders", max_results=149)


def test_tags_with_and_without_values(estate, client):
    estate.table("shop.sales.orders", ["a.b int"], tags={"gold": None}, column_tags={"a.b": {"pii": "email"}})

    def tags(kind, name):
        return [(tag.tag_key, tag.tag_value) for tag in client.entity_tag_assignments.list(kind, name)]

    assert tags("tables", "shop.sales.orders") == [("gold", None)]
    assert tags("columns", "shop.sales.orders.a.b") == [("pii", "email")]
