"""The passes, in the order in which they build on each other."""

from collections.abc import Callable

from lakegraph.insights.descriptions import descriptions
from lakegraph.insights.domains import domains
from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory
from lakegraph.insights.keys import implicit_keys
from lakegraph.insights.links import Links
from lakegraph.insights.products import data_products
from lakegraph.insights.redundancy import redundant_tables
from lakegraph.insights.sensitivity import sensitive_columns
from lakegraph.insights.table_names import TableNames
from lakegraph.insights.tiers import tiers
from lakegraph.insights.words import Lexicon

# Takes the name of a stage and the insights so far, and gives those that stand in their place.
Refine = Callable[[str, list[Insight]], list[Insight]]


def run_passes(
    inventory: Inventory, lexicon: Lexicon, refine: Refine = lambda stage, found: found
) -> list[Insight]:
    links, names = Links(inventory), TableNames(lexicon)
    found = [
        *domains(inventory, lexicon, links),
        *tiers(inventory, lexicon, links, names),
        *descriptions(inventory, lexicon, links, names),
        *sensitive_columns(inventory, lexicon),
        *implicit_keys(inventory, lexicon),
    ]
    found = refine("columns", refine("tables", found))
    tier_of = {insight.subject: insight.value for insight in found if insight.kind == "tier"}
    found = refine("pairs", found + redundant_tables(inventory, lexicon, links, names, tier_of))
    return refine("products", found + data_products(inventory, links, names, found))
