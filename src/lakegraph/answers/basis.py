"""What every answer states: the snapshot that it comes from, and what that snapshot could not see."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.sparql.catalogue import ask
from lakegraph.store.manifest import NO_WORKSPACE, NOT_SCANNED


@dataclass(frozen=True)
class Basis:
    scan: str
    clock: str
    scope: str
    identity: str
    window_days: int
    lookback_days: int

    @property
    def is_scanned(self) -> bool:
        """False if the graph has only imports."""
        return self.identity != NO_WORKSPACE.user


@dataclass(frozen=True)
class Gap:
    """`scope` is a name in Unity Catalog, an asset, or `*` for the whole workspace."""

    source: str
    scope: str
    state: str
    reason: str
    grant: str | None = None

    def __str__(self) -> str:
        place = "" if self.scope == "*" else f" in {self.scope}"
        return f"{self.source}{place}: {self.state}: {self.reason}"


NO_SCAN = Gap("workspace", "*", "skipped", *NOT_SCANNED)


def each_once(gaps: Sequence[Gap]) -> list[Gap]:
    """For people: sources with one cause are one gap, and a summary loses an example that is listed too."""
    reasons, causes = {(gap.source, gap.reason) for gap in gaps}, defaultdict(list)
    for gap in gaps:
        count, _, example = gap.reason.partition(", such as ")
        causes[gap.scope, gap.state, count if (gap.source, example) in reasons else gap.reason].append(gap)
    return [
        Gap(", ".join(dict.fromkeys(gap.source for gap in its)), *cause, "\n".join(grants_for(its)) or None)
        for cause, its in causes.items()
    ]


def grants_for(gaps: Sequence[Gap]) -> list[str]:
    return list(dict.fromkeys(line for gap in gaps for line in (gap.grant or "").splitlines()))


def basis_of(store: Store) -> Basis:
    scan = ask(store, "scan")[0]
    return Basis(**{name: scan[name] for name in Basis.__annotations__})


def coverage_gaps(store: Store, *sources: str) -> list[Gap]:
    """Where these sources, or else any, were not read completely."""
    gaps = [gap for gap in steps_by_gap(store) if not sources or gap.source in sources]
    return (
        gaps if sources else list(dict.fromkeys(NO_SCAN if g.reason == NO_SCAN.reason else g for g in gaps))
    )


def steps_by_gap(store: Store) -> dict[Gap, str]:
    """Each gap in coverage, with the step that would close it."""
    return {
        Gap(row["source"], row["scope"], row["state"], row["reason"], row["grant"]): row["step"]
        for row in ask(store, "internal/coverage-gaps")
    }


def incomplete_sources(store: Store) -> list[str]:
    return sorted({gap.source for gap in coverage_gaps(store)})
