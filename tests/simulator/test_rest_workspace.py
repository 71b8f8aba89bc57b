"""The workspace APIs, through the SDK's typed calls."""

import json

import pytest
from databricks.sdk.errors import NotFound, PermissionDenied, ResourceDoesNotExist
from databricks.sdk.errors import NotImplemented as NotImplementedByServer
from databricks.sdk.service.catalog import (
    CatalogType,
    ExternalLineageExternalMetadata,
    ExternalLineageObject,
    LineageDirection,
)
from databricks.sdk.service.compute import ClusterSource, ListClustersFilterBy

from lakegraph.simulator import SECRET_MARKER


def test_tasks_past_a_hundred_need_further_requests(estate, simulator, client):
    estate.job(7, "wide", [{"notebook_task": {"notebook_path": "/etl"}}] * 230)

    (job,) = client.jobs.list(expand_tasks=True)

    assert [task.task_key for task in job.settings.tasks] == [f"task_{number}" for number in range(1, 231)]
    assert job.settings.tasks[0].notebook_task.base_parameters == {"token": SECRET_MARKER}
    assert sum("/jobs/get" in request for request in simulator.requests) == 3
    assert client.jobs.get(7).run_as_user_name == "owner@example.com"


def test_a_deleted_job_or_cluster_is_a_400_that_the_sdk_recognises(estate, client):
    estate.job(7, "old")
    estate.drop("job:7")

    with pytest.raises(ResourceDoesNotExist):
        client.jobs.get(7)
    with pytest.raises(ResourceDoesNotExist):
        client.clusters.get("gone")


def test_job_clusters_are_listed_unless_filtered_out(estate, client):
    estate.cluster("a", "shared")
    estate.cluster("b", "job-1-run-1", cluster_source="JOB")

    assert [cluster.cluster_id for cluster in client.clusters.list()] == ["a", "b"]
    interactive = ListClustersFilterBy(cluster_sources=[ClusterSource.UI, ClusterSource.API])
    assert [cluster.cluster_id for cluster in client.clusters.list(filter_by=interactive)] == ["a"]


def test_listings_lack_what_only_a_get_returns(estate, client):
    estate.pipeline("p", "ingest", catalog="shop")
    estate.dashboard("d", "Sales", ["SELECT 1\nFROM t"])
    estate.dashboard("old", "Old", lifecycle_state="TRASHED")
    estate.app("cockpit", [{"job": {"id": "7", "permission": "CAN_VIEW"}}])
    estate.vector_index("shop.ml.index", source_table="shop.ml.docs", embedding_endpoint="gte")

    assert [pipeline.name for pipeline in client.pipelines.list_pipelines()] == ["ingest"]
    assert client.pipelines.get("p").spec.catalog == "shop"
    assert [(d.dashboard_id, d.serialized_dashboard) for d in client.lakeview.list()] == [("d", None)]
    (dataset,) = json.loads(client.lakeview.get("d").serialized_dashboard)["datasets"]
    assert dataset["queryLines"] == ["SELECT 1\n", "FROM t"]
    assert [app.resources for app in client.apps.list()] == [[]]
    assert client.apps.get("cockpit").resources[0].job.id == "7"
    (endpoint,) = client.vector_search_endpoints.list_endpoints()
    (index,) = client.vector_search_indexes.list_indexes(endpoint.name)
    spec = client.vector_search_indexes.get_index(index.name).delta_sync_index_spec
    assert spec.source_table == "shop.ml.docs"
    assert spec.embedding_source_columns[0].embedding_model_endpoint_name == "gte"


def test_a_genie_space_gives_its_tables_only_to_an_editor(estate, client):
    estate.genie_space("mine", "Mine", ["shop.sales.orders"])
    estate.genie_space("theirs", "Theirs", ["shop.sales.orders"], can_edit=False)

    space = json.loads(client.genie.get_space("mine", include_serialized_space=True).serialized_space)
    assert space["data_sources"]["tables"] == [{"identifier": "shop.sales.orders"}]
    assert client.genie.get_space("theirs").title == "Theirs"
    with pytest.raises(PermissionDenied):
        client.genie.get_space("theirs", include_serialized_space=True)


def test_serving_endpoints_name_their_models(estate, client):
    estate.serving_endpoint("both", ["shop.ml.churn", "openai/gpt-4o"])

    (endpoint,) = client.serving_endpoints.list()

    registered, external = endpoint.config.served_entities
    assert registered.entity_name == "shop.ml.churn"
    assert external.external_model.openai_config.openai_api_key_plaintext == SECRET_MARKER


def test_a_lakebase_catalog_names_its_instance(estate, client):
    estate.database_instance("orders-db", catalogs=["live"])
    estate.postgres_project("loyalty")

    assert [instance.name for instance in client.database.list_database_instances()] == ["orders-db"]
    assert [project.name for project in client.postgres.list_projects()] == ["projects/loyalty"]
    assert client.catalogs.get("live").catalog_type == CatalogType.MANAGED_ONLINE_CATALOG
    assert client.database.get_database_catalog("live").database_instance_name == "orders-db"
    with pytest.raises(NotFound):
        client.database.get_database_catalog("system")


def test_principals_are_paged_by_start_index(estate, client):
    robot = estate.service_principal("etl", "app-1")
    inner = estate.group("inner", ["a@example.com", "b@example.com", "c@example.com"])
    estate.group("outer", ["inner", "app-1"])

    users = [user.user_name.partition("@")[0] for user in client.users.list()]
    assert users == ["scanner", "owner", "a", "b", "c"]
    (outer,) = client.groups.list(filter='displayName eq "outer"')
    assert [m.ref for m in outer.members] == [f"Groups/{inner['id']}", f"ServicePrincipals/{robot['id']}"]
    assert [principal.application_id for principal in client.service_principals.list()] == ["app-1"]


def test_a_hidden_job_is_unlisted_and_denied(estate, client):
    estate.job(7, "private")
    estate.hide("job:7")

    assert list(client.jobs.list()) == []
    with pytest.raises(PermissionDenied):
        client.jobs.get(7)


def test_alerts_and_saved_queries_in_the_trash_are_only_found_by_id(estate, client):
    estate.alert("new", "New", "SELECT 1")
    estate.alert("old", "Old", query_id="q")
    estate.saved_query("q", "Saved", "SELECT 2", catalog="c")
    estate.saved_query("t", "Trashed", lifecycle_state="TRASHED")

    assert {(alert.id, alert.query_text) for alert in client.alerts_v2.list_alerts()} == {("new", "SELECT 1")}
    assert {(alert.id, alert.query_id) for alert in client.alerts.list()} == {("old", "q")}
    assert {(query.query_text, query.catalog) for query in client.queries.list()} == {("SELECT 2", "c")}
    assert client.queries.get("t").lifecycle_state.value == "TRASHED"


def test_what_else_needs_a_table(estate, client):
    estate.table("c.s.t")
    estate.outside_asset("report", ["c.s.t"])
    estate.monitor("c.s.t")
    estate.model_version("c.s.m", 2, ["c.s.t"])
    for api in ("database", "postgres", "online"):
        estate.synced_table(f"c.s.{api}", "c.s.t", api)
    report = ExternalLineageObject(external_metadata=ExternalLineageExternalMetadata("report"))

    [link] = client.external_lineage.list_external_lineage_relationships(report, LineageDirection.UPSTREAM)
    [needed] = client.model_versions.get("c.s.m", 2).model_version_dependencies.dependencies
    copies = (
        client.database.get_synced_database_table("c.s.database"),
        client.postgres.get_synced_table("synced_tables/c.s.postgres"),
        client.online_tables.get("c.s.online"),
    )

    assert [each.name for each in client.external_metadata.list_external_metadata()] == ["report"]
    assert (link.table_info.schema_name, link.table_info.name) == ("s", "t")
    assert needed.table.table_full_name == "c.s.t"
    assert [copy.spec.source_table_full_name for copy in copies] == ["c.s.t"] * 3
    assert client.quality_monitors.get("c.s.t").profile_metrics_table_name == "c.s.t_profile_metrics"
    with pytest.raises(NotImplementedByServer):
        list(client.data_quality.list_monitor())
