"""The tools. Each one's docstring is what an agent reads of it."""

import json
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from lakegraph.answers.basis import basis_of
from lakegraph.answers.cost import breakdown as cost
from lakegraph.answers.cost import of_asset as cost_of_asset
from lakegraph.answers.estate import description
from lakegraph.answers.impact import impact, lineage
from lakegraph.answers.search import search
from lakegraph.answers.selection import select_assets
from lakegraph.answers.use import orphans
from lakegraph.exports.excerpt import excerpt
from lakegraph.model.errors import BadInput, UnknownName
from lakegraph.model.names import did_you_mean
from lakegraph.server.mcp.bounds import bounded
from lakegraph.server.state.named_queries import page
from lakegraph.server.state.service import Service
from lakegraph.sparql.answers import Question
from lakegraph.sparql.catalogue import rows
from lakegraph.sparql.values import answer_as_rows

Reply = dict[str, Any]
Asset = Annotated[
    str, Field(description="catalog.schema.table[.column], a type with an id (job:42), or an IRI.")
]
Limit = Annotated[int, Field(ge=1, le=200, description="The most items of each list.")]
Offset = Annotated[int, Field(ge=0, description="Rows to skip, to go on after a reply that was cut.")]


class Tools:
    def __init__(self, service: Service) -> None:
        self._service = service

    def search(self, text: str, types: list[str] | None = None, limit: Limit = 10) -> Reply:
        """Find assets by name, column, comment, owner or tag, the best first. All words must match.

        Where several have one name, as a dev and a prod copy do, compare their reads before you choose.
        """
        snapshot = self._service.snapshot()
        found = search.search(snapshot, self._service.open(snapshot), text, types or (), limit)
        reply = bounded(asdict(found), max(limit, 10))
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
        return bounded(asdict(impact.impact(self._service.store(), asset, certain=certain)), limit)

    def orphans(self, scope: str | None = None, owner: str | None = None, limit: Limit = 15) -> Reply:
        """Tables that nothing uses, the costliest first. `settle` says how to judge those in `unknown`."""
        return bounded(asdict(orphans.orphans(self._service.store(), scope, owner)), limit)

    def cost(self, asset: Asset | None = None, by: cost.By = cost.By.ASSET, limit: Limit = 15) -> Reply:
        """Where the money went, rolled up `by` something, or what one asset costs. Null is unknown."""
        if asset is not None and by is not cost.By.ASSET:
            raise BadInput("A roll-up covers the whole workspace. Give either asset or by.")
        store = self._service.store()
        return bounded(asdict(cost_of_asset.cost_of(store, asset) if asset else cost.cost(store, by)), limit)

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
        about = {"total": len(found), "not_evaluated": unjudged, "basis": asdict(basis_of(store))}
        return bounded(about | {"findings": found[offset:]}, limit)

    def query(
        self,
        name: str,
        parameters: dict[str, str | list[str]] | None = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Reply:
        """Run a named query. These exist:"""
        snapshot = self._service.snapshot()
        found = self._service.workers.run(
            partial(page, snapshot, name, parameters or {}, offset, offset + limit)
        )
        about = {"total": found.total, "warnings": " ".join(found.warnings) or None}
        basis = asdict(basis_of(self._service.open(snapshot)))
        reply = bounded(about | {"rows": found.rows[1], "basis": basis}, limit)
        if (left := found.total - offset) > len(reply["rows"]):
            reply |= {"truncated": True, "cut": reply["cut"] | {"rows": left}}
        return reply

    def sparql(self, query: str, limit: Limit = 50) -> Reply:
        """Run a read-only SPARQL 1.1 query, under a time limit. The prefix lg: is declared.

        Read the resources lakegraph://vocabulary and lakegraph://queries first. No rows may mean a wrong
        term or a source that was not read: see `warnings`, and the named query coverage.
        """
        answer = self._service.workers.ask(self._service.snapshot(), Question(query))
        found = answer_as_rows(answer)[1]
        return bounded(
            {"total": len(found), "warnings": " ".join(answer.warnings) or None, "rows": found}, limit
        )
