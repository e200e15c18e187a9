"""The minimum cut of a four-connected grid, by Boykov and Kolmogorov's two search trees (PAMI 2004).

A layout tries hundreds of small cuts, and a general sparse solver spends longer building each graph than this
spends cutting it.
"""

import numpy as np

from preshape.maps.kernel import Array, kernel, leaf

RIGHT, LEFT, DOWN, UP = 0, 1, 2, 3  # the opposite of a direction is `direction ^ 1`
ROOT, ORPHAN = 4, 5
SOURCE, FREE, SINK = 1, 0, -1
TREE, PARENT, STAMP, DEPTH, QUEUED = range(5)
FAR = 1 << 30


@leaf
def _room(capacity: Array, steps: Array, tree: int, node: int, direction: int) -> float:
    """What can still flow along an edge that leads away from the root of `tree`."""
    return capacity[node, direction] if tree == SOURCE else capacity[node + steps[direction], direction ^ 1]


@leaf
def _augment(
    capacity: Array, excess: Array, steps: Array, state: Array, orphans: Array, tail: int, direction: int
) -> int:
    """Saturate the path through the edge that joins the two trees. Returns how many nodes lost their parent."""
    head = tail + steps[direction]
    flow = capacity[tail, direction]
    for node in (tail, head):
        tree = state[node, TREE]
        while state[node, PARENT] != ROOT:
            up = state[node, PARENT]
            node += steps[up]
            flow = min(flow, _room(capacity, steps, tree, node, up ^ 1))
        flow = min(flow, abs(excess[node]))
    capacity[tail, direction] -= flow
    capacity[head, direction ^ 1] += flow
    count = 0
    for node in (tail, head):
        tree = state[node, TREE]
        while True:
            up = state[node, PARENT]
            if up == ROOT:
                excess[node] -= tree * flow
                saturated = tree * excess[node] <= 0
            else:
                capacity[node + steps[up], up ^ 1] -= tree * flow
                capacity[node, up] += tree * flow
                saturated = _room(capacity, steps, tree, node + steps[up], up ^ 1) <= 0
            if saturated:
                state[node, PARENT] = ORPHAN
                orphans[count] = node
                count += 1
            if up == ROOT:
                break
            node += steps[up]
    return count


@leaf
def _depth(steps: Array, state: Array, start: int, now: int) -> int:
    """How far `start` is from its root, or FAR if it hangs from an orphan. Remembers the answer along the way."""
    node, depth = start, 0
    while state[node, STAMP] != now:
        if state[node, PARENT] == ORPHAN:
            return FAR
        if state[node, PARENT] == ROOT:
            state[node, STAMP], state[node, DEPTH] = now, 0
        else:
            node += steps[state[node, PARENT]]
            depth += 1
    depth += state[node, DEPTH]
    node, remaining = start, depth
    while state[node, STAMP] != now:
        state[node, STAMP], state[node, DEPTH] = now, remaining
        node += steps[state[node, PARENT]]
        remaining -= 1
    return depth


@leaf
def _enqueue(state: Array, queue: Array, last: int, node: int) -> int:
    if state[node, QUEUED]:
        return last
    state[node, QUEUED] = 1
    queue[last] = node
    return last + 1 if last + 1 < len(queue) else 0


@leaf
def _adopt(
    capacity: Array, steps: Array, state: Array, orphans: Array, count: int, queue: Array, last: int, now: int
) -> int:
    """Hang each orphan from its shallowest neighbour in the same tree, or free it."""
    while count:
        count -= 1
        node = orphans[count]
        tree = state[node, TREE]
        best, shallowest = -1, FAR
        for direction in range(4):
            other = node + steps[direction]
            if state[other, TREE] == tree and _room(capacity, steps, tree, other, direction ^ 1) > 0:
                depth = _depth(steps, state, other, now)
                if depth < shallowest:
                    best, shallowest = direction, depth
        if best >= 0:
            state[node, PARENT], state[node, STAMP], state[node, DEPTH] = best, now, shallowest + 1
            continue
        state[node, TREE] = FREE
        for direction in range(4):
            other = node + steps[direction]
            if state[other, TREE] == tree:
                if _room(capacity, steps, tree, other, direction ^ 1) > 0:
                    last = _enqueue(state, queue, last, other)
                if state[other, PARENT] == direction ^ 1:
                    state[other, PARENT] = ORPHAN
                    orphans[count] = other
                    count += 1
    return last


@kernel
def minimum_cut(capacity: Array, excess: Array, width: int) -> Array:
    """Which nodes fall on the sink's side. Both arrays are used up.

    Nodes are numbered row by row, `width` to a row, and the outermost ring must have no edges and no excess.
    `capacity[node, direction]` is paid if the node is on the source's side and that neighbour on the sink's.
    `excess[node]` is what the node pays on the sink's side less what it pays on the source's. Both are integers.
    """
    size = len(excess)
    steps = np.empty(4, np.int64)
    steps[RIGHT], steps[LEFT], steps[DOWN], steps[UP] = 1, -1, width, -width
    state = np.zeros((size, 5), np.int32)
    queue = np.empty(size + 1, np.int64)
    orphans = np.empty(size, np.int64)
    first = last = now = 0
    for node in range(size):
        if excess[node] != 0:
            state[node, TREE], state[node, PARENT] = SOURCE if excess[node] > 0 else SINK, ROOT
            last = _enqueue(state, queue, last, node)
    while first != last:
        node = queue[first]
        first = first + 1 if first < size else 0
        state[node, QUEUED] = 0
        direction = 0
        while direction < 4 and state[node, TREE] != FREE:
            tree, other = state[node, TREE], node + steps[direction]
            if state[other, TREE] == tree or _room(capacity, steps, tree, node, direction) <= 0:
                direction += 1
            elif state[other, TREE] == FREE:
                state[other, TREE], state[other, PARENT] = tree, direction ^ 1
                state[other, STAMP], state[other, DEPTH] = state[node, STAMP], state[node, DEPTH] + 1
                last = _enqueue(state, queue, last, other)
            else:
                now += 1
                tail, way = (node, direction) if tree == SOURCE else (other, direction ^ 1)
                count = _augment(capacity, excess, steps, state, orphans, tail, way)
                last = _adopt(capacity, steps, state, orphans, count, queue, last, now)
    sink_side = np.empty((size // width, width), np.bool_)
    for row in range(size // width):
        for column in range(width):
            sink_side[row, column] = state[row * width + column, TREE] == SINK
    return sink_side
