"""Walking along dependencies to their end, one query for each step."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Runs a file of `queries/` with some parameters.
Ask = Callable[..., list[dict[str, Any]]]


class WalkStep(NamedTuple):
    """To an asset or column. A `label` comes from the step index, in the order of internal/labels.rq."""

    there: str
    certainty: str = "certain"
    edge: str = ""
    origin: str = ""
    last_seen: str = ""
    imported_from: str = ""
    label: str = ""


class Route(NamedTuple):
    """A shortest way to an asset, as its last step and the way to that."""

    step: WalkStep
    depth: int = 0
    before: "Route | None" = None

    def assets(self) -> Iterator[str]:
        """From this one back to where the walk began."""
        route: Route | None = self
        while route:
            yield route.step.there
            route = route.before


@dataclass
class Reach:
    """The starts are in neither `certain` nor `possible`."""

    starts: list[str]
    # The relation that holds each column on the way, the starts too.
    holders: dict[str, str] = field(default_factory=dict)
    certain: dict[str, Route] = field(default_factory=dict)
    possible: dict[str, Route] = field(default_factory=dict)
    # Those to which a step was not followed.
    spared: set[str] = field(default_factory=set)


def walk(
    ask: Ask,
    asset: str,
    direction: str = "dependants",
    *,
    is_plain: bool = False,
    follows: Callable[[str, str], bool] | None = None,
) -> Reach:
    """To its `dependants` or to its `needs`. Every asset is visited once, so cycles end.

    Knowing that the asset `is_plain`, neither a container nor a column, saves two queries.
    `follows` says whether to step to its first argument from its second.
    """
    reach = Reach([asset]) if is_plain else _start(ask, asset)
    steps: dict[str, list[WalkStep]] = defaultdict(list)
    seen, frontier = set(reach.starts), reach.starts
    while frontier:
        if direction == "needs":
            found = _plain_steps(ask("walk/needs", here=frontier))
        else:
            found = dependants(ask, frontier)
            if reach.holders:
                found += _plain_steps(ask("walk/column-dependants", here=frontier))
        frontier = []
        for here, step in found:
            if step.edge == "hasColumn":
                reach.holders[here] = step.there
                continue
            if follows and not follows(step.there, here):
                reach.spared.add(step.there)
                continue
            steps[here].append(step)
            if step.there not in seen:
                seen.add(step.there)
                frontier.append(step.there)
    reach.certain = _shortest_routes(reach, steps, ("certain",))
    routes = _shortest_routes(reach, steps, ("certain", "possible"))
    reach.possible = {each: route for each, route in routes.items() if each not in reach.certain}
    return reach


def dependants(ask: Ask, assets: list[str]) -> list[tuple[str, WalkStep]]:
    return [
        (row["here"], WalkStep(*row["entry"].split("\t", 6))) for row in ask("walk/dependants", here=assets)
    ]


def _plain_steps(rows: list[dict[str, Any]]) -> list[tuple[str, WalkStep]]:
    return [(row["here"], WalkStep(*(row.get(name) or "" for name in WalkStep._fields))) for row in rows]


def _start(ask: Ask, asset: str) -> Reach:
    """A container stands for all that it holds; a field for its column, which is all that lineage knows."""
    while holders := ask("walk/holder", column=asset):
        if holders[0]["is_relation"]:
            columns = [asset, *(row["field"] for row in ask("walk/stub-columns", column=asset))]
            return Reach(columns, dict.fromkeys(columns, str(holders[0]["holder"])))
        asset = holders[0]["holder"]
    return Reach([asset, *(row["asset"] for row in ask("walk/contents", container=asset))])


def _shortest_routes(
    reach: Reach, steps: dict[str, list[WalkStep]], certainties: Collection[str]
) -> dict[str, Route]:
    routes = {start: Route(WalkStep(start)) for start in sorted(reach.starts)}
    queue = deque(routes.values())
    while queue:
        route = queue.popleft()
        for step in sorted(steps.get(route.step.there, ())):
            if step.there not in routes and step.certainty in certainties:
                routes[step.there] = Route(step, route.depth + 1, route)
                queue.append(routes[step.there])
    for start in reach.starts:
        del routes[start]
    # A table is affected as soon as one of its columns is, and takes that column's place on the way.
    for column, table in reach.holders.items():
        if (fed := routes.get(column)) and (table not in routes or routes[table].depth > fed.depth):
            routes[table] = fed._replace(step=fed.step._replace(there=table))
    return routes
