"""What the tasks that rearrange the source share: a brief becomes a plan."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from preshape.common.learner import Learner
from preshape.errors import InputError
from preshape.files.masks import read_mask
from preshape.files.picture import Picture, PictureLike
from preshape.frpss.rearranger import CarryingModel
from preshape.layout.brief import USUAL_VARIETY, Brief, Kind
from preshape.layout.canvas import Canvas
from preshape.layout.solver import Solver
from preshape.maps.frame import Frame, FramedMap, inside
from preshape.settings import check_choice, check_number
from preshape.tasks.carrying import Maps, read_maps
from preshape.tasks.task import Plan, Sample, Sampler

Tile = Literal["x", "y", "xy"]


def brief_for(
    picture: Picture,
    size: tuple[int, int],
    variety: float | None = None,
    kind: Kind = "auto",
    tile: Tile | None = None,
    avoid: PictureLike | None = None,
) -> Brief:
    """The options that tasks have in common, checked."""
    variety = USUAL_VARIETY if variety is None else variety
    check_number("variety", variety, 0, 1)
    check_choice("kind", kind, get_args(Kind))
    if tile is not None:
        check_choice("tile", tile, get_args(Tile))
    wrap = "y" in (tile or ""), "x" in (tile or "")
    avoided = None if avoid is None else read_mask(avoid, picture.size, "avoid")
    return Brief((size[1], size[0]), wrap, float(variety), kind, avoid=avoided)


def rearranging(picture: Picture, brief: Brief, carry: Maps = ()) -> Plan:
    carried = read_maps(carry, picture.size)
    _check_room(picture, brief)
    steering = next((each for each in carried if each.kind != "values"), None)
    identity = [vars(brief), [(each.picture.name, each.kind, each.picture) for each in carried]]
    usable = None if brief.avoid is None else ~brief.avoid

    def start(learner: Learner) -> Sampler:
        model = learner.once(CarryingModel)
        # Masks and guides are drawn on the whole picture, frame and all.
        drawn_on = any(each is not None for each in (brief.held, brief.avoid, brief.guide))
        frame = Frame() if drawn_on else Frame.fitting(model.frame, brief.shape, brief.wrap)
        labels = inside(steering.labels(), frame.source) if steering else None
        inner = replace(brief, shape=frame.inner_shape(brief.shape), labels=labels)
        solver = Solver(model.source.inside(frame.source), inner)

        def sample(seed: int) -> Sample:
            source_map = solver.draw(seed)
            maps = {each.picture.name: each.rearranged(source_map, frame, usable) for each in carried}
            kept = replace(source_map)  # without the arrays that it has cached
            whole = kept if frame == Frame() else FramedMap(kept, frame, model.source.shape())
            return Sample.of(model.picture_of(source_map, frame, usable, seed), seed, maps, whole)

        return sample

    return Plan(identity, start, {each.picture.name: each.picture for each in carried}, brief.shape[::-1])


def _check_room(picture: Picture, brief: Brief) -> None:
    if brief.held is None and brief.avoid is None:
        return
    canvas = Canvas(brief, (picture.size[1], picture.size[0]), 1)
    canvas.coarsest_usable(1)
    for axis, name in enumerate("yx"):
        if brief.wrap[axis] and np.take(canvas.held, [0, -1], axis).all(axis).any():
            raise InputError(
                f"tile {name} clashes with the pixels that must stay unchanged, which reach both of those edges; "
                "leave room for a join"
            )
