"""The tools. Each one's docstring is what an agent reads of it."""

import json
import re
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from lakegraph.actions.check.verdicts import GRAVEST_FIRST
from lakegraph.answers.basis import basis_of, coverage_gaps, each_once
from lakegraph.answers.estate import description
from lakegraph.answers.impact import lineage
from lakegraph.answers.selection import select_assets
from lakegraph.exports.excerpt import excerpt
from lakegraph.model.errors import UnknownName
from lakegraph.model.names import did_you_mean
from lakegraph.server.mcp.bounds import bounded
from lakegraph.server.state.named_queries import page
from lakegraph.server.state.service import Service
from lakegraph.sparql.catalogue import rows

Reply = dict[str, Any]
Asset = Annotated[
    str, Field(description="catalog.schema.table[.column], a type with an id (job:42), or an IRI.")
]
Limit = Annotated[int, Field(ge=1, le=200, description="The most items of each list.")]
Scan = Annotated[str, Field(description="A scan's id or number, latest, previous or a date.")]
Value = str | bool | int | float
Offset = Annotated[int, Field(ge=0, description="Rows to skip, to go on after a reply that was cut.")]


class Tools:
    def __init__(self, service: Service) -> None:
        self._service, self._graph = service, service.graph

    def search(self, text: str, types: list[str] | None = None, limit: Limit = 10) -> Reply:
        """Find assets by name, column, comment, owner or tag, the best first. All words must match.

        Where several have one name, as a dev and a prod copy do, compare their reads before you choose.
        """
        found = self._graph.search(text, types or (), limit)
        reply = bounded(found.as_json(), max(limit, 10))
        if found.total > len(reply["hits"]):
            reply |= {"truncated": True, "cut": reply["cut"] | {"hits": found.total}}
        return reply

    def describe(self, asset: Asset, limit: Limit = 100) -> Reply:
        """One asset's quoted name, facts, use, columns, tags, connections, findings and suggestions."""
        return bounded(asdict(description.describe(self._service.store(), asset)), limit)

    def jsonld(self, asset: Asset, depth: Annotated[int, Field(ge=0, le=10)] = 1) -> Reply:
        """An asset with its neighbourhood, or a schema or catalog with its contents, as small JSON-LD.

        The node of type Excerpt has omittedCount, which is more than 0 if it was cut.
        """
        store = self._service.store()
        return dict(
            json.loads(excerpt(store, select_assets(store, asset=asset, depth=depth).assets or (), "jsonld"))
        )

    def lineage(self, asset: Asset, direction: lineage.Direction = "both", limit: Limit = 50) -> Reply:
        """What an asset or column needs (upstream) and what needs it (downstream), the nearest first."""
        return bounded(asdict(lineage.lineage(self._service.store(), asset, direction)), limit)

    def impact(self, asset: Asset, certain: bool = False, limit: Limit = 30) -> Reply:
        """What breaks if this asset or column goes. The verdict `unknown` does not mean that it is safe."""
        return bounded(self._graph.impact(asset, certain=certain).as_json(), limit)

    def check(
        self,
        sql: str | None = None,
        drop: list[str] | None = None,
        rename: dict[str, str] | None = None,
        catalog: str | None = None,
        schema: str | None = None,
        variables: dict[str, str] | None = None,
        limit: Limit = 20,
    ) -> Reply:
        """Ask before you drop, rename, alter, replace or revoke. It judges Databricks SQL and runs nothing.

        Go ahead only if the verdict is `safe` or `no-use-observed`. `unknown` and `unread` are not safe.
        """
        reply = self._graph.check(
            sql=sql, drop=drop or (), rename=rename, catalog=catalog, schema=schema, variables=variables
        ).as_json()
        # The gravest must survive the cut.
        reply["changes"].sort(key=lambda change: GRAVEST_FIRST.index(change["verdict"]))
        return bounded(reply, limit)

    def orphans(self, scope: str | None = None, owner: str | None = None, limit: Limit = 15) -> Reply:
        """Tables that nothing uses, the costliest first. `settle` says how to judge those in `unknown`."""
        return bounded(self._graph.orphans(scope, owner).as_json(), limit)

    def retirements(self, name: str | None = None, limit: Limit = 30) -> Reply:
        """The plans to retire tables, or one by name. Only a table whose state is `clear` may be dropped."""
        if name is not None:
            return bounded(self._graph.retirement(name).as_json(), limit)
        return bounded({"plans": [plan.as_json() for plan in self._graph.retirements()]}, limit)

    def imports(self, limit: Limit = 30) -> Reply:
        """What was imported from beyond the workspace, when, and which of its names matched no table."""
        return bounded({"imports": [report.as_json() for report in self._graph.imports()]}, limit)

    def cost(
        self,
        asset: Asset | None = None,
        by: str | None = None,
        month: str | None = None,
        compare: Literal["previous"] | None = None,
        invoice: float | None = None,
        team: str | None = None,
        resource: str | None = None,
        limit: Limit = 15,
    ) -> Reply:
        """Where the money went, or what one asset costs. Null is unknown. `by` is team, tag:KEY, product,
        resource, owner, catalog, schema or asset. `month` is YYYY-MM, or `all` to list the months."""
        if month == "all" and (asset, compare, invoice, team, resource) == (None,) * 5:
            months = self._graph.cost_months(by).as_json()
            return bounded(months | {"months": months["months"][::-1]}, limit)
        answer = self._graph.cost(
            asset, by, month=month, compare=compare, invoice=invoice, team=team, resource=resource
        )
        return bounded(answer.as_json(), limit)

    def diff(self, old: Scan = "previous", new: Scan = "latest", limit: Limit = 20) -> Reply:
        """What changed between two scans. What is under `unseen` or `aged` is no change of the workspace."""
        return bounded(self._graph.diff(old, new).as_json(), limit)

    def findings(
        self,
        rule: str | None = None,
        severity: Literal["violation", "warning", "info"] | None = None,
        limit: Limit = 30,
        offset: Offset = 0,
    ) -> Reply:
        """Broken rules with their remedies, the gravest first. For one asset's, use describe."""
        store = self._service.store()
        rules = {row["rule"]: row for row in rows(store, "rules")}
        if rule is not None and rule not in rules:
            raise UnknownName(f"There is no rule {rule!r}.{did_you_mean(rule, rules)}")
        found = rows(store, "findings", rule=rule, severity=severity)
        wanted = rule and (rules[rule]["alias_of"] or rule)
        unjudged = {
            name: row["not_evaluated"]
            for name, row in rules.items()
            if row["not_evaluated"] and not row["alias_of"] and wanted in (None, name)
        }
        # A rule with no asset to judge, as none could be listed, has a reason too.
        reasons = " ".join(row["reason"] or "" for name, row in rules.items() if wanted in (None, name))
        sources = set(re.findall(r"\w+(?= is )|(?<=a gap in )\w+", reasons))
        gaps = each_once([gap for gap in coverage_gaps(store) if gap.source in sources])
        about = {
            "total": len(found),
            "not_evaluated": unjudged,
            "gaps": [asdict(gap) for gap in gaps],
            "basis": asdict(basis_of(store)),
        }
        return bounded(about | {"findings": found[offset:]}, limit)

    def query(
        self,
        name: str,
        parameters: dict[str, Value | list[Value]] | None = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Reply:
        """Run a named query. These exist:"""
        query = self._graph.named(name)
        found, total = self._graph.query_as(partial(page, offset, offset + limit), query, parameters or {})
        about = {"total": total, "warnings": " ".join(found.warnings) or None}
        reply = bounded(about | {"rows": found.rows, "basis": asdict(self._graph.basis)}, limit)
        if (left := total - offset) > len(reply["rows"]):
            reply |= {"truncated": True, "cut": reply["cut"] | {"rows": left}}
        return reply

    def sparql(self, query: str, limit: Limit = 50) -> Reply:
        """Run a read-only SPARQL 1.1 query, under a time limit. The prefix lg: is declared.

        Read the resources lakegraph://vocabulary and lakegraph://queries first. No rows may mean a wrong
        term or a source that was not read: see `warnings`, and the named query coverage.
        """
        found = self._graph.sparql(query)
        about = {"total": len(found), "warnings": " ".join(found.warnings) or None}
        return bounded(about | {"rows": found.rows}, limit)
