"""What the passes know of an estate. Each pass is a pure function of this."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lakegraph.model.vocab import Term


class Tag(NamedTuple):
    key: str
    value: str
    # As `lg:meansSensitive` and `lg:deniesSensitive`. None if the tag does not say.
    is_sensitive: bool | None = None

    @property
    def spelt(self) -> str:
        return f"{self.key} = {self.value}" if self.value else self.key


@dataclass(eq=False, slots=True)
class Column:
    iri: Term
    # As declared. A nested field has its path, such as `address.city`.
    name: str
    data_type: str = ""
    comment: str = ""
    tags: tuple[Tag, ...] = ()
    is_nested: bool = False
    is_masked: bool = False


class ForeignKey(NamedTuple):
    columns: tuple[str, ...]
    ref_table: Term
    ref_columns: tuple[str, ...]


class Neighbour(NamedTuple):
    """An asset that is no table of the inventory: a dashboard, a job, a volume, a stub."""

    type: str
    name: str
    # Two may have one name, and a column has neither type nor name here.
    iri: Term


@dataclass(eq=False, slots=True)
class ScannedTable:
    """A relation that was read: a table or any kind of view, but no stub."""

    iri: Term
    catalog: str
    schema: str
    name: str
    # The asserted class's local name.
    type: str = "Table"
    comment: str = ""
    owner: str = ""
    tags: tuple[Tag, ...] = ()
    # In their declared order, each nested field after its parent.
    columns: list[Column] = field(default_factory=list)
    # Keys hold column names in lower case.
    primary_key: tuple[str, ...] = ()
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    # As Unity Catalog has it, such as MANAGED or FOREIGN.
    table_type: str = ""
    # As `lg:layer`, `lg:layerBasis` and `lg:layerTag`.
    layer: str = ""
    layer_basis: str = ""
    layer_tag: str = ""
    # As `lg:useStatus`. For the numbers and times, None and "" mean unknown.
    use_status: str = "unknown"
    reads: int | None = None
    cost: float | None = None
    size_bytes: int | None = None
    created_at: str = ""
    # Carried forward from an earlier scan.
    is_stale: bool = False
    # The jobs, pipelines and notebooks that have written it.
    writers: list[Term] = field(default_factory=list)
    # What it is made from, and what depends on it now, beside the tables of the inventory.
    other_sources: list[Neighbour] = field(default_factory=list)
    consumers: list[Neighbour] = field(default_factory=list)

    @property
    def fqn(self) -> str:
        return f"{self.catalog}.{self.schema}.{self.name}".lower()

    def tag(self, *keys: str) -> Tag | None:
        """The first tag with a value whose key, in any letter case, is one of these."""
        return next((tag for tag in self.tags if tag.key.lower() in keys and tag.value.strip()), None)


@dataclass(slots=True)
class Inventory:
    tables: dict[Term, ScannedTable] = field(default_factory=dict)
    # Pairs are (source, target), of any age. Both ends of every pair are in the inventory.
    table_lineage: list[tuple[Term, Term]] = field(default_factory=list)
    column_lineage: list[tuple[Term, Term]] = field(default_factory=list)
    # Columns that a view, a dashboard or a dbt model joins on.
    joins: list[tuple[Term, Term]] = field(default_factory=list)
    # Each column with the one in which a dbt test expects its values.
    tested_references: list[tuple[Term, Term]] = field(default_factory=list)
    # The pairs of `table_lineage` that are current.
    current_lineage: set[tuple[Term, Term]] = field(default_factory=set)
    # By catalog and schema, in lower case.
    schema_comments: dict[tuple[str, str], str] = field(default_factory=dict)
