"""Walking along dependencies to their end, one query for each step."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

# Runs a file of `queries/` with some parameters.
Ask = Callable[..., list[dict[str, Any]]]


@dataclass(frozen=True)
class Route:
    """A shortest way to an asset, as its last step and the way to that."""

    asset: str
    depth: int = 0
    before: "Route | None" = None

    def assets(self) -> Iterator[str]:
        """From this one back to where the walk began."""
        route: Route | None = self
        while route:
            yield route.asset
            route = route.before


@dataclass
class Reach:
    """The starts are in neither `certain` nor `possible`."""

    starts: list[str]
    # The relation that holds each column on the way, the starts too.
    holders: dict[str, str] = field(default_factory=dict)
    certain: dict[str, Route] = field(default_factory=dict)
    possible: dict[str, Route] = field(default_factory=dict)


def walk(ask: Ask, asset: str, direction: str = "dependants") -> Reach:
    """To its `dependants` or to its `needs`. Every asset is visited once, so cycles end."""
    reach = _start(ask, asset)
    through_columns = bool(reach.holders) and direction == "dependants"
    certain: dict[str, list[str]] = defaultdict(list)
    either: dict[str, list[str]] = defaultdict(list)
    seen, frontier = set(reach.starts), reach.starts
    while frontier:
        steps = ask(f"walk/{direction}", here=frontier)
        for row in ask("walk/column-dependants", here=frontier) if through_columns else ():
            if row["holds"]:
                reach.holders[row["here"]] = row["there"]
            else:
                steps.append({**row, "certain": True})
        for step in steps:
            either[step["here"]].append(step["there"])
            if step["certain"]:
                certain[step["here"]].append(step["there"])
        frontier = list({step["there"] for step in steps} - seen)
        seen.update(frontier)
    reach.certain = _shortest_routes(reach.starts, certain, reach.holders)
    routes = _shortest_routes(reach.starts, either, reach.holders)
    reach.possible = {each: route for each, route in routes.items() if each not in reach.certain}
    return reach


def _start(ask: Ask, asset: str) -> Reach:
    """A container stands for all that it holds; a field for its column, which is all that lineage knows."""
    while holders := ask("walk/holder", column=asset):
        if holders[0]["is_relation"]:
            columns = [asset, *(row["field"] for row in ask("walk/stub-columns", column=asset))]
            return Reach(columns, dict.fromkeys(columns, str(holders[0]["holder"])))
        asset = holders[0]["holder"]
    return Reach([asset, *(row["asset"] for row in ask("walk/contents", container=asset))])


def _shortest_routes(
    starts: Collection[str], dependants: dict[str, list[str]], holders: dict[str, str]
) -> dict[str, Route]:
    routes = {start: Route(start) for start in sorted(starts)}
    queue = deque(routes.values())
    while queue:
        route = queue.popleft()
        for dependant in sorted(dependants.get(route.asset, ())):
            if dependant not in routes:
                routes[dependant] = Route(dependant, route.depth + 1, route)
                queue.append(routes[dependant])
    for start in starts:
        del routes[start]
    # A table is affected as soon as one of its columns is, and takes that column's place on the way.
    for column, route in list(routes.items()):
        if (table := holders.get(column)) and (table not in routes or routes[table].depth > route.depth):
            routes[table] = Route(table, route.depth, route.before)
    return routes
