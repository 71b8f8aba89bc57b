"""Boxes in columns, so that links run from left to right and long ones pass between the boxes."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import isqrt
from statistics import fmean

import networkx as nx

Link = tuple[str, str]
BOX_HEIGHT = 48
_GAP, _LANE, _COLUMN_GAP = 20, 14, 160
_SWEEPS = 5
# A link across more columns than this is drawn straight.
_LONGEST_ROUTE = 20


@dataclass
class Layout:
    """The top left corner of each box, and the bends of each long link."""

    corners: dict[str, tuple[int, int]] = field(default_factory=dict)
    bends: dict[Link, list[tuple[int, int]]] = field(default_factory=dict)


def layered(boxes: Sequence[str], links: Sequence[Link], width: int, top: int) -> Layout:
    """Each connected part lies below the last, the largest first. Boxes with no link end in a grid."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_edges_from(link for link in links if link[0] != link[1])
    layout, columns = Layout(), _columns(graph)
    for part in sorted(nx.weakly_connected_components(graph), key=lambda part: (-len(part), min(part))):
        top = _place(layout, sorted(graph.edges(part)), columns, width, top) + 3 * _GAP
    lone = [box for box in boxes if box not in graph]
    across = max(4, isqrt(len(lone) // 2))
    for number, box in enumerate(lone):
        row, column = divmod(number, across)
        layout.corners[box] = column * (width + _GAP), top + row * (BOX_HEIGHT + _GAP)
    return layout


def _columns(graph: "nx.DiGraph[str]") -> dict[str, int]:
    """A cycle shares a column, and a source stands just before the first thing that it leads to."""
    acyclic = nx.condensation(graph)
    column = {group: n for n, groups in enumerate(nx.topological_generations(acyclic)) for group in groups}
    for group in acyclic:
        if not acyclic.in_degree(group):
            column[group] = min((column[after] - 1 for after in acyclic.successors(group)), default=0)
    return {box: column[group] for box, group in acyclic.graph["mapping"].items()}


def _place(layout: Layout, links: Sequence[Link], columns: dict[str, int], width: int, top: int) -> int:
    """Returns the bottom of the part. A long link holds a lane in each column that it crosses."""
    stacks: dict[int, dict[Hashable, None]] = defaultdict(dict)
    beside: dict[Hashable, list[Hashable]] = defaultdict(list)
    lanes: dict[Link, list[tuple[Link, int]]] = {}
    for link in links:
        crossed = range(columns[link[0]] + 1, columns[link[1]])
        lanes[link] = [(link, column) for column in crossed if len(crossed) <= _LONGEST_ROUTE]
        for box in link:
            stacks[columns[box]][box] = None
        for lane in lanes[link]:
            stacks[lane[1]][lane] = None
        for left, right in pairwise([link[0], *lanes[link], link[1]]):
            beside[left].append(right)
            beside[right].append(left)
    middle: dict[Hashable, float] = {}
    for sweep in range(_SWEEPS):
        for column in sorted(stacks, reverse=sweep % 2 == 1):
            wanted = {s: fmean([middle[o] for o in beside[s] if o in middle] or [0]) for s in stacks[column]}
            middle |= _stacked(wanted)
    shift = top + BOX_HEIGHT / 2 - min(middle.values())
    step = width + _COLUMN_GAP
    for link, bends in lanes.items():
        for box in link:
            layout.corners[box] = columns[box] * step, round(middle[box] + shift - BOX_HEIGHT / 2)
        layout.bends[link] = [
            (lane[1] * step + x, round(middle[lane] + shift)) for lane in bends for x in (0, width)
        ]
    return round(max(middle.values()) + shift + BOX_HEIGHT / 2)


def _stacked(wanted: dict[Hashable, float]) -> dict[Hashable, float]:
    """As near to the wanted heights as can be without overlap: runs that collide move as one."""
    slots = sorted(wanted, key=wanted.__getitem__)
    offsets, height = [], 0.0
    runs: list[tuple[float, int]] = []
    for slot in slots:
        size = BOX_HEIGHT + _GAP if isinstance(slot, str) else _LANE
        offsets.append(height + size / 2)
        height += size
        total, count = wanted[slot] - offsets[-1], 1
        while runs and runs[-1][0] / runs[-1][1] > total / count:
            before = runs.pop()
            total, count = total + before[0], count + before[1]
        runs.append((total, count))
    shifts = (total / count for total, count in runs for _ in range(count))
    return {slot: offset + shift for slot, offset, shift in zip(slots, offsets, shifts, strict=True)}
