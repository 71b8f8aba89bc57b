"""A query that returns its own row count, since a result can arrive short or empty with no error."""

from collections.abc import Iterable, Iterator

from lakegraph.sources.databricks.client.rest import Json
from lakegraph.sources.failure import Failure

_COUNT = "rows_in_result"

# The window counts without running the query twice, and the outer join leaves one row of nulls where there
# is none. Joined ON TRUE, Spark would broadcast the whole result.
_COUNTED = f"""SELECT counted.*
FROM (VALUES (1)) AS anchor (one)
LEFT JOIN (SELECT *, count(*) OVER () AS {_COUNT} FROM (
{{query}}
) AS result) AS counted ON anchor.one = least(counted.{_COUNT}, 1)"""


def counted(query: str) -> str:
    """The order of the query's rows is not kept."""
    return _COUNTED.format(query=query.strip())


def checked(rows: Iterable[Json]) -> Iterator[Json]:
    """The query's own rows. If some were lost, this raises after those that came."""
    expected, received = None, 0
    for row in rows:
        if expected := row.pop(_COUNT) or 0:
            received += 1
            yield row
    if expected is None:
        raise Failure("failed", "the warehouse's result came with no rows, not even its count: scan again")
    if received != expected:
        raise Failure(
            "failed", f"the warehouse sent {received:,} rows of a result of {expected:,}: scan again"
        )
