"""The default and the draft: samples are the source's own pixels, and nothing is trained."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from preshape.errors import InputError
from preshape.io.picture import Picture
from preshape.learner import Learner, Protection
from preshape.synthesis.canvas import Canvas
from preshape.synthesis.changes import fitted_colours, foreign_area
from preshape.synthesis.composition import Composer
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.harmonising import harmonised
from preshape.synthesis.pyramid import enlarged, reduced
from preshape.synthesis.regions import Region
from preshape.synthesis.rendering import rendered
from preshape.synthesis.source import Source
from preshape.tasks.carrying import CarriedMap
from preshape.tasks.methods.method import Method, Mover
from preshape.tasks.task import IN_PLACE, Plan, Sample, Sampler

EDIT_MARGIN = 0.05  # of the picture's side: how far round a change its outline may be redrawn


def source_of(learner: Learner) -> Source:
    return Source(learner.picture.colours(), learner.settings.working_size)


class Engine(Method):
    title = "graph-cut synthesis"
    trains = False
    finds_subjects = True

    def rearrange(self, picture: Picture, constraints: Constraints, carried: Sequence[CarriedMap] = ()) -> Plan[Sample]:
        _check_room(picture, constraints)
        steering = next((each for each in carried if each.kind != "values"), None)
        origin, without = constraints.origin if constraints.completes else None, self.settings.without
        protects = _protection(picture, constraints)

        def start(learner: Learner) -> Sampler:
            steered = replace(constraints, labels=steering.labels() if steering else None)
            subjects = learner.subjects if learner.protects(protects) else None
            composer = Composer(learner.once(source_of), steered, subjects, without)

            def sample(seed: int) -> Sample:
                sample_map = composer.draw(seed)
                maps = {each.picture.name: each.rearranged(sample_map) for each in carried}
                return Sample.of(rendered(picture, sample_map), seed, origin, maps, sample_map)

            return sample

        return Plan(
            [vars(constraints), [(each.picture.name, each.kind, each.picture) for each in carried]],
            start,
            protects=protects,
            maps={each.picture.name: each.picture.placed(origin) for each in carried},
            size=constraints.shape[::-1],
            notes=tuple(each.note for each in carried if each.note),
            suffix=lambda picture, format: picture.placed(origin).suffix(format),
        )

    def paint(self, picture: Picture, sketch: Picture, carried: Sequence[CarriedMap]) -> Plan[Sample]:
        guide = fitted_colours(sketch, picture)
        if sketch.alpha:  # where nothing is painted, the picture stays roughly as it is
            guide += (1 - fitted_colours(Picture(sketch.opacity()), Picture(guide))) * (picture.colours() - 0.5)
        return self.rearrange(picture, Constraints(picture.size[::-1], guide=guide, flat_guide=True), carried)

    def edit(self, picture: Picture, edited: np.ndarray, changed: np.ndarray, level: int) -> Plan[Sample]:
        """What was pasted from the picture itself is rebuilt from the source, with the edit as the layout's guide.

        What came from elsewhere has no likeness to be rebuilt from, so it is kept, and given the picture's look.
        """
        shape, colours, margin = picture.size[::-1], picture.colours(), EDIT_MARGIN * np.sqrt(changed.size)
        foreign = foreign_area(reduced(colours, level), reduced(edited, level), changed)
        pasted, held = enlarged(foreign, shape, level), ndimage.distance_transform_edt(~changed) > margin
        trust = (0.05 + ndimage.distance_transform_edt(changed) * 2 / margin).clip(0, 1).astype(np.float32)
        guide = np.where(pasted[..., None], colours, edited) if foreign.any() else edited
        constraints = Constraints(shape, guide=guide, trust=enlarged(trust, shape, level))
        if held.any():
            constraints = replace(constraints, held=enlarged(held, shape, level), completes=True)
        rebuilding = self.rearrange(picture, constraints)
        if not foreign.any():
            return rebuilding

        def start(learner: Learner) -> Sampler:
            rebuilt = rebuilding.start(learner) if (changed & ~foreign).any() else lambda _: picture
            return lambda seed: Sample.of(harmonised(rebuilt(seed), edited, pasted, 1 << level, seed), seed, IN_PLACE)

        return Plan(["edit", edited], start)

    def mover(self, learner: Learner, region: Region) -> Mover:
        from preshape.synthesis.mesh import ElasticMesh

        return ElasticMesh(learner.picture, region)


class Draft(Engine):
    """With no network at all. It looks for subjects only when asked to."""

    finds_subjects = False


def _protection(picture: Picture, constraints: Constraints) -> Protection:
    if constraints.guide is not None or (constraints.completes and not constraints.outpaints):
        return "never"  # a fill, a sketch and an edit say themselves what becomes of a subject
    # At the picture's own size, protection costs much variety where things are many or span the frame.
    resizes = constraints.shape != picture.size[::-1] and constraints.held is None and not any(constraints.wrap)
    return "always" if resizes or constraints.outpaints else "if asked"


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
