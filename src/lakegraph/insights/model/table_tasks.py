"""Questions about whole tables: their domain, tier and description, copies, and data products."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from lakegraph.insights.domains import Taxonomy, Topic, domain_insight
from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import ScannedTable
from lakegraph.insights.links import Links
from lakegraph.insights.model.task import (
    CONFIDENCE,
    METHOD,
    TEXT,
    Json,
    ModelQuestion,
    Task,
    choice,
    labelled,
    one_line,
    present,
)
from lakegraph.insights.tiers import STATED, TIERS
from lakegraph.model.vocab import LG, text

_UNKNOWN = "unknown"
_MOST_COLUMNS = 40
_MOST_NEIGHBOURS = 5


def _outline(table: ScannedTable) -> Json:
    columns = [column.name for column in table.columns if not column.is_nested]
    return present(
        type=table.type,
        comment=one_line(table.comment),
        tags=[one_line(f"{key}={value}", 80) for key, value, _ in table.tags[:10]],
        primary_key=table.primary_key[:6],
        columns=one_line(", ".join(columns[:_MOST_COLUMNS]), 1200),
        more_columns=max(len(columns) - _MOST_COLUMNS, 0),
    )


class Tables(Task):
    name = "tables"
    answer_tokens = 130

    @cached_property
    def _topics(self) -> dict[str, Topic]:
        topics = sorted(Taxonomy(self.lexicon).topics.values())
        return {" / ".join(filter(None, topic)): topic for topic in topics}

    @property
    def instructions(self) -> str:
        return (
            "Each item is a table. Give its business domain; its medallion tier (bronze is raw, silver is "
            "cleaned, gold is ready for reports, system is a tool's own table); a description in one or two "
            "sentences if it has no comment, else an empty one; and a short reason. "
            f"Answer {_UNKNOWN} where the metadata does not tell."
        )

    @cached_property
    def fields(self) -> Json:
        return {
            "domain": choice([*self._topics, _UNKNOWN]),
            "tier": choice([*TIERS, _UNKNOWN]),
            "description": TEXT,
            "reason": TEXT,
        }

    def questions(self) -> Iterator[ModelQuestion]:
        links = Links(self.inventory)
        for table in self.inventory.tables.values():
            around = present(
                built_from=[source.fqn for source in links.sources[table.iri][:_MOST_NEIGHBOURS]],
                feeds=[target.fqn for target in links.targets[table.iri][:_MOST_NEIGHBOURS]],
                used_by=sorted({consumer.type for consumer in table.consumers}),
            )
            yield ModelQuestion(table.fqn, table, _outline(table) | around)

    def apply(self, question: ModelQuestion, answer: Json) -> None:
        table, reason = question.table, labelled(answer["reason"])
        if topic := self._topics.get(answer["domain"]):
            self._offer(domain_insight(table, topic, CONFIDENCE, METHOD, reason))
        if answer["tier"] != _UNKNOWN:
            self._offer(Insight("tier", table.iri, answer["tier"], CONFIDENCE, METHOD, reason))
        if not table.comment and (said := one_line(answer["description"])) and said.lower() != _UNKNOWN:
            basis = labelled("written from its metadata.")
            self.put(Insight("description", table.iri, said, CONFIDENCE, METHOD, basis))

    def _offer(self, insight: Insight) -> None:
        default = self.found.get((insight.kind, insight.subject))
        if default is None:
            self.put(insight)
        elif default.method in STATED:
            return
        elif default.value == insight.value and insight.details in (default.details, ()):
            self.agree(default)
        else:
            self.put(replace(insight, reason=f"{insight.reason} Without the model: {default.value}."))


class Pairs(Task):
    name = "pairs"
    answer_tokens = 70
    instructions = (
        "Each item is a table and another with nearly the same columns. Say whether the first is a copy "
        "of the other, or distinct from it (another period, region or purpose), and give a short reason."
    )

    @property
    def fields(self) -> Json:
        return {"verdict": choice(["copy", "distinct", _UNKNOWN]), "reason": TEXT}

    def questions(self) -> Iterator[ModelQuestion]:
        tables = self.inventory.tables
        for insight in self.found.values():
            if insight.kind == "redundancy" and insight.target:
                table, other = tables[insight.subject], tables[insight.target]
                yield ModelQuestion(
                    table.fqn, table, _outline(table) | {"other": {"id": other.fqn} | _outline(other)}
                )

    def apply(self, question: ModelQuestion, answer: Json) -> None:
        """It can urge caution. Only evidence and use lead to archiving a table."""
        default = self.found["redundancy", question.table.iri]
        if answer["verdict"] == "copy":
            self.agree(default)
        elif answer["verdict"] == "distinct":
            reason = f"{labelled(answer['reason'])} Without the model: {default.value}. {default.reason}"
            self.put(replace(default, value="investigate", confidence=0.2, method=METHOD, reason=reason))


class Products(Task):
    name = "products"
    answer_tokens = 100
    instructions = (
        "Each item is a group of tables that make a data product. Give it a short name that business people "
        "would use, and a description in one or two sentences."
    )

    @property
    def fields(self) -> Json:
        return {"name": TEXT, "description": TEXT}

    def questions(self) -> Iterator[ModelQuestion]:
        tables = self.inventory.tables
        for insight in self.found.values():
            if insight.kind == "product" and insight.method != "tag":
                main = tables[insight.subject]
                members = [tables[value].fqn for term, value in insight.details if term == LG.groups]
                domain = [json.loads(value) for term, value in insight.details if term == LG.productDomain]
                facts = present(domain="".join(domain), comment=one_line(main.comment))
                yield ModelQuestion(main.fqn, main, facts | {"tables": one_line(", ".join(members), 2000)})

    def apply(self, question: ModelQuestion, answer: Json) -> None:
        default = self.found["product", question.table.iri]
        if (name := one_line(answer["name"], 80)) and (description := one_line(answer["description"])):
            details = tuple(
                (term, text(description) if term == LG.productDescription else value)
                for term, value in default.details
            )
            reason = f"{labelled('its name and description.')} {default.reason}"
            self.put(replace(default, value=name, method=METHOD, reason=reason, details=details))
