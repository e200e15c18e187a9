"""Animate chosen objects: their pose goes round a loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from preshape.io.animation import Animation, animation_suffix
from preshape.io.picture import Picture, PictureLike
from preshape.learner import Learner
from preshape.parallel import each_seed
from preshape.settings import STRONGEST, Settings, check_number
from preshape.synthesis.regions import Region, changed, read_regions
from preshape.tasks.methods import method_for
from preshape.tasks.task import Plan, mark_of
from preshape.tasks.vary import Boxes, movers_of

MOST_FRAMES = 1000


@dataclass(frozen=True, kw_only=True)
class Animate:
    """See `Model.animate`."""

    boxes: Boxes = ()
    mask: PictureLike | None = None
    frames: int = 48
    strength: float = 1.0

    def plan(self, picture: Picture, settings: Settings) -> Plan[Animation]:
        method, count = method_for(settings), self.frames
        method.refuse("animate")
        check_number("strength", self.strength, 0, STRONGEST)
        check_number("frames", count, 2, MOST_FRAMES, whole=True)
        regions = read_regions(self.boxes, self.mask, picture.size) or [Region.whole(picture.size)]

        def start(learner: Learner) -> Callable[[int], Animation]:
            movers, mark = (
                movers_of(regions, method, learner),
                mark_of(learner, identity, method.trains and learner.device),
            )

            def frames(seed: int) -> Iterator[Picture]:
                motions = [
                    (region, mover.motion(region.stream(seed), float(self.strength))) for region, mover in movers
                ]

                def frame(number: int) -> Picture:
                    return changed(picture, [(region, motion(number / count)) for region, motion in motions])

                for done, made in enumerate(
                    each_seed(frame, range(count), picture.pixels[..., 0].size, learner.device), 1
                ):
                    yield made
                    if learner.progress:
                        learner.progress("Frames", done / count)

            return lambda seed: Animation(frames(seed), f"{mark}-{seed:04d}")

        identity = ["animate", [region.name for region in regions], int(count), float(self.strength)]
        return Plan(identity, start, method.trains, suffix=animation_suffix)
