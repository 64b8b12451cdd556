"""A word as a graph of frames, and Dijkstra's search with a balance term (4.3.5, 4.3.6)."""

import heapq
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from copista.learner.arrays import Doubles, Ints


def build(frames: int, minf: int, maxf: int, delta: int) -> Ints:
    """The edges (n, 2) that can be reached from node 0, in order of last node.

    A node too near the end for any edge has one shorter edge to it.
    """
    reached, edges = {0}, []
    for u in range(frames):
        if u in reached:
            ends = [u + n for n in range(maxf, minf - 1, -delta) if u + n <= frames] or [frames]
            reached.update(ends)
            edges += [(u, v) for v in ends]
    return np.array(sorted(edges, key=lambda edge: edge[1]))


def heights_of(edges: Ints) -> Ints:
    """For each node, the most edges on any path to it. The edges are in order of last node."""
    heights = np.zeros(edges[-1, 1] + 1, np.int64)
    for u, v in edges.tolist():
        heights[v] = max(heights[v], heights[u] + 1)
    return heights


def balanced(distance: float, from_height: int, to_height: int) -> float:
    """A distance, plus the mean cost so far for each level that its last edge skips."""
    return distance + distance / (from_height + 1) * (to_height - from_height - 1)


def path_cost(path: Iterable[tuple[int, int]], costs: Iterable[float], heights: Ints) -> float:
    """The balanced cost of one path from node 0."""
    distance = 0.0
    for (u, v), cost in zip(path, costs, strict=True):
        distance = balanced(distance + cost, heights[u], heights[v])
    return distance


def dijkstra(edges: Ints, costs: Doubles, balance: bool = True) -> tuple[list[int], float]:
    """The cheapest path from the first node to the last, as indices of edges, and its cost."""
    heights, leaving = heights_of(edges).tolist(), defaultdict(list)
    for e, (u, v) in enumerate(edges.tolist()):
        leaving[u].append((e, v, float(costs[e])))
    distances, came_by, queue = {0: 0.0}, {}, [(0.0, 0)]
    while queue:
        distance, u = heapq.heappop(queue)
        if distance > distances[u]:
            continue
        for e, v, cost in leaving[u]:
            total = distance + cost
            total = balanced(total, heights[u], heights[v]) if balance else total
            if total < distances.get(v, np.inf):
                distances[v], came_by[v] = total, e
                heapq.heappush(queue, (total, v))
    path = [came_by[len(heights) - 1]]
    while node := int(edges[path[-1], 0]):
        path.append(came_by[node])
    return path[::-1], distances[len(heights) - 1]
