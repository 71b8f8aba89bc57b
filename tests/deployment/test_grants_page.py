"""docs/reference/grants.md names each grant that `doctor` prints."""

import json
import re
from pathlib import Path

import pytest

from lakegraph.sources.registry import all_sources
from tests.support.served_shop import stock

PAGE = " ".join((Path(__file__).parents[2] / "docs/reference/grants.md").read_text(encoding="utf-8").split())
WORKSPACE = "sql/warehouses? clusters jobs pipelines lakeview apps database postgres serving vector genie"
DENIED = {
    "catalogs": ["/catalogs"],
    "tables": ["/tables?", "/volumes", "/models", "/functions"],
    "warehouse": ["/sql/1.0"],
    "the rest": [
        *(f"/{path}" for path in WORKSPACE.split()),
        *("/connections", "/shares", "/recipients", "/Users", "/Groups", "/ServicePrincipals"),
        *("permissions/", "system.", "DESCRIBE"),
    ],
}


@pytest.mark.parametrize("denied", DENIED)
def test_the_page_has_each_grant_that_doctor_prints(estate, workspace, run, denied):
    stock(estate)
    for match in DENIED[denied]:
        workspace.faults.deny(match)

    result = run("doctor", "--format", "json", env=workspace.environment())

    printed = {line for row in json.loads(result.stdout) for line in (row["grant"] or "").splitlines()}
    assert len(printed) >= (25 if denied == "the rest" else 1)
    assert [line for line in printed if general(line, workspace) not in PAGE] == []


def general(line, workspace):
    line = re.sub(r"`?scanner@example.com`?", "WHO", line.partition(" -- ")[0])
    return re.sub(r"`shop`|<[\w ]*catalog>", "CAT", line).replace(f" {workspace.simulator.warehouse_id}", "")


def test_the_page_has_every_source():
    assert [each.name for each in all_sources() if f"`{each.name}`" not in PAGE] == []
