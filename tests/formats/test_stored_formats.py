"""Each numbered folder is what a release wrote in that format. It is never changed, and must always open.

Format 1 has two scans of a shop, the second with a new table, and one of each thing that people could save.
Format 2 has a scan of the bill of three months, an import, a hold and a plan.
"""

import shutil
from pathlib import Path

import pytest

import lakegraph
from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.store import files, user_state
from lakegraph.store.stored_profiles import stored_profiles
from tests.support.served_shop import CUSTOMERS, ORDERS, answer, query
from tests.support.serving import client_of

KEPT = sorted(Path(__file__).parent.glob("[0-9]*"))


def test_the_format_that_is_written_today_is_kept():
    assert str(max(files.FORMAT, user_state.FORMAT)) in [folder.name for folder in KEPT]


def test_format_1_opens_whole(tmp_path):
    data_dir = shutil.copytree(KEPT[0] / "data", tmp_path / "data")
    with client_of(Service(Settings(data_dir=data_dir), Options(refresh_on_start=False))) as http:

        def get(route, **params):
            return answer(http.get(f"/api/v1/{route}", params=params))

        def cells(rows, *names):
            return [tuple(row[name] for name in names) for row in rows]

        assert {each["name"] for each in get("impact", asset=ORDERS)["affected"]} == {"recent", "Takings"}
        # The sources that a scan of that time lacks count as not read.
        unused = get("orphans")
        assert unused["orphans"] == []
        assert {row["fqn"] for row in unused["unknown"]} == {"shop.sales.old_orders", "shop.sales.refunds"}
        assert all("Scan the whole workspace again." in each["step"] for each in unused["settle"])
        assert cells(get("cost")["assets"], "fqn", "allocated") == [(ORDERS, 20)]
        assert cells(query(http, "table-details", table="shop.sales.old_orders"), "size_bytes") == [(4096,)]
        assert cells(get("diff")["added"], "fqn") == [("shop.sales.refunds",)]

        assert cells(get("annotations"), "asset", "tags", "note") == [(ORDERS, ["critical"], "Geprüft.")]
        assert cells(query(http, "sensitive-columns"), "column") == [("email",)]
        assert cells(query(http, "domains", domain="Treasury"), "table") == [("shop.sales.refunds",)]
        assert cells(get("waivers"), "rule", "asset", "reason") == [("no_comment", ORDERS, "Being rebuilt.")]
        assert get("scorecard")["notes"] == "Read in March."
        assert cells(get("drafts")["drafts"], "asset", "after") == [(ORDERS, "sellers")]
        assert cells(get("writeback/log"), "asset", "outcome") == [(CUSTOMERS, "published")]
        assert cells([get("settings")], "catalogs", "table_limit") == [(["shop"], 50)]
        assert [row["enabled"] for row in query(http, "rules") if row["rule"] == "no_tags"] == [False]
    assert stored_profiles(data_dir)["spare"].host == "http://127.0.0.1:9"


def test_format_2_opens_whole(tmp_path):
    graph = lakegraph.open(shutil.copytree(KEPT[1] / "data", tmp_path / "data"))

    assert [each.billed for each in graph.cost_months().months[:3]] == [160, 210, 474]
    assert [each.name for each in graph.impact("shop.hr.people").affected] == ["Board pack"]
    assert [hold.reason for hold in graph.impact("shop.old.legal").holds] == ["Case 7"]
    assert [table.fqn for table in graph.retirement("q1").tables] == ["shop.old.spare"]


@pytest.mark.parametrize(("folder", "asset"), [(KEPT[0], "shop.sales.refunds"), (KEPT[1], "Board pack")])
def test_a_pack_opens(folder, asset, run, tmp_path):
    assert run("unpack", folder / "scan.pack", "--data-dir", tmp_path).returncode == 0

    assert asset in run("query", "assets", "--format", "csv", "--data-dir", tmp_path).stdout
