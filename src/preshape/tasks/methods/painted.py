"""`--no-carry-detail`: the engine's layout, with every pixel painted by FRPSS's generators."""

from collections.abc import Sequence

from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.synthesis.constraints import Constraints
from preshape.tasks.carrying import CarriedMap
from preshape.tasks.methods.method import PAINTED, Method
from preshape.tasks.methods.rearranging import Surface, source_of
from preshape.tasks.task import Plan, Sample, Sampler


class Painted(Method):
    title = "no-carry-detail"
    unsupported = (
        "resize", "outpaint", "fill", "move", "paint", "edit", "vary", "animate", "tile", "keep", "avoid", "carry",
        "mask", "full-size", "also", "flip", "rotate", "annotations",
    )  # fmt: skip

    def rearrange(
        self,
        picture: Picture,
        constraints: Constraints,
        carried: Sequence[CarriedMap] = (),
        surface: Surface | None = None,
    ) -> Plan[Sample]:
        def start(learner: Learner) -> Sampler:
            from preshape.papers.frpss.layout_painter import LayoutPainter
            from preshape.papers.frpss.recipe import ON_A_LAYOUT

            recipe = ON_A_LAYOUT.with_settings(self.settings)
            model = learner.once(lambda _: LayoutPainter(learner, learner.once(source_of), recipe), LayoutPainter)
            paint = model.sampler(constraints)
            return lambda seed: Sample.painted(picture, paint(seed), 0.5**model.working, seed)

        return Plan(vars(constraints), start, trains=True, notes=PAINTED)
