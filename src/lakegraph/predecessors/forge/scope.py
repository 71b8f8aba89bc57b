"""What a scan was asked for in Forge's terms, and the part of a snapshot that this comes to."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from lakegraph.answers.estate.report import EstateReport, TableFlow
from lakegraph.model.errors import BadInput
from lakegraph.model.names import parse_name, quoted, split_name
from lakegraph.store.manifest import scope_text
from lakegraph.store.scope import Scope, matches


def _printable(text: str) -> str:
    if not " ".join(text.split()).isprintable():
        raise ValueError("it holds a character that no name has")
    return text


Text = Annotated[str, Field(max_length=20_000), AfterValidator(_printable)]


class ScanAsked(BaseModel):
    """The first four are lists joined by commas."""

    # A misspelt exclusion must not pass for none.
    model_config = ConfigDict(extra="forbid", frozen=True)

    ucMetadata: Text
    excludedScope: Text | None = None
    exclusionPatterns: Text | None = None
    inclusionPatterns: Text | None = Field(
        default=None, description="Narrows the scan's view, not its reading."
    )
    lineageEnabled: bool = True
    lineageDepth: int = Field(default=5, ge=1, le=10)
    lineageDirection: Literal["upstream", "downstream", "both"] = "upstream"
    expandLineageTables: bool = True
    assetDiscoveryEnabled: bool = True
    industryId: Text | None = Field(default=None, description="Has no effect.")
    subVertical: Text | None = Field(default=None, description="Has no effect.")

    @classmethod
    def like(cls, scope: Scope, lineage_depth: int) -> "ScanAsked":
        """For a scan that was started in another way."""
        names = (quoted(*r.scope) if "," in "".join(r.scope) else scope_text(r.scope) for r in scope.requests)
        return cls.model_construct(
            ucMetadata=", ".join(names),
            exclusionPatterns=", ".join(scope.requests[0].exclude) or None,
            # A depth of 0 still reads the lineage within the scope.
            lineageDepth=max(lineage_depth, 1),
            expandLineageTables=lineage_depth > 0,
            lineageDirection="both",
        )

    def exclusions(self) -> list[str]:
        # A bare name would match a schema or a table of that name too.
        names = [name if len(parse_name(name)) > 1 else f"{name}.*" for name in _items(self.excludedScope)]
        return [*names, *_items(self.exclusionPatterns)]

    def inclusions(self) -> tuple[str, ...]:
        return Scope.parse((), _items(self.inclusionPatterns)).requests[0].exclude

    def scopes(self) -> list[str]:
        """Less those that are excluded whole."""
        if not (names := _items(self.ucMetadata)):
            raise BadInput("ucMetadata is empty. Name a catalog or a schema, such as main.sales.")
        alone = {name: Scope.parse([name], self.exclusions()) for name in names}
        if left := [name for name, scope in alone.items() if not scope.excluded_by(scope.requests[0].scope)]:
            return left
        raise BadInput("All of ucMetadata is excluded. Drop an exclusion, or name another scope.")

    def outline(self, scope: Scope) -> tuple[object, ...]:
        """Equal for two scans whose views hold the same tables of the same estate."""
        walk = self.lineageEnabled and self.expandLineageTables and (self.lineageDepth, self.lineageDirection)
        return {(r.scope, frozenset(r.exclude)) for r in scope.requests}, set(self.inclusions()), walk


def _items(text: str | None) -> list[str]:
    return [item.strip() for item in (text or "").split(",") if item.strip()]


def view_of(estate: EstateReport, scope: Scope, asked: ScanAsked) -> EstateReport:
    """The tables of the scope, and those that lineage leads to. Exclusion beats both."""
    wanted = asked.inclusions()
    chosen = {
        fqn
        for fqn in estate.tables
        if scope.covers(key := split_name(fqn)) and (not wanted or any(matches(p, key) for p in wanted))
    }
    allowed = [
        flow
        for flow in (estate.flows if asked.lineageEnabled else ())
        if not any(scope.excluded_by(split_name(end)) for end in (flow.source, flow.target))
    ]
    walked: set[TableFlow] = set()
    for direction, near, far in (("upstream", "target", "source"), ("downstream", "source", "target")):
        if asked.lineageDirection in (direction, "both"):
            walked |= _walk(allowed, chosen, near, far, asked.lineageDepth)
    found = {end for flow in walked for end in (flow.source, flow.target) if asked.expandLineageTables}
    view = estate.narrowed(chosen | found)
    tables = {
        fqn: replace(table, facts=table.facts | {"is_backfilled": fqn not in chosen})
        for fqn, table in view.tables.items()
    }
    return replace(view, tables=tables, flows=[flow for flow in allowed if flow in walked])


def _walk(flows: list[TableFlow], start: set[str], near: str, far: str, depth: int) -> set[TableFlow]:
    leaving = defaultdict(list)
    for flow in flows:
        leaving[getattr(flow, near)].append(flow)
    walked: set[TableFlow] = set()
    frontier = start
    for _ in range(depth):
        if not (step := {flow for fqn in frontier for flow in leaving[fqn]} - walked):
            break
        walked |= step
        frontier = {getattr(flow, far) for flow in step}
    return walked
