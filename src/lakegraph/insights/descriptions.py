"""A description for each table without a comment. It states only what the metadata shows."""

from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory, ScannedTable
from lakegraph.insights.links import Links, outlets
from lakegraph.insights.table_names import TableNames
from lakegraph.insights.words import Lexicon
from lakegraph.model.phrases import listed

_KEY_ENDINGS = ("id", "key", "sk", "code", "number")


def descriptions(inventory: Inventory, lexicon: Lexicon, links: Links, names: TableNames) -> list[Insight]:
    found = []
    for table in inventory.tables.values():
        if table.comment or not (parts := _parts(table, inventory, lexicon, links, names)):
            continue
        described = " ".join([_opening(table, lexicon, names), *filter(None, parts.values())])
        reason = f"Written from its {listed(['name', *parts], 6)}."
        found.append(Insight("description", table.iri, described, 0.3 + 0.1 * len(parts), "template", reason))
    return found


def _opening(table: ScannedTable, lexicon: Lexicon, names: TableNames) -> str:
    name = names.of(table)
    key = [column.name for column in table.columns if column.name.lower() in table.primary_key]
    if not key:
        return f"{'A view of' if table.type == 'View' else 'Data on'} {' '.join(name.parts) or table.name}."
    if len(key) > 1:
        return f"One row for each combination of {listed(key, 6)}."
    # The key tells the grain better than the name: `customer_totals` has one row for each customer.
    words = lexicon.tokens(key[0])
    grain = words[:-1] if words[-1:] and words[-1] in _KEY_ENDINGS else words
    return f"One row for each {' '.join(grain or name.subject) or 'record'}, identified by {key[0]}."


def _parts(
    table: ScannedTable, inventory: Inventory, lexicon: Lexicon, links: Links, names: TableNames
) -> dict[str, str]:
    """The sentences after the first, by what each rests on."""
    keyed = {*table.primary_key, *(name for key in table.foreign_keys for name in key.columns)}
    columns = [
        column.name
        for column in table.columns
        if not (column.is_nested or names.is_audit_column(column.name) or column.name.lower() in keyed)
    ]
    # Keys say less of what it holds.
    columns.sort(key=lambda name: lexicon.tokens(name)[-1:] == ("id",))
    current = inventory.current_lineage
    sources = [source.fqn for source in links.sources[table.iri] if (source.iri, table.iri) in current]
    sources += [f"files in {s.name}" for s in table.other_sources if s.type in ("StoragePath", "Volume")]
    targets = [target.fqn for target in links.targets[table.iri] if (table.iri, target.iri) in current]
    parents = [parent.name for parent in links.parents[table.iri]]
    parts = {
        "columns": f"It holds {listed(columns, 5)}." if columns else None,
        "keys": f"It refers to {listed(parents)}." if parents else "" if table.primary_key else None,
        "sources": f"It is built from {listed(sources, 2)}." if sources else None,
        "consumers": f"It feeds {listed(fed, 2)}." if (fed := outlets(table) + targets) else None,
    }
    return {basis: said for basis, said in parts.items() if said is not None}
