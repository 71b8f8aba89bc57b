"""Finding near-identical sets of columns without comparing all pairs."""

from collections import Counter, defaultdict
from collections.abc import Iterable

SIMILAR = 0.8
_AUDIT_WEIGHT = 0.1
# These keep the work for each set bounded, even where thousands of them are nearly alike.
_MOST_PER_COLUMN = 16
_MOST_COMPARED = 32

# The names of the telling columns, and those of the audit columns.
ColumnSet = tuple[frozenset[str], frozenset[str]]


def similarity(one: ColumnSet, other: ColumnSet) -> float:
    """Weighted Jaccard."""
    shared = len(one[0] & other[0]) + _AUDIT_WEIGHT * len(one[1] & other[1])
    return round(shared / (_weight(one) + _weight(other) - shared), 6)


def _weight(columns: ColumnSet) -> float:
    return len(columns[0]) + _AUDIT_WEIGHT * len(columns[1])


class SimilarSets:
    """Prefix filtering: two similar sets must share one of the few rarest columns of each."""

    def __init__(self, all_sets: Iterable[ColumnSet]) -> None:
        self._frequency = Counter(name for columns in set(all_sets) for name in columns[0])
        self._by_column: dict[str, list[ColumnSet]] = defaultdict(list)
        self._added: set[ColumnSet] = set()

    def add(self, columns: ColumnSet) -> None:
        if columns not in self._added:
            self._added.add(columns)
            for name in self._rarest(columns):
                self._by_column[name].append(columns)

    def like(self, columns: ColumnSet) -> list[ColumnSet]:
        """Those added so far that are similar to it, the most similar first."""
        near = [columns] if columns in self._added else []
        for name in self._rarest(columns):
            near += self._by_column[name][:_MOST_PER_COLUMN]
        scores = {other: similarity(columns, other) for other in list(dict.fromkeys(near))[:_MOST_COMPARED]}
        return sorted((other for other in scores if scores[other] >= SIMILAR), key=lambda o: -scores[o])

    def _rarest(self, columns: ColumnSet) -> list[str]:
        may_lack = int((1 - SIMILAR) * _weight(columns) + 1e-6)
        return sorted(columns[0], key=lambda name: (self._frequency[name], name))[: may_lack + 1]
