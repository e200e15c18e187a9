"""The engine's tasks that change a part of the picture and leave the rest exact: fill, move and edit."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from preshape.errors import InputError
from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.synthesis.changes import Changes, fitting_area, lost_area
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.filling import Filler
from preshape.synthesis.guide import FIRM
from preshape.synthesis.harmonising import harmonised
from preshape.synthesis.holes import bounds
from preshape.synthesis.pasting import Paste
from preshape.synthesis.pyramid import enlarged, grown, reduced, reduced_mask
from preshape.tasks.carrying import CarriedMap, identity_of, renumbered
from preshape.tasks.task import IN_PLACE, Plan, Sample, Sampler

Rearrange = Callable[[Picture, Constraints], Plan[Sample]]

JOIN = 0.05  # of the picture's side: how far round a paste its outline is redrawn
LEAST_BACKGROUND = 0.1  # of the picture, from which labelled things are not copied into a hole


def fill(picture: Picture, constraints: Constraints, carried: Sequence[CarriedMap]) -> Plan[Sample]:
    assert constraints.held is not None and constraints.avoid is not None
    hole, avoid = ~constraints.held, constraints.avoid
    _check_enough(avoid)

    def start(_: Learner) -> Sampler:
        filler = Filler(picture, hole, _with_things(avoid, hole, carried), constraints.wrap, constraints.kind)

        def sample(seed: int) -> Sample:
            filled, sample_map = filler.draw(seed)
            maps = {each.picture.name: each.rearranged(sample_map) for each in carried}
            return Sample.of(filled, seed, IN_PLACE, maps, sample_map)

        return sample

    maps, notes = (
        {each.picture.name: each.picture for each in carried},
        tuple(each.note for each in carried if each.note),
    )
    return Plan([vars(constraints), identity_of(carried)], start, maps=maps, replaced=hole, notes=notes)


def move(picture: Picture, mask: np.ndarray, paste: Paste, copy: bool, carried: Sequence[CarriedMap]) -> Plan[Sample]:
    emptied = fill(picture, Constraints(mask.shape, held=~mask, avoid=mask), carried)

    def start(learner: Learner) -> Sampler:
        grounds = (lambda seed: Sample.of(picture, seed, IN_PLACE, emptied.maps)) if copy else emptied.start(learner)

        def sample(seed: int) -> Sample:
            ground = grounds(seed)
            (cover, tone), maps = paste.cover(picture, ground), {}
            for each in carried:
                name, shown = each.picture.name, paste.inside & (cover > 0.5)
                if each.kind == "values":
                    maps[name] = paste.blended(each.picture, ground.maps[name], cover, tone)
                    continue
                # The margin of a loose mask does not wipe out the labels that it lands on.
                labels = paste.warp.fetch(each.labels()[paste.origin])
                shown &= (paste.thing > 0.5) | (labels != each.labels().min())
                maps[name] = made = paste.copied(each.picture, ground.maps[name], shown)
                if each.kind == "instances" and copy:
                    pieces = np.zeros(mask.shape, np.int32)
                    pieces[paste.window] = shown
                    numbers = made.pixels[..., 0]
                    maps[name] = made.with_pixels(renumbered(numbers, pieces, int(each.picture.pixels.max()) + 1))
            return Sample.of(paste.blended(picture, ground, cover, tone), seed, IN_PLACE, maps)

        return sample

    identity = ["move", emptied.identity, paste.warp.rows, paste.warp.columns, str(paste.window), copy]
    return replace(emptied, identity=identity, start=start, replaced=None)


def edit(picture: Picture, edited: np.ndarray, changes: Changes, rearrange: Rearrange) -> Plan[Sample]:
    """What was pasted from the picture itself, or smeared, is rebuilt from the source, with the edit as the guide.

    A paste that fits its new place is only blended in, since rebuilding could bend it. What came from elsewhere is
    kept, and given the picture's look. What was erased or painted flat is filled.
    """
    shape, level, margin = picture.size[::-1], changes.level, JOIN * changes.pasted.size**0.5
    before, after, own = reduced(picture.colours(), level), reduced(edited, level), changes.pasted & ~changes.foreign
    fitting = fitting_area(before, after, own)
    own &= ~fitting
    drawn, foreign, hole = (
        own | changes.smeared,
        *(enlarged(each, shape, level) for each in (changes.foreign, changes.erased)),
    )
    guide = np.where(drawn[..., None], after, before)
    held = enlarged(ndimage.distance_transform_edt(~drawn) > margin, shape, level)
    trust = 0.05 + (ndimage.distance_transform_edt(drawn) * 2 / margin).clip(0, 1) * (1 + FIRM * own)
    constraints = Constraints(shape, held=held if held.any() else None, guide=guide, trust=trust)
    rebuilding = rearrange(picture, constraints) if drawn.any() else None
    if hole.any():
        _check_enough(hole | foreign)

    def start(learner: Learner) -> Sampler:
        rebuilt = rebuilding.start(learner) if rebuilding else lambda _: picture

        def sample(seed: int) -> Sample:
            result = rebuilt(seed)
            lost = own.any() and lost_area(guide, reduced(result.colours(picture.value_range), level), own)
            if (kept := fitting | lost).any():
                result = harmonised(result, edited, enlarged(kept, shape, level), 1 << level, seed, foreign=False)
            if hole.any():
                result = Filler(result, hole, hole).draw(seed)[0]
            if changes.foreign.any():
                result = harmonised(result, edited, foreign, 1 << level, seed)
            return Sample.of(result, seed, IN_PLACE)

        return sample

    return Plan(["edit", edited, changes.erased], start)


def _check_enough(avoid: np.ndarray) -> None:
    if np.count_nonzero(~reduced_mask(avoid, 1)) < 16:
        raise InputError("the mask leaves too little of the picture to build from")


def _with_things(avoid: np.ndarray, hole: np.ndarray, carried: Sequence[CarriedMap]) -> np.ndarray:
    """Where a label map says that a hole lies among background, no labelled thing is copied into it."""
    for each in carried:
        if each.kind != "values":
            things, box = (labels := each.labels()) != labels.min(), bounds(hole, 2)
            if (
                things[box][grown(hole[box], 2) & ~hole[box]].mean() < 0.25
                and np.mean(~things & ~avoid) > LEAST_BACKGROUND
            ):
                return avoid | things
    return avoid
