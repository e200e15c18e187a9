"""Vary chosen objects in shape and pose, and the background too if asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import get_args

from preshape.errors import InputError
from preshape.io.picture import Picture, PictureLike
from preshape.learner import Learner
from preshape.settings import STRONGEST, Background, Settings, check_choice, check_number
from preshape.synthesis.regions import Region, background_of, changed, read_regions
from preshape.tasks.methods import method_for
from preshape.tasks.methods.method import Method, Mover
from preshape.tasks.task import IN_PLACE, Plan, Sample, Sampler

Boxes = Sequence[Sequence[int]]


@dataclass(frozen=True, kw_only=True)
class Vary:
    """See `Model.vary`."""

    boxes: Boxes = ()
    mask: PictureLike | None = None
    background: Background = "keep"
    strength: float = 1.0
    full_size: bool = False

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method = method_for(settings)
        method.refuse("vary")
        check_number("strength", self.strength, 0, STRONGEST)
        check_choice("background", self.background, get_args(Background))
        regions, strength = read_regions(self.boxes, self.mask, picture.size), float(self.strength)
        if not regions:
            width, height = picture.size
            raise InputError(f"vary needs a box or a mask round the object; the picture is {width}x{height}")
        if self.background == "vary":
            regions.insert(0, background_of(regions))

        def start(learner: Learner) -> Sampler:
            movers = movers_of(regions, method, learner)

            def sample(seed: int) -> Sample:
                changes = []
                for region, mover in movers:
                    change = mover.variation(rng := region.stream(seed), strength)
                    changes.append(
                        (region, method.with_detail(change, region, picture, rng) if self.full_size else change)
                    )
                return Sample.of(changed(picture, changes), seed, IN_PLACE)

            return sample

        return Plan(["vary", [region.name for region in regions], strength, self.full_size], start, method.trains)


def movers_of(regions: Sequence[Region], method: Method, learner: Learner) -> list[tuple[Region, Mover]]:
    """Each is kept for the next task."""
    return [(region, learner.once(partial(method.mover, region=region), region.name)) for region in regions]
