"""The default and the draft: samples are the source's own pixels, and nothing is trained."""

from collections.abc import Sequence

import numpy as np

from preshape.errors import InputError
from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.synthesis.canvas import Canvas
from preshape.synthesis.changes import Changes, fitted_colours
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.pyramid import resized
from preshape.synthesis.regions import Region
from preshape.tasks.annotating import identity
from preshape.tasks.carrying import CarriedMap, identity_of
from preshape.tasks.methods import retouching
from preshape.tasks.methods.method import Method, Mover
from preshape.tasks.methods.rearranging import Rearranger, Surface
from preshape.tasks.task import Plan, Sample, Sampler

SKETCH_SIDE = 1024  # at most. The layout's grid is coarser


class Engine(Method):
    title = "graph-cut synthesis"
    trains = False
    finds_subjects = True
    fill, move = staticmethod(retouching.fill), staticmethod(retouching.move)

    def rearrange(
        self,
        picture: Picture,
        constraints: Constraints,
        carried: Sequence[CarriedMap] = (),
        surface: Surface | None = None,
    ) -> Plan[Sample]:
        _check_room(picture, constraints)
        origin, surface = constraints.origin if constraints.outpaints else None, surface or Surface()
        protects = constraints.guide is None  # a sketch or an edit says itself what becomes of a subject

        def start(learner: Learner) -> Sampler:
            return Rearranger(learner, constraints, carried, surface, learner.subjects if protects else None)

        others = [(each, identity_of(maps)) for each, maps in surface.also]
        return Plan(
            [
                vars(constraints),
                identity_of(carried),
                vars(surface) | {"also": others, "annotations": identity(surface.annotations)},
            ],
            start,
            protects=protects,
            maps={each.picture.name: each.picture.placed(origin) for each in carried},
            annotations=surface.annotations,
            wrap=constraints.wrap,
            size=constraints.shape[::-1],
            notes=tuple(each.note for each in carried if each.note),
            suffix=lambda picture, format: picture.placed(origin).suffix(format),
        )

    def paint(self, picture: Picture, sketch: Picture, carried: Sequence[CarriedMap]) -> Plan[Sample]:
        width, height = (min(side, SKETCH_SIDE) for side in picture.size)
        guide = fitted_colours(sketch, picture, (height, width))
        if sketch.alpha:  # where nothing is painted, the picture stays roughly as it is
            unpainted = 1 - resized(sketch.opacity(), (height, width))
            guide += unpainted * (fitted_colours(picture, picture, (height, width)) - 0.5)
        return self.rearrange(picture, Constraints(picture.size[::-1], guide=guide), carried)

    def edit(self, picture: Picture, edited: np.ndarray, changes: Changes) -> Plan[Sample]:
        return retouching.edit(picture, edited, changes, self.rearrange)

    def mover(self, learner: Learner, region: Region) -> Mover:
        from preshape.synthesis.reshaping import Reshaper

        return Reshaper(learner.picture, region)


class Draft(Engine):
    """With no network at all. It looks for subjects only when asked to."""

    finds_subjects = False


def _check_room(picture: Picture, constraints: Constraints) -> None:
    if constraints.held is None and constraints.avoid is None:
        return
    canvas = Canvas(constraints, picture.size[::-1], 1)
    canvas.coarsest_usable(1)
    for axis, name in enumerate("yx"):
        if constraints.wrap[axis] and np.take(canvas.held, [0, -1], axis).all(axis).any():
            raise InputError(
                f"tile {name} clashes with the pixels that must stay unchanged, which reach both of those edges; "
                "leave room for a join"
            )
