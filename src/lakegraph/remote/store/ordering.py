"""A query's final ORDER BY, done here. Virtuoso sorts long strings wrongly."""

from dataclasses import dataclass
from typing import cast

from pyoxigraph import BlankNode, QuerySolutions, Store

from lakegraph.remote.store.results import SelectedRows
from lakegraph.sparql.tokens import spans

# With one of these, the order cannot be told from the rows alone.
_NEEDS_THE_STORE = {"COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT", "RAND"}


@dataclass(frozen=True)
class Ordering:
    # What to send. It also selects the variables that are only sorted by.
    query: str
    keys: str = ""
    added: tuple[str, ...] = ()

    @classmethod
    def of(cls, query: str) -> "Ordering":
        found = list(spans(query))
        words = [token.text.upper() for token, _, _ in found]
        end_of_where = len(words) - words[::-1].index("}")
        if "ORDER" not in words[end_of_where:] or _NEEDS_THE_STORE & set(
            words[words.index("ORDER", end_of_where) :]
        ):
            return cls(query)
        first = words.index("ORDER", end_of_where)
        last = next((at for at in range(first, len(words)) if words[at] in ("LIMIT", "OFFSET")), len(words))
        selected, depth, end_of_selection = set(), 0, 0
        for end_of_selection, (token, _, _) in enumerate(found):
            if not depth and words[end_of_selection] in ("WHERE", "{"):
                break
            if token.kind == "variable" and (not depth or words[end_of_selection - 1] == "AS"):
                selected.add(token.text[1:])
            depth += (token.text == "(") - (token.text == ")")
        sorted_by = {token.text[1:] for token, _, _ in found[first:last] if token.kind == "variable"}
        added = () if words[end_of_selection - 1] == "*" else tuple(sorted(sorted_by - selected))
        if added and words[1] in ("DISTINCT", "REDUCED"):
            return cls(query)
        at = found[end_of_selection][1]
        # With a LIMIT, the store must still choose the rows.
        rest = query[at : found[first][1]] if last == len(words) else query[at:]
        keys = query[found[first][1] : found[last - 1][2]]
        return cls(f"{query[:at]} {' '.join(f'?{name}' for name in added)} {rest}", keys, added)

    def applied(self, table: SelectedRows, prologue: str) -> SelectedRows:
        if not self.keys:
            return table
        names = sorted({token.text[1:] for token, _, _ in spans(self.keys) if token.kind == "variable"})
        cells = (
            " ".join(
                "UNDEF" if isinstance(term, BlankNode | None) else str(term) for term in map(row.get, names)
            )
            for row in table.rows
        )
        block = " ".join(f"({number} {row})" for number, row in enumerate(cells))
        values = f"VALUES (?lakegraph_row {' '.join(f'?{name}' for name in names)}) {{ {block} }}"
        order = cast(
            QuerySolutions, Store().query(f"{prologue} SELECT ?lakegraph_row {{ {values} }} {self.keys}")
        )
        columns = [name for name in table.columns if name not in self.added]
        rows = (table.rows[int(each[0].value)] for each in order)
        return SelectedRows(columns, [{name: row[name] for name in columns if name in row} for row in rows])
