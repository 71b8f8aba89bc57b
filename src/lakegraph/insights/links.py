"""Which tables of an inventory are next to which."""

from collections import defaultdict

from lakegraph.insights.inventory import Inventory, ScannedTable
from lakegraph.model.kinds import kinds_with, noun_of
from lakegraph.model.vocab import Term


class Links:
    """Lineage of any age, and declared foreign keys."""

    def __init__(self, inventory: Inventory) -> None:
        tables = inventory.tables
        self.sources: dict[Term, list[ScannedTable]] = defaultdict(list)
        self.targets: dict[Term, list[ScannedTable]] = defaultdict(list)
        self.parents: dict[Term, list[ScannedTable]] = defaultdict(list)
        self.children: dict[Term, list[ScannedTable]] = defaultdict(list)
        for source, target in inventory.table_lineage:
            self.sources[target].append(tables[source])
            self.targets[source].append(tables[target])
        for table in tables.values():
            for parent in dict.fromkeys(key.ref_table for key in table.foreign_keys):
                if parent in tables and parent != table.iri:
                    self.parents[table.iri].append(tables[parent])
                    self.children[parent].append(table)

    def lineage(self, table: ScannedTable) -> list[ScannedTable]:
        return self.sources[table.iri] + self.targets[table.iri]

    def neighbours(self, table: ScannedTable) -> list[ScannedTable]:
        return list(dict.fromkeys(self.lineage(table) + self.parents[table.iri] + self.children[table.iri]))


def outlets(table: ScannedTable) -> list[str]:
    """Such as `the dashboard Revenue`."""
    return sorted(
        f"the {noun_of(c.type)} {c.name}" for c in table.consumers if c.type in kinds_with("isOutlet")
    )
