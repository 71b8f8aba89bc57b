"""Nodes and edges as JSON, each on a line of its own."""

import json
from collections import Counter
from collections.abc import Iterator

from lakegraph.answers.canvas.asset_map import AssetMap, AssetStream, Stats


def asset_json(assets: AssetMap | AssetStream) -> Iterator[str]:
    types: Counter[str] = Counter()
    edge_count = 0
    yield '{"nodes": ['
    for node in assets.nodes:
        yield f"{',' if types else ''}\n{json.dumps(node)}"
        types[node["type"]] += 1
    yield '\n], "edges": ['
    for edge in assets.edges:
        yield f"{',' if edge_count else ''}\n{json.dumps(vars(edge))}"
        edge_count += 1
    yield f'\n], "stats": {json.dumps(vars(Stats(types.total(), edge_count, types)))}'
    yield f', "incomplete_sources": {json.dumps(assets.incomplete_sources)}}}\n'
