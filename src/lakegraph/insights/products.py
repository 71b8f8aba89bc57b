"""Data products: communities of tables in one domain, held together by lineage, keys and shared jobs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory, ScannedTable
from lakegraph.insights.links import Links, outlets
from lakegraph.insights.table_names import TableNames
from lakegraph.model.phrases import counted, listed
from lakegraph.model.vocab import LG, Term, text

_PRODUCT_TAGS = ("data_product", "data-product", "dataproduct")
_FEWEST_TABLES = 3
_MOST_TABLES = 60
# A calendar, or a job that loads everything, would join all products into one.
_HUB = 40
_HEIGHT = {"bronze": 1, "": 2, "silver": 3, "gold": 4}


@dataclass(frozen=True)
class _Known:
    links: Links
    names: TableNames
    domain_of: dict[Term, str]
    tier_of: dict[Term, str]


def data_products(
    inventory: Inventory, links: Links, names: TableNames, found: list[Insight]
) -> list[Insight]:
    """`found` holds the domains, tiers, keys and redundant tables."""
    known = _Known(
        links, names, *({i.subject: i.value for i in found if i.kind == k} for k in ("domain", "tier"))
    )
    copies = {i.subject for i in found if i.kind == "redundancy" and i.value != "investigate"}
    tagged, untagged = defaultdict(list), []
    for table in inventory.tables.values():
        if tag := table.tag(*_PRODUCT_TAGS):
            tagged[tag.value].append(table)
        elif (
            table.iri in known.domain_of
            and known.tier_of.get(table.iri) != "system"
            and table.iri not in copies
        ):
            untagged.append(table)
    ties = _ties(untagged, links, [insight for insight in found if insight.kind == "key"])
    groups = [
        group for group in _communities(untagged, ties, known.domain_of) if len(group) >= _FEWEST_TABLES
    ]
    titles = [_title(group, known) for group in groups]
    uses = Counter(titles)
    products = [_product(group, name, "tag", known) for name, group in tagged.items()]
    for group, title in zip(groups, titles, strict=True):
        main = _main_table(group, known)
        name = title if uses[title] == 1 else f"{title} ({main.catalog}.{main.schema})"
        products.append(_product(group, name, "community", known))
    return products


def _ties(tables: list[ScannedTable], links: Links, keys: list[Insight]) -> list[list[ScannedTable]]:
    """Each is a list of tables that belong together, if they are of one domain."""
    ties: list[list[ScannedTable]] = []
    sharing: dict[Hashable, list[ScannedTable]] = defaultdict(list)
    for table in tables:
        for dependants in (links.targets[table.iri], links.children[table.iri]):
            is_hub = len(dependants) > _HUB
            ties += ([table, other] for other in dependants if not is_hub or other.schema == table.schema)
        for writer in table.writers:
            sharing[writer].append(table)
    # A guessed key is trusted only within a schema, and where no lineage tells better.
    unlinked = {column.iri: table for table in tables if not links.lineage(table) for column in table.columns}
    for key in keys:
        child, parent = unlinked.get(key.subject), unlinked.get(key.target or "")
        if child and parent and (child.catalog, child.schema) == (parent.catalog, parent.schema):
            ties.append([child, parent])
    return ties + [written for written in sharing.values() if len(written) <= _HUB]


def _communities(
    tables: list[ScannedTable], ties: list[list[ScannedTable]], domain_of: dict[Term, str]
) -> Iterator[list[ScannedTable]]:
    leader = {table: table for table in tables}

    def leader_of(table: ScannedTable) -> ScannedTable:
        while leader[table] is not table:
            leader[table] = leader[leader[table]]
            table = leader[table]
        return table

    for tie in ties:
        first_in: dict[str, ScannedTable] = {}
        for table in filter(leader.__contains__, tie):
            leader[leader_of(table)] = leader_of(first_in.setdefault(domain_of[table.iri], table))
    groups = defaultdict(list)
    for table in tables:
        groups[leader_of(table)].append(table)
    for group in groups.values():
        by_schema = defaultdict(list)
        for table in group:
            by_schema[table.schema if len(group) > _MOST_TABLES else ""].append(table)
        yield from by_schema.values()


def _served(group: list[ScannedTable], known: _Known) -> list[ScannedTable]:
    """The tables of its highest tier."""
    heights = [_HEIGHT.get(known.tier_of.get(table.iri, ""), 0) for table in group]
    highest = max(heights)
    return [table for table, height in zip(group, heights, strict=True) if height == highest]


def _main_table(group: list[ScannedTable], known: _Known) -> ScannedTable:
    """The served table whose subject is the most linked. Counts of reads would change from scan to scan."""
    weight: Counter[tuple[str, ...]] = Counter()
    for table in group:
        weight[known.names.of(table).subject] += len(known.links.neighbours(table)) + len(outlets(table))
    return max(_served(group, known), key=lambda table: weight[known.names.of(table).subject])


def _title(group: list[ScannedTable], known: _Known) -> str:
    main = _main_table(group, known)
    return f"{known.domain_of[main.iri]}: {' '.join(known.names.of(main).parts) or main.name}"


def _product(group: list[ScannedTable], name: str, method: str, known: _Known) -> Insight:
    served, main = _served(group, known), _main_table(group, known)
    shown = sorted({outlet for table in group for outlet in outlets(table)})
    stored_first = sorted(served, key=lambda table: table.type == "View")
    subjects = dict.fromkeys(" ".join(known.names.of(table).parts) for table in (main, *stored_first))
    description = f"{counted(len(group), 'table')} on {listed(list(subjects), 4)}."
    if shown:
        description += f" It serves {listed(shown, 2)}."
    maturity, why = _maturity(served, known.tier_of.get(main.iri, ""), bool(shown))
    facts = {
        LG.maturity: maturity,
        LG.productDescription: description,
        LG.productDomain: _commonest(known.domain_of.get(table.iri, "") for table in group),
        LG.ownerHint: _commonest(table.owner for table in served),
    }
    details = [(term, text(value)) for term, value in facts.items() if value]
    details += [(LG.groups, table.iri) for table in group]
    if method == "tag":
        confidence, basis = 1.0, "Its tables are tagged with its name."
    else:
        has_lineage = any(known.links.lineage(table) for table in group)
        confidence = 0.45 + 0.2 * has_lineage + 0.15 * bool(shown)
        basis = f"Its tables share a domain, and are linked by {'lineage, ' * has_lineage}keys or jobs."
    return Insight("product", main.iri, name, confidence, method, f"{basis} {why}", details=tuple(details))


def _maturity(served: list[ScannedTable], tier: str, has_outlet: bool) -> tuple[str, str]:
    documented = sum(bool(table.comment) for table in served) / len(served)
    governed = sum(bool(table.tags or table.primary_key) for table in served) / len(served)
    for_curated = {
        "a tier above bronze": tier != "bronze",
        "comments on half of its top tier": documented >= 0.5,
    }
    for_productised = {
        "comments on 80% of its top tier": documented >= 0.8,
        "tags or primary keys on half of its top tier": governed >= 0.5,
        "an owner for all of its top tier": all(table.owner for table in served),
        "a known dashboard, Genie space, share, app, alert, outside asset or index": has_outlet,
    }
    for level, following, needs in (
        ("raw", "curated", for_curated),
        ("curated", "productised", for_productised),
    ):
        if lacking := [need for need, is_met in needs.items() if not is_met]:
            return level, f"To be {following}, it needs {listed(lacking, 4)}."
    return "productised", "Its top tier is documented, owned and tagged or keyed, and has consumers."


def _commonest(values: Iterable[str]) -> str:
    return next((value for value, _ in Counter(filter(None, values)).most_common(1)), "")
