"""`--preset paper`: FRPSS, MOGAN and CLIP-SSPE as published."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from preshape.errors import InputError
from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.synthesis.changes import Changes
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.pyramid import enlarged, resized
from preshape.synthesis.redrawing import Redrawer, Weights
from preshape.synthesis.regions import Change, Region
from preshape.tasks.carrying import CarriedMap
from preshape.tasks.methods.method import PAINTED, Method
from preshape.tasks.methods.rearranging import Surface
from preshape.tasks.task import IN_PLACE, Plan, Sample, Sampler

if TYPE_CHECKING:
    from preshape.papers.clip_sspe.target import Target
    from preshape.papers.mogan.painted_region import PaintedRegion
    from preshape.style.reference import Reference
    from preshape.style.style import Style

ROUGH = 3  # halvings of a sample of FRPSS: finer detail than that comes from the source
# Followed at fine scales too, a sample would break the source's things up. Flat patches match best, so reuse is dear.
# FRPSS keeps everything in its rows, so no sea is wanted in the sky.
LOOSELY = Weights(trust=1.5, fading=0.25, reuse=0.008, climb=0.1)


class Paper(Method):
    title, guides_by_clip = "the paper preset", True
    unsupported = (
        "resize", "fill", "move", "variety", "kind", "size", "tile", "keep", "avoid", "carry", "top", "bottom", "mask",
        "strength", "style", "style_steps", "save_style", "stroke_size", "keep_colours", "also", "flip", "rotate",
        "annotations",
    )  # fmt: skip

    def refuse(self, *verbs: str, **options: object) -> None:
        super().refuse(*verbs, **options)
        if "injector" in self.settings.without and (steered := {"edit", "animate"} & {*verbs}):
            raise InputError(f"{self.title} cannot serve {steered.pop()} without injector")

    def rearrange(
        self,
        picture: Picture,
        constraints: Constraints,
        carried: Sequence[CarriedMap] = (),
        surface: Surface | None = None,
    ) -> Plan[Sample]:
        left = constraints.origin[1]
        right = constraints.shape[1] - picture.size[0] - left

        def start(learner: Learner) -> Sampler:
            from preshape.papers.frpss.paper import PaperModel

            model = learner.once(PaperModel)
            return lambda seed: Sample.painted(
                picture, model.outpaint(left, right, seed) if left or right else model.generate(seed), model.zoom, seed
            )

        return Plan([left, right], start, trains=True, notes=PAINTED)

    def at_full_size(self, plan: Plan[Sample], picture: Picture, constraints: Constraints) -> Plan[Sample]:
        """Each sample guides a synthesis from the source's patches. An outpainting keeps the source's pixels."""
        (top, left), (width, height) = constraints.origin, picture.size
        known, origin = np.zeros(constraints.shape, bool), constraints.origin if constraints.outpaints else None
        known[top : top + height, left : left + width] = constraints.outpaints

        def start(learner: Learner) -> Sampler:
            paint = plan.start(learner)
            redrawer = Redrawer(picture, picture, np.ones((height, width), bool), known, constraints.origin, LOOSELY)

            def sample(seed: int) -> Sample:
                guide = paint(seed).colours(picture.value_range)
                return Sample.of(redrawer.draw(guide, ROUGH, np.random.default_rng(seed)), seed, origin)

            return sample

        return Plan(
            ["full-size", plan.identity], start, trains=True, size=constraints.shape[::-1],
            suffix=lambda picture, format: picture.placed(origin).suffix(format),
        )  # fmt: skip

    def with_detail(self, change: Change, region: Region, picture: Picture, rng: np.random.Generator) -> Change:
        from preshape.papers.mogan.recipe import recipe_for
        from preshape.synthesis.reshaping import redrawer_of

        painted = recipe_for(self.settings, region.background).shapes(region.shape)[-1]
        return lambda crop: redrawer_of(region, crop, picture).draw(
            resized(change(crop).colours(picture.value_range), painted), 1, rng
        )

    def paint(self, picture: Picture, sketch: Picture, carried: Sequence[CarriedMap]) -> Plan[Sample]:
        """Section 4.4: a model of the sketch, guided toward the picture by Eq. 23. Seed 0 keeps the sketch's layout."""
        from preshape.papers.clip_sspe.target import Target

        if sketch.digest() == picture.digest():
            raise InputError(f"{sketch.name}: the sketch is the picture itself, so there is nothing to paint")
        colours = sketch.colours()
        colours = (
            colours.mean(2, keepdims=True) if picture.colour_bands == 1 else colours.repeat(3 // colours.shape[2], 2)
        )
        canvas = picture.from_colours(colours)
        guided = self._guided(canvas, Target(goal=picture), sketched=True)

        def start(learner: Learner) -> Sampler:
            return guided.start(Learner(canvas, self.settings, learner.device, learner.cache, learner.progress))

        return replace(guided, identity=["paint", canvas, guided.identity], start=start)

    def edit(self, picture: Picture, edited: np.ndarray, changes: Changes) -> Plan[Sample]:
        """The whole picture is learned as a region, and the edit is fed to the style injector."""
        region, changed = Region.whole(picture.size), enlarged(changes.changed, picture.size[::-1], changes.level)

        def start(learner: Learner) -> Sampler:
            from preshape.papers.mogan.painted_region import PaintedRegion

            whole = learner.once(lambda _: PaintedRegion(learner, region, edits=True), "edits")
            return lambda seed: Sample.of(whole.edit(edited, changed, seed)(picture), seed, IN_PLACE)

        return Plan(["edit", edited], start, trains=True, notes=PAINTED)

    def mover(self, learner: Learner, region: Region) -> PaintedRegion:
        from preshape.papers.mogan.painted_region import PaintedRegion

        return PaintedRegion(learner, region)

    def stylize(
        self,
        picture: Picture,
        goal: Style | Target | Reference,
        steps: int | None,
        mask: np.ndarray | None,
        strength: float,
    ) -> Plan[Sample]:
        """Trained into every generator. Seed 0 is the reconstruction."""
        from preshape.papers.clip_sspe.target import Target

        assert isinstance(goal, Target)
        return self._guided(picture, goal, sketched=False)

    def _guided(self, picture: Picture, target: Target, sketched: bool) -> Plan[Sample]:
        from preshape.papers.clip_sspe.guidance import guided_model

        def start(learner: Learner) -> Sampler:
            model = guided_model(learner, target, sketched)
            return lambda seed: Sample.painted(
                picture, model.generate(seed) if seed else model.reconstruct(), model.zoom, seed
            )

        return Plan(["stylize", target.identity()], start, trains=True, notes=PAINTED)
