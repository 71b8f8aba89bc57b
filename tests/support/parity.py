"""The cases on which two engines must agree, and how their answers are compared."""

import json
import math
from datetime import date, timedelta

from lakegraph.cli.common import editor_from
from lakegraph.curation.waivers import waive
from lakegraph.sparql.catalogue import catalogue, rows

CUSTOMERS = "silver.customers.customers"
# Lists that SPARQL joins in no fixed order.
_JOINED = {"tags", "members", "method", "assets", "scope", "excludes", "recipients", "masks", "reason"}
_JOINED |= {"failed", "waived", "not_evaluated"}


def curate(run, settings):
    """Notes, a decision and a waiver, so that the queries about them have rows."""
    for command in (
        ("annotate", CUSTOMERS, "--tag", "gold", "--tag", "core", "--note", 'Käufer 😀 "x" \\ _:b\nnext'),
        ("annotate", "gold", "--note", "No tags."),
        ("decide", "reject", f"tier:{CUSTOMERS}"),
        ("decide", "confirm", f"domain:{CUSTOMERS}"),
    ):
        result = run(*command, "--data-dir", settings.data_dir)
        assert result.returncode == 0, result.stderr
    editor = editor_from(settings)
    finding = rows(editor.store, "findings", rule="no_description")[0]
    waive(editor, "no_description", finding["fqn"], "Known.", date.today() + timedelta(days=30))  # noqa: DTZ011


def cases(store):
    """For each named query, sets of parameters that give rows on the demo: without each, and with it."""

    def first(query, column, **values):
        return next(row[column] for row in rows(store, query, **values) if row[column])

    failing = f"job:{first('failing-jobs', 'id')}"
    fed = first("failing-job-feeds", "fqn")
    masked = next(row["source"] for row in rows(store, "sensitive-flows") if row["source_mask"])
    masked = masked.rpartition(".")[0]
    shared = rows(store, "edges", asset=f"share:{first('assets', 'name', type='Share')}")
    shared = next(row["fqn"] for row in shared if row["type"] == "Table")
    # In a month's first hours, none of its usage has been billed.
    billed = next(row["month"] for row in rows(store, "cost-by-month") if row["billed"])
    given = {
        "annotations": [{"tag": "gold"}],
        "assets": [{"type": "Job"}, {"type": ["View", "Table"]}],
        "column-use": [{"table": CUSTOMERS}],
        "columns": [{"table": CUSTOMERS}],
        "cost-by-team": [{"month": billed}],
        "cost-sources": [{"asset": first("cost-by-asset", "fqn")}, {"asset": "gold"}],
        "domains": [{"table": CUSTOMERS}, {"domain": first("domains", "domain")}],
        "edges": [{"asset": CUSTOMERS}, {"asset": failing}],
        "failing-job-feeds": [{"job": failing}],
        "findings": [{"rule": "no_description"}, {"severity": "warning"}],
        "grants": [{"on": "gold"}, {"principal": first("grants", "grantee").upper()}],
        "insights": [{"table": CUSTOMERS}, {"kind": "tier"}],
        "needs": [{"asset": fed}],
        "owners-to-tell": [{"asset": CUSTOMERS}],
        "readers": [{"table": CUSTOMERS}],
        "sensitive-access": [{"table": CUSTOMERS}, {"who": first("sensitive-access", "principal").upper()}],
        "sensitive-flows": [{"key": "pii"}],
        "stale-upstream": [{"asset": fed}, {"asset": CUSTOMERS}],
        "tags": [{"key": first("tags", "key")}],
        "tiers": [{"tier": first("tiers", "tier")}],
        "who-can-read": [{"table": CUSTOMERS}, {"table": masked}, {"table": shared}],
    }
    found = {}
    for name, query in catalogue().items():
        found[name] = given.get(name, [])
        if not any(parameter.required for parameter in query.parameters.values()):
            found[name].append({})
        if "table" in query.parameters and not any("table" in values for values in found[name]):
            found[name].append({"table": first(name, "table" if "table" in rows(store, name)[0] else "fqn")})
    return found


def rounded(value, key=None):
    """To nine digits, as sums of doubles depend on their order."""
    if isinstance(value, dict):
        return {name: rounded(each, name) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(each) for each in value]
    if isinstance(value, bool):
        return f"<{value}>"  # Or 1 would pass for true.
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() else _whole(float(f"{value:.9g}"))
    if isinstance(value, str) and key in _JOINED:
        return sorted(value.replace("; ", ", ").split(", "))
    return value


def _whole(number):
    return int(number) if number.is_integer() else number


def as_lines(answer):
    return [json.dumps(row, ensure_ascii=False) for row in rounded(answer)]


def urls(demo):
    """What the server is asked besides the named queries."""
    job = f"job:{rows(demo, 'failing-jobs')[0]['id']}"
    orphan = rows(demo, "orphans")
    assets = [CUSTOMERS, f"{CUSTOMERS}.email", "silver.customers", job, orphan[0]["fqn"]]
    return [
        *(f"/api/v1/impact?asset={asset}" for asset in assets),
        *(f"/api/v1/assets/{asset}" for asset in assets),
        *(f"/api/v1/cost?asset={asset}" for asset in (CUSTOMERS, job)),
        *(f"/api/v1/{name}" for name in ("orphans", "cost", "cost?by=owner", "summary", "scorecard")),
        "/api/v1/cost?by=team&compare=previous",
        "/api/v1/cost/months?by=tag:team",
        f"/api/v1/lineage?asset={CUSTOMERS}",
        "/api/v1/search?q=customer+email",
        "/api/v1/search?q=core",
        "/api/v1/erd?scope=gold.sales",
        "/api/v1/export/json?scope=gold.sales",
        "/api/v1/impact?asset=silver.customers.customerz",
        "/api/health",
        "/api/v1/graph",
    ]


def differences(expected, found, path="", slack=0.00011):
    """Where two JSON values differ. A rounded sum may fall either way, by the `slack` of one digit."""
    if {type(expected), type(found)} in ({float}, {int, float}) and abs(expected - found) < slack:
        return []
    if isinstance(expected, dict) and isinstance(found, dict) and expected.keys() == found.keys():
        return [
            each
            for key in expected
            for each in differences(expected[key], found[key], f"{path}.{key}", slack)
        ]
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        pairs = enumerate(zip(expected, found, strict=True))
        return [each for at, pair in pairs for each in differences(*pair, f"{path}[{at}]", slack)]
    return [] if expected == found else [f"{path}: {str(expected)[:200]} != {str(found)[:200]}"]
