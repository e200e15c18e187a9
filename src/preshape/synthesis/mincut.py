"""The minimum cut of a four-connected grid, by Boykov and Kolmogorov's two search trees (PAMI 2004).

A layout tries hundreds of small cuts, and a general sparse solver spends longer building each graph than this
spends cutting it.
"""

from typing import Any

import numpy as np

from preshape.synthesis.kernel import Array, inlined, kernel

# A row of the graph is a node. The first four columns are capacities; the opposite of a direction is `direction ^ 1`.
RIGHT, LEFT, DOWN, UP, EXCESS, TREE, PARENT, STAMP, DEPTH, QUEUED, QUEUE, ORPHANS, COLUMNS = range(13)
ROOT, ORPHAN = 4, 5
SOURCE, FREE, SINK = 1, 0, -1
FAR = 1 << 30
SWEEPS = 4


def empty_graph(nodes: int) -> Array:
    return np.zeros((nodes, COLUMNS), np.int32)


@inlined
def _step(node: Any, direction: int, width: int) -> Any:
    """Unsigned, so that no index is checked for counting from the end."""
    return np.uint32(node + (1 - 2 * (direction & 1)) * (1 + (direction >> 1) * (width - 1)))


@kernel
def minimum_cut(graph: Array, width: int) -> None:
    """Afterwards, the nodes on the sink's side have SINK as their TREE.

    Nodes are numbered row by row, `width` to a row, and the outermost ring must have no edges and no excess.
    `graph[node, direction]` is paid if the node is on the source's side and that neighbour on the sink's. Its EXCESS
    is what the node pays on the sink's side less what it pays on the source's. All else must be 0.
    """
    size, first, last, now = len(graph), 0, 0, 0

    def room(tree: int, node: int, other: int, direction: int) -> int:
        """What can still flow along an edge that leads away from the root of `tree`."""
        return graph[node, direction] if tree == SOURCE else graph[other, direction ^ 1]

    def enqueue(node: int, last: int) -> int:
        graph[last, QUEUE] = node
        last += 1 - graph[node, QUEUED]
        graph[node, QUEUED] = 1
        return last * (last < size)

    # Nearly every node has a little excess, and each would cost a path of its own. So it is first swept along the
    # edges as far as they allow, where most of it cancels or gathers. That changes no cut's cost.
    for sweep in range(SWEEPS):
        direction = (RIGHT, DOWN, LEFT, UP)[sweep & 3]
        for k in range(width, size - width):
            node: Any = np.uint32(size - 1 - k if direction & 1 else k)
            other = _step(node, direction, width)
            moved = max(min(graph[node, EXCESS], graph[node, direction]), -graph[other, direction ^ 1])
            graph[node, EXCESS] -= moved
            graph[other, EXCESS] += moved
            graph[node, direction] -= moved
            graph[other, direction ^ 1] += moved

    for node in range(size):
        if graph[node, EXCESS]:
            graph[node, TREE], graph[node, PARENT] = SOURCE if graph[node, EXCESS] > 0 else SINK, ROOT
            last = enqueue(node, last)

    while first != last:
        active = graph[first, QUEUE]
        first = (first + 1) * (first + 1 < size)
        graph[active, QUEUED] = direction = 0
        while direction < 4 and graph[active, TREE] != FREE:
            # Grow the active node's tree, until it meets the other.
            tree, met = graph[active, TREE], _step(active, direction, width)
            if graph[met, TREE] == tree or room(tree, active, met, direction) <= 0:
                direction += 1
                continue
            if graph[met, TREE] == FREE:
                graph[met, TREE], graph[met, PARENT] = tree, direction ^ 1
                graph[met, STAMP], graph[met, DEPTH] = graph[active, STAMP], graph[active, DEPTH] + 1
                last = enqueue(met, last)
                continue

            # Augment: find how much the path between the two roots can take, and then push that.
            now += 1
            flow, orphans = room(tree, active, met, direction), 0
            for end in range(4):
                node, pushing = met if end & 1 else active, end > 1
                side = graph[node, TREE]
                while node:
                    up = graph[node, PARENT]
                    parent = 0 if up == ROOT else _step(node, up, width)
                    left = side * graph[node, EXCESS] if up == ROOT else room(side, parent, node, up ^ 1)
                    flow = min(flow, left)
                    if pushing:
                        if up == ROOT:
                            graph[node, EXCESS] -= side * flow
                        else:
                            graph[parent, up ^ 1] -= side * flow
                            graph[node, up] += side * flow
                        if left == flow:
                            graph[node, PARENT], graph[orphans, ORPHANS] = ORPHAN, node
                            orphans += 1
                    node = parent
            graph[active, direction] -= tree * flow
            graph[met, direction ^ 1] += tree * flow

            # Adopt: hang each orphan from its shallowest neighbour in the same tree, or free it.
            while orphans:
                orphans -= 1
                orphan = graph[orphans, ORPHANS]
                side, best, shallowest = graph[orphan, TREE], ORPHAN, FAR
                for way in range(4):
                    other = _step(orphan, way, width)
                    if graph[other, TREE] == side and room(side, other, orphan, way ^ 1) > 0:
                        depth = _depth(graph, width, other, now)
                        if depth < shallowest:
                            best, shallowest = way, depth
                if best != ORPHAN:
                    graph[orphan, PARENT], graph[orphan, STAMP], graph[orphan, DEPTH] = best, now, shallowest + 1
                    continue
                graph[orphan, TREE] = FREE
                for way in range(4):
                    other = _step(orphan, way, width)
                    if graph[other, TREE] == side:
                        if room(side, other, orphan, way ^ 1) > 0:
                            last = enqueue(other, last)
                        if graph[other, PARENT] == way ^ 1:
                            graph[other, PARENT], graph[orphans, ORPHANS] = ORPHAN, other
                            orphans += 1


@inlined
def _depth(graph: Array, width: int, start: int, now: int) -> int:
    """How far `start` is from its root, or FAR if it hangs from an orphan. Remembers the answer along the way."""
    node, depth = start, 0
    while graph[node, STAMP] != now and graph[node, PARENT] < ROOT:
        node = _step(node, graph[node, PARENT], width)
        depth += 1
    if graph[node, PARENT] == ROOT:
        graph[node, STAMP], graph[node, DEPTH] = now, 0
    steps = depth * (graph[node, STAMP] == now)
    depth = depth + graph[node, DEPTH] if graph[node, STAMP] == now else FAR
    node = start
    for climbed in range(steps):
        graph[node, STAMP], graph[node, DEPTH] = now, depth - climbed
        node = _step(node, graph[node, PARENT], width)
    return depth
