"""What all answers share: their JSON, a data frame of their rows, and how they print."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar

from lakegraph.model.errors import BadInput

if TYPE_CHECKING:
    import pandas


class Row(dict[str, Any]):
    """`row.cost` is `row["cost"]`."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"The row has no {name!r}. It has {', '.join(self)}.") from None

    @classmethod
    def __get_pydantic_core_schema__(cls, _: type, schema_of: Callable[[Any], Any]) -> Any:
        """To a route it is any JSON object."""
        from pydantic_core.core_schema import no_info_after_validator_function

        return no_info_after_validator_function(cls, schema_of(dict[str, Any]))


def as_rows(rows: Iterable[dict[str, Any]]) -> list[Row]:
    return list(map(Row, rows))


class Result:
    """The base of a dataclass that is declared with `repr=False`. Its attributes are named as in its JSON."""

    # The list that `to_pandas` takes unless it is told another.
    main_list: ClassVar[str]

    def as_json(self) -> dict[str, Any]:
        """What the command prints with `--format json`."""
        return dict(as_json(self))

    def to_pandas(self, name: str | None = None) -> "pandas.DataFrame":
        """The main list, or the one with this name, with a row for each item."""
        import pandas

        name = name or self._main_list()
        lists = [key for key, value in vars(self).items() if isinstance(value, list)]
        if name not in lists:
            raise BadInput(f"{type(self).__name__} has no list {name!r}. It has {', '.join(lists)}.")
        # A frame has no room for these, and few rows would read as good news.
        for caveat in self.caveats():
            warnings.warn(caveat, stacklevel=2)
        rows = [row if isinstance(row, dict) else {name: row} for row in as_json(getattr(self, name))]
        return pandas.DataFrame(rows, columns=None if rows else self._columns(name))

    def caveats(self) -> list[str]:
        """Why rows may be missing."""
        gaps = getattr(self, "gaps", None)
        return [f"The scan could not see everything. See `gaps`, which has {len(gaps):,}."] if gaps else []

    def _main_list(self) -> str:
        return self.main_list

    def _columns(self, name: str) -> list[str]:
        """Those of a list that is empty, so that code which picks columns still runs."""
        [declared] = (each.type for each in fields(self) if each.name == name)  # type: ignore[arg-type]
        item = next(iter(getattr(declared, "__args__", ())), None)
        return [each.name for each in fields(item) if each.compare] if is_dataclass(item) else []

    def __repr__(self) -> str:
        from lakegraph.model.display import as_text

        return as_text(type(self).__name__, self._shown())

    def _repr_html_(self) -> str:
        from lakegraph.model.display import as_html

        return as_html(type(self).__name__, self._shown())

    def _shown(self) -> dict[str, Any]:
        shown = self.as_json()
        return {self._main_list(): shown[self._main_list()]} | shown


@dataclass(frozen=True, repr=False)
class Table(Result):
    """The answer to a query. Every row has every column, and what is unbound is None."""

    main_list = "rows"

    columns: list[str]
    rows: list[Row]
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, columns: list[str], rows: list[dict[str, Any]], warnings: Iterable[str] = ()) -> "Table":
        return cls(columns, as_rows(rows), list(warnings))

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Any:
        return self.rows[index]

    def caveats(self) -> list[str]:
        return self.warnings

    def _columns(self, name: str) -> list[str]:
        return self.columns

    def _shown(self) -> dict[str, Any]:
        return {"rows": self.rows or "none", "warnings": self.warnings}


def as_json(value: Any) -> Any:
    """A field that takes no part in comparisons is no part of the answer."""
    if is_dataclass(value):
        return {each.name: as_json(getattr(value, each.name)) for each in fields(value) if each.compare}
    if isinstance(value, dict):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    return value.value if isinstance(value, Enum) else value
