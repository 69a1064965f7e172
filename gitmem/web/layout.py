"""Placing a small directed graph in columns, from left to right."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

from gitmem.frozen import frozen
from gitmem.records import graph

WIDTH, HEIGHT = 196, 64  # of a node
_COLUMN_GAP = 52
_ROW_GAP = 14
_MARGIN = 6
_SWEEPS = 4


@frozen
class Node:
    """One box of a graph."""

    key: str
    caption: str
    title: str
    href: str = ""
    tone: str = "plain"
    is_focus: bool = False


@frozen
class Drawing:
    """A graph with everything placed, in pixels, ready for its template."""

    width: int
    height: int
    nodes: list[tuple[Node, int, int]]  # each with its left and its top
    lines: list[str]  # SVG paths
    node_size: tuple[int, int] = WIDTH, HEIGHT


def draw(nodes: Sequence[Node], edges: Sequence[tuple[str, str]]) -> Drawing:
    """Place the nodes and route the edges. An edge that would close a cycle is drawn backwards."""
    known = {node.key: node for node in nodes}
    wanted = [e for e in dict.fromkeys(edges) if e[0] != e[1] and known.keys() >= {*e}]
    backwards = {(cycle[0], cycle[1]) for cycle in graph.cycles(wanted)}
    column = _columns([*known], [edge for edge in wanted if edge not in backwards])
    # A long edge takes a place in each column that it crosses, so that it runs between the nodes.
    routes = []
    for start, end in wanted:
        between = {f"{start} {end} {n}": n for n in range(column[start] + 1, column[end])}
        column |= between
        routes.append([start, *between, end])
    height = {key: HEIGHT if key in known else 0 for key in column}
    top = _tops(_ordered(column, routes), height)
    left = {key: _MARGIN + place * (WIDTH + _COLUMN_GAP) for key, place in column.items()}
    middle = {key: top[key] + height[key] // 2 for key in column}
    placed = sorted(known, key=lambda key: (left[key], top[key]))
    return Drawing(
        max(left.values(), default=0) + WIDTH + _MARGIN,
        max((top[key] + height[key] for key in top), default=0) + _MARGIN,
        [(known[key], left[key], top[key]) for key in placed],
        [_path([(left[key], middle[key]) for key in route]) for route in routes],
    )


def _columns(keys: list[str], edges: list[tuple[str, str]]) -> dict[str, int]:
    """Give each node a column: as far left as it can be, then as near as it can to what follows."""
    before = {key: [start for start, end in edges if end == key] for key in keys}
    order = [*TopologicalSorter(before).static_order()]
    column = dict.fromkeys(keys, 0)
    for key in order:
        column[key] = max((column[other] + 1 for other in before[key]), default=0)
    for key in reversed(order):
        column[key] = min((column[b] - 1 for a, b in edges if a == key), default=column[key])
    return column


def _ordered(column: dict[str, int], routes: list[list[str]]) -> list[list[str]]:
    """Sort each column by the average place of each node's neighbours, to uncross most edges."""
    stacks = [[k for k in column if column[k] == n] for n in range(max(column.values()) + 1)]
    neighbours = defaultdict(list)
    for route in routes:
        for one, other in pairwise(route):
            neighbours[one].append(other)
            neighbours[other].append(one)
    place = {key: n - len(stack) / 2 for stack in stacks for n, key in enumerate(stack)}
    for stack in (*stacks, *stacks[::-1]) * _SWEEPS:
        stack.sort(key=lambda key: fmean(place[other] for other in neighbours[key] or [key]))
        place |= {key: n - len(stack) / 2 for n, key in enumerate(stack)}
    return stacks


def _tops(stacks: list[list[str]], height: dict[str, int]) -> dict[str, int]:
    """Return the top of each node, with every column centred."""
    steps = [[height[key] + _ROW_GAP for key in stack] for stack in stacks]
    tallest = max(map(sum, steps))
    return {
        key: _MARGIN + (tallest - sum(own)) // 2 + sum(own[:place])
        for stack, own in zip(stacks, steps, strict=True)
        for place, key in enumerate(stack)
    }


def _path(stops: list[tuple[int, int]]) -> str:
    """Return an SVG path from the right of each stop to the left of the next."""
    parts: list[str] = []
    for (left, y), (end, to) in pairwise(stops):
        start = left + WIDTH
        bend = _COLUMN_GAP // 2
        parts.append(
            f"{'L' if parts else 'M'}{start} {y}C{start + bend} {y} {end - bend} {to} {end} {to}"
        )
    return "".join(parts)
