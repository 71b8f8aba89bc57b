"""Query history: which statements are lakegraph's own, and how names are found in their text.

Text is matched in the warehouse. Each pattern means the same to Java, which Spark uses, and to RE2.
"""

from dataclasses import dataclass

from lakegraph.sources.databricks.client.warehouse import STATEMENT_MARK, STATEMENT_TAG
from lakegraph.sources.databricks.reading import WorkspaceReading
from lakegraph.sources.databricks.system.dated import dated_rows, within
from lakegraph.sources.databricks.system.system_tables import HISTORY_TABLE, columns_of, days_back

_PART = r"(?:(?:`[^`]*`)+|[\p{L}\p{N}_]+)"
NAME = rf"{_PART}(?:\s*\.\s*{_PART})*"

# Under customer-managed keys, and for those who may not see it.
IS_REDACTED = "coalesce(lower(trim(statement_text)), '') IN ('', '<redacted>')"
# In lower case, without literals and comments. A name in backticks may hold what looks like one.
CODE = "regexp_replace(regexp_replace(lower(statement_text), :name_as_text, ' $1 '), :not_code, '$1 ')"
CODE_PATTERNS: dict[str, object] = {
    "name_as_text": r"\b(?:identifier|table_changes)\s*\(\s*'([\w.`-]+)'[^()]*\)",
    "not_code": "|".join(
        [
            r"(?s)(`[^`]*`)",
            r"\br'[^']*'",
            r'\br"[^"]*"',
            # A long statement is cut short, which may be within a literal.
            *(rf"{quote}[^{quote}\\]*(?:\\.[^{quote}\\]*)*(?:{quote}|\\?$)" for quote in "'\""),
            r"\$\$.*?(?:\$\$|$)",
            r"--[^\n]*",
            r"/\*.*?(?:\*/|$)",
        ]
    ),
}
_IS_MARKED = "(lower(executed_by) = :me AND startswith(statement_text, :mark))"


@dataclass(frozen=True)
class History:
    columns: frozenset[str]
    parameters: dict[str, object]

    @classmethod
    def probed(cls, reading: WorkspaceReading) -> "History":
        since = {"since": days_back(reading, reading.plan.settings.lookback_days)}
        columns = columns_of(reading, f"SELECT * FROM {HISTORY_TABLE} WHERE start_time >= :since", since)
        return cls(frozenset(columns), {"me": reading.plan.identity.user.lower(), "mark": STATEMENT_MARK})

    @property
    def is_ours(self) -> str:
        """Anyone can type the mark, so it counts only in a statement of the scanning identity."""
        signs = ["query_tags['{}'] = '{}'".format(*STATEMENT_TAG)] if "query_tags" in self.columns else []
        return f"coalesce({' OR '.join([*signs, _IS_MARKED])}, FALSE)"

    @property
    def hides_whose(self) -> str:
        """A statement of ours would look the same: it has no tags to show, and its text cannot be seen."""
        return f"(query_tags IS NULL AND {IS_REDACTED})" if "query_tags" in self.columns else IS_REDACTED

    def shows_ours(self, reading: WorkspaceReading) -> bool:
        """Without the column of tags, only a warehouse that refuses tags leaves a sign."""
        if "query_tags" in self.columns:
            return True
        marked = f"{within('start_time')} AND {_IS_MARKED}"
        statement = f"SELECT count(*) AS event_count FROM {HISTORY_TABLE} WHERE {marked}"
        parameters = self.parameters | {"since": days_back(reading, reading.plan.settings.window_days)}
        return sum(row["event_count"] for row in dated_rows(reading, statement, parameters)) > 0
