"""Lattice's JSON, with each node and edge on a line of its own."""

import json
from collections.abc import Iterable, Iterator

from lakegraph.graph.asset_map import AssetMap


def asset_json(assets: AssetMap) -> Iterator[str]:
    yield '{"nodes": ['
    yield from _items(assets.nodes)
    yield '\n], "edges": ['
    yield from _items(map(vars, assets.edges))
    yield f'\n], "stats": {json.dumps(vars(assets.stats()))}'
    yield f', "incomplete_sources": {json.dumps(assets.incomplete_sources)}}}\n'


def _items(items: Iterable[object]) -> Iterator[str]:
    return (f"{',' if number else ''}\n{json.dumps(item)}" for number, item in enumerate(items))
