"""Where the margins of an outpainting go, and how they are drawn out."""

from dataclasses import replace

import numpy as np

from preshape.synthesis.constraints import Constraints
from preshape.synthesis.kernel import Array
from preshape.synthesis.placement import Subjects
from preshape.synthesis.warping import Warp

STRETCH = 1.9  # of a scene, far above or below the picture


def shares_of_margins(subjects: Subjects, axis: int) -> Array:
    """How to share out what is added along an axis: mostly on the side where the frame cuts the least."""
    cut = np.array([(subjects.grades.take(end, axis) ** 2).mean() for end in (0, -1)])
    cut = cut if axis else (cut - (1.5, -0.04)).clip(0)  # sky is easier than ground, and a head only touches the top
    return (ease := 1 / (0.15 + cut) ** 2) / ease.sum()


def foreshortened(constraints: Constraints, height: int) -> tuple[Constraints, Warp]:
    """For a scene: shorter margins above and below, and the warp that draws them out to their length.

    Ground and clouds come nearer there, so their grain grows, and a narrow strip of them repeats less often.
    """
    top, (rows, columns) = constraints.origin[0], constraints.shape
    steps = [
        1 / (1 + (STRETCH - 1) * np.tanh(2 * (np.arange(margin) + 0.5) / height))
        for margin in (top, rows - top - height)
    ]
    above, below = (int(np.ceil(each.sum())) for each in steps)
    edges = [
        *(above - np.cumsum(steps[0]))[::-1],
        *range(above, above + height + 1),
        *(above + height + np.cumsum(steps[1])),
    ]
    shorter = replace(constraints, shape=(above + height + below, columns), origin=(above, constraints.origin[1]))
    return shorter, Warp(np.array(edges, float), np.arange(columns + 1.0))
