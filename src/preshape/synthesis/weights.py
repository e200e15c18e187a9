"""The weight of each term of a layout's energy. docs/architecture.md gives the formula.

The unit is the cost of one cell's length of seam that just shows.
"""

from dataclasses import dataclass, replace

from preshape.settings import USUAL_VARIETY
from preshape.synthesis.constraints import Constraints


@dataclass(frozen=True, kw_only=True)
class Weights:
    # What a seam compares on its two sides.
    tone: float = 1.2  # colour
    relief: float = 1.0  # colour, less its surroundings'
    grain: float = 1.5  # mean slope, down and across
    lines: float = 4.0  # long straight edges, such as a horizon
    lattice: float = 1.0  # the phase of a regular pattern
    focus: float = 0.64  # the finest detail
    # What a seam pays wherever it runs.
    length: float = 0.01
    saliency: float = 0.5  # through a rare thing
    waterline: float = 0.3  # between a scene and its reflection

    # What a place pays for what it shows.
    height: float = 10.0  # a scene's content, away from its own height
    cropping: float = 8.0  # a rare thing, cut by the sample's edge
    guide: float = 7.0  # unlikeness to a sketch or an edit
    edge: float = 3.0  # in a margin, unlikeness to the nearest edge of the picture

    # What the whole layout pays.
    coverage: float = 0.5  # showing a rare thing twice, or not at all
    repetition: float = 0.1  # each showing of a rare thing in a margin
    one_shift: float = 0.14  # moving much of the picture by the same shift
    unmoved: float = 0.13  # each cell that stays where it was
    staying: float = 1.5  # missing the share that should stay, at a low variety or beside a kept region
    mix: float = 2.0  # leaving the source's shares of each kind of content
    moments: float = 4.0  # leaving the source's mean colour, contrast and sharpness

    def suited(self, constraints: Constraints, scene: bool) -> Weights:
        """Scaled for a task."""
        push = constraints.variety / USUAL_VARIETY
        scales = {
            "height": float(scene),
            "repetition": float(constraints.outpaints),
            "one_shift": 0.4 + 0.6 * push**2,
            "unmoved": push,
        }
        if scene and any(constraints.wrap):  # what runs off a scene's edge cannot be whole on a tile, so it may go
            scales |= {"coverage": 0.3, "mix": 0.05, "moments": 0}
        if constraints.outpaints:  # a margin need not be like the whole
            scales |= {"staying": 0, "moments": 0}
            scales["mix"] = scales.get("mix", 1) * 0.05
        if constraints.guide is not None:  # it says what goes where, whatever mix that makes
            scales |= {"coverage": 0.1, "height": 0.05 * scene}
            scales |= dict.fromkeys(("unmoved", "staying", "mix", "moments"), 0)
        return replace(self, **{name: getattr(self, name) * by for name, by in scales.items()})
