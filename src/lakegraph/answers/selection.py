"""The part of the estate that an export or a picture is of: a scope, or an asset's neighbourhood."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.curation.subjects import holder_of, one_asset
from lakegraph.model.errors import BadInput
from lakegraph.model.iris import NAMESPACE_KINDS, parse
from lakegraph.sparql.catalogue import ask

DEEPEST = 10
_MOST_SCOPES = 1_000


@dataclass(frozen=True)
class Selection:
    # IRIs, the nearest to the asset or the top of the scope first. None is the whole estate.
    assets: tuple[str, ...] | None = None
    title: str = "the whole estate"


def select_assets(
    store: Store, scopes: Sequence[str] = (), asset: str | None = None, depth: int = 1
) -> Selection:
    if scopes and asset is not None:
        raise BadInput("Give either scopes or an asset, and not both.")
    if not 0 <= depth <= DEEPEST or len(scopes) > _MOST_SCOPES:
        raise BadInput(f"The depth is 0 to {DEEPEST}, and there are at most {_MOST_SCOPES:,} scopes.")
    if asset is not None:
        start = [holder_of(one_asset(store, asset))[0][1:-1]]
        is_container = parse(f"<{start[0]}>").kind in ("catalog", "schema")
        found = _spread(store, "map/neighbours", start, depth)
        # What a catalog or schema holds is its neighbourhood too.
        found |= _spread(store, "map/contents", start, depth if is_container else 0)
        return Selection(tuple(found), f"{asset} and what is within {depth} of it")
    if not scopes:
        return Selection()
    tops = {one_asset(store, scope): scope for scope in scopes}
    for node, scope in tops.items():
        if parse(node).kind not in NAMESPACE_KINDS - {"column"}:
            raise BadInput(f"{scope} is no catalog, schema or table. Give it as the asset instead.")
    return Selection(tuple(_spread(store, "map/contents", [top[1:-1] for top in tops], 2)), ", ".join(scopes))


def _spread(store: Store, step: str, start: list[str], depth: int) -> dict[str, None]:
    found, frontier = dict.fromkeys(start), start
    for _ in range(depth):
        frontier = sorted({row["other"] for row in ask(store, step, asset=frontier)} - found.keys())
        if not frontier:
            break
        found |= dict.fromkeys(frontier)
    return found
