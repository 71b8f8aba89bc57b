"""The medallion tier of each table. What a tag or a layer's name says stands; all else is weighed."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory, ScannedTable
from lakegraph.insights.links import Links, outlets
from lakegraph.insights.table_names import TableNames
from lakegraph.insights.words import Lexicon
from lakegraph.model.phrases import listed, sentence
from lakegraph.model.vocab import Term

TIERS = ("bronze", "silver", "gold", "system")
# The methods of a tier that its owners stated.
STATED = ("tag", "layer-name")
# By `lg:layerBasis`: whose name states the layer, and how sure that is.
_NAMED_BY = {"schema": ("schema's ", 0.95), "catalog": ("catalog's ", 0.95), "name": ("", 0.75)}
_ENOUGH = 1.5
_ROUNDS = 4


class _Sign(NamedTuple):
    tier: str
    weight: float
    method: str
    clause: str


def tiers(inventory: Inventory, lexicon: Lexicon, links: Links, names: TableNames) -> list[Insight]:
    found = {t.iri: stated for t in inventory.tables.values() if (stated := _stated(t, lexicon))}
    reader = _OwnSigns(lexicon, links, names)
    unstated = {
        table: list(reader.of(table)) for table in inventory.tables.values() if table.iri not in found
    }
    # Each round carries what is known one step further down the lineage.
    for _ in range(_ROUNDS):
        tier_of = {iri: insight.value for iri, insight in found.items()}
        for table, signs in unstated.items():
            found.pop(table.iri, None)
            # A backup, or an extract in a sandbox, ends a chain without being its gold.
            is_aside = names.of(table).copy_mark or names.is_in_scratch_place(table)
            position = () if is_aside else _position(table, links, tier_of)
            if insight := _weighed(table, [*signs, *position]):
                found[table.iri] = insight
        unstated = {table: signs for table, signs in unstated.items() if links.sources[table.iri]}
    return [found[iri] for iri in inventory.tables if iri in found]


def _stated(table: ScannedTable, lexicon: Lexicon) -> Insight | None:
    if table.layer_tag:
        return Insight("tier", table.iri, table.layer, 1.0, "tag", f"It is tagged {table.layer_tag}.")
    if table.layer:
        whose, confidence = _NAMED_BY[table.layer_basis]
        return Insight("tier", table.iri, table.layer, confidence, "layer-name", f"Its {whose}name says so.")
    if table.catalog == "system" or table.schema == "information_schema":
        return Insight("tier", table.iri, "system", 1.0, "layer-name", "Databricks keeps this schema.")
    if lexicon.scheme("systemNames").find(lexicon.tokens(table.name)):
        return Insight("tier", table.iri, "system", 0.7, "words", "Its name is that of a tool's own table.")
    return None


class _OwnSigns:
    """The signs that do not depend on the tiers of other tables."""

    def __init__(self, lexicon: Lexicon, links: Links, names: TableNames) -> None:
        self._lexicon, self._links, self._names = lexicon, links, names
        self._tiers_in = cache(self._find)

    def _find(self, scheme: str, name: str) -> list[str]:
        matches = self._lexicon.scheme(scheme).find(self._lexicon.tokens(name))
        return [tier for match in matches if (tier := match.concept.value("tier")) in TIERS]

    def of(self, table: ScannedTable) -> Iterator[_Sign]:
        for place, name, weight in (("schema", table.schema, 3.0), ("catalog", table.catalog, 2.0)):
            for tier in self._tiers_in("tierNames", name)[-1:]:
                yield _Sign(tier, weight, "words", f"its {place} is named {name}")
        for mark in self._names.of(table).tier_marks[-1:]:
            for tier in self._tiers_in("tierNames", mark):
                yield _Sign(tier, 2.5, "words", f"its name has {mark}")
        telling: dict[str, list[str]] = {}
        for column in table.columns:
            for tier in self._tiers_in("tierColumns", column.name)[:1]:
                telling.setdefault(tier, []).append(column.name)
        for tier, columns in telling.items():
            # Later tiers often keep the columns that a load added, and source systems keep totals too.
            is_loaded = tier == "bronze" and not self._links.sources[table.iri]
            weight = min(len(columns) * (1.5 if is_loaded else 0.75), 1.0 if tier == "gold" else 1.5)
            yield _Sign(tier, weight, "columns", f"it has {listed(columns)}")
        if not self._links.sources[table.iri]:
            if any(source.type in ("StoragePath", "Volume") for source in table.other_sources):
                yield _Sign("bronze", 2.0, "lineage", "it is loaded from files")
            elif table.table_type == "FOREIGN":
                yield _Sign("bronze", 1.5, "lineage", "it is read in place from another system")
        if shown := outlets(table):
            yield _Sign("gold", 1.5, "consumers", f"it serves {listed(shown, 2)}")


def _position(table: ScannedTable, links: Links, tier_of: dict[Term, str]) -> Iterator[_Sign]:
    sources = [source for source in links.sources[table.iri] if tier_of.get(source.iri) in TIERS[:3]]
    if not sources:
        return
    highest = max(sources, key=lambda source: TIERS.index(tier_of[source.iri]))
    tier = tier_of[highest.iri]
    clause = f"it is built from the {tier} table {highest.fqn}"
    if tier == "bronze":
        yield _Sign("silver", 2.0, "lineage", clause)
    elif tier == "gold":
        yield _Sign("gold", 2.0, "lineage", clause)
    elif links.targets[table.iri]:
        yield _Sign("silver", 1.5, "lineage", f"{clause}, and feeds others")
    else:
        yield _Sign("gold", 1.5, "lineage", f"{clause}, and feeds no table")


def _weighed(table: ScannedTable, signs: list[_Sign]) -> Insight | None:
    scores = {tier: sum(sign.weight for sign in signs if sign.tier == tier) for tier in TIERS}
    best, second, *_ = sorted(scores, key=lambda tier: -scores[tier])
    lead = scores[best] - scores[second]
    if scores[best] < _ENOUGH or not lead:
        return None
    telling = sorted((sign for sign in signs if sign.tier == best), key=lambda sign: -sign.weight)
    reason = sentence([sign.clause for sign in telling])
    return Insight("tier", table.iri, best, min(0.9, 0.4 + 0.1 * lead), telling[0].method, reason)
