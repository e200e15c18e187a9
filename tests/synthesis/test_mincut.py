import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow

from preshape.synthesis.mincut import EXCESS, SINK, TREE, empty_graph, minimum_cut

STEPS = ((0, 1), (0, -1), (1, 0), (-1, 0))


@pytest.mark.parametrize("seed", range(25))
def test_the_cut_costs_what_scipys_maximum_flow_carries(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(3, 30, 2)
    inner = np.pad(np.ones((height - 2, width - 2), bool), 1)
    joined = np.stack([inner & np.roll(inner, (-dy, -dx), (0, 1)) for dy, dx in STEPS], -1)
    capacity = (rng.integers(0, 20, joined.shape) * joined).reshape(-1, 4)
    excess = (rng.integers(-60, 61, inner.shape) * (rng.random(inner.shape) < rng.random()) * inner).ravel()
    size = len(excess)
    graph = np.zeros((size + 2, size + 2), np.int32)
    for node, direction in np.argwhere(capacity):
        graph[node, node + np.dot(STEPS[direction], (width, 1))] = capacity[node, direction]
    graph[size, :size], graph[:size, size + 1] = excess.clip(0), (-excess).clip(0)

    ours = empty_graph(size)
    ours[:, :4], ours[:, EXCESS] = capacity, excess
    minimum_cut(ours, int(width))

    sink_side = np.append(ours[:, TREE] == SINK, [False, True])
    assert graph[~sink_side][:, sink_side].sum() == maximum_flow(sparse.csr_array(graph), size, size + 1).flow_value
