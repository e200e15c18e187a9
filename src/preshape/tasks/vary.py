"""Vary chosen objects in shape and pose, and the background too if asked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

import numpy as np

from preshape.errors import InputError
from preshape.io.annotations.files import AnnotationsLike, read_annotations
from preshape.io.picture import Picture, PictureLike
from preshape.learner import Learner
from preshape.settings import STRONGEST, Background, Settings, check_choice, check_number
from preshape.synthesis.regions import Region, background_of, changed, read_regions
from preshape.synthesis.warping import Warp
from preshape.tasks.annotating import Follower, identity
from preshape.tasks.carrying import Maps, identity_of, read_maps
from preshape.tasks.methods import method_for
from preshape.tasks.methods.method import Method, Mover
from preshape.tasks.options import given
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
    carry: Maps = ()
    annotations: AnnotationsLike | None = None

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method = method_for(settings)
        method.refuse("vary", carry=given(self)["carry"], annotations=self.annotations is not None)
        check_number("strength", self.strength, 0, STRONGEST)
        check_choice("background", self.background, get_args(Background))
        regions, strength = read_regions(self.boxes, self.mask, picture.size), float(self.strength)
        if not regions:
            width, height = picture.size
            raise InputError(f"vary needs a box or a mask round the object; the picture is {width}x{height}")
        if self.background == "vary":
            regions.insert(0, background_of(regions))

        carried = read_maps(self.carry, picture.size)
        found = None if self.annotations is None else read_annotations(self.annotations, picture.name, picture.size)

        def start(learner: Learner) -> Sampler:
            movers, follower = movers_of(regions, method, learner), found and Follower(found)

            def sample(seed: int) -> Sample:
                changes = []
                for region, mover in movers:
                    change = mover.variation(rng := region.stream(seed), strength)
                    changes.append(
                        (region, method.with_detail(change, region, picture, rng) if self.full_size else change)
                    )
                result = Sample.of(changed(picture, changes), seed, IN_PLACE)
                if not (carried or follower):
                    return result
                warps = [(region, mover.warp(region.stream(seed), strength)) for region, mover in movers]
                index = _warped(np.arange(math.prod(picture.size), dtype=np.int32).reshape(picture.size[::-1]), warps)
                maps = {
                    each.picture.name: each.warped(index, partial(_warped, warps=warps, exact=False))
                    for each in carried
                }
                return replace(result, maps=maps, annotations=follower.moved(index) if follower else None)

            return sample

        return Plan(
            [
                "vary",
                [region.name for region in regions],
                strength,
                self.full_size,
                identity_of(carried),
                identity(found),
            ],
            start,
            method.trains,
            maps={each.picture.name: each.picture for each in carried},
            annotations=found,
            notes=tuple(each.note for each in carried if each.note),
        )


def _warped(values: np.ndarray, warps: Sequence[tuple[Region, Warp]], exact: bool = True) -> np.ndarray:
    values = values.copy()
    for region, warp in warps:
        part = np.ascontiguousarray(values[region.window])
        values[region.window][region.inside] = (warp.fetch(part) if exact else warp.resample(part))[region.inside]
    return values


def movers_of(regions: Sequence[Region], method: Method, learner: Learner) -> list[tuple[Region, Mover]]:
    """Each is kept for the next task."""
    return [(region, learner.once(partial(method.mover, region=region), region.name)) for region in regions]
