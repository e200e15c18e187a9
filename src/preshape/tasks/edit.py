"""Editing: a rough cut-and-paste becomes a natural picture.

What was pasted from the picture itself is rebuilt from the source, with the edit as the layout's guide. What came
from elsewhere has no likeness to be rebuilt from, so it is kept, and given the picture's tones and grain.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import ndimage

from preshape.common.learner import Learner
from preshape.common.pyramid import enlarged, reduced, resize
from preshape.errors import InputError
from preshape.files.picture import Picture, PictureLike
from preshape.files.reading import describe, read_picture
from preshape.maps.kernel import Array
from preshape.maps.levelling import render
from preshape.maps.sourcemap import SourceMap
from preshape.settings import Settings
from preshape.tasks.changes import changed_area, comparing_level, foreign_area
from preshape.tasks.fitting import fitted_colours
from preshape.tasks.rearranging import brief_for, rearranging
from preshape.tasks.task import Plan, Sample, Sampler

MARGIN = 0.05  # of the picture's side: how far around a change its outline may be redrawn
LOOK = 0.3  # how far a foreign object's tones move toward the picture's


@dataclass(frozen=True)
class Edit:
    """See `Model.edit`."""

    edited: PictureLike

    def plan(self, picture: Picture, settings: Settings) -> Plan:
        edited, subject, shape = read_picture(self.edited), describe(self.edited), picture.size[::-1]
        (width, height), (wide, tall) = picture.size, edited.size
        if abs(wide * height - tall * width) > max(width, height, wide, tall):
            raise InputError(f"{subject}: the edit is {wide}x{tall}, another shape than the picture's {width}x{height}")
        guide, level = fitted_colours(edited, picture), comparing_level(shape)
        before, after = reduced(picture.colours(), level), reduced(guide, level)
        changed = changed_area(before, after)
        if not changed.any():
            raise InputError(f"{subject}: no change from the picture was found")
        if settings.preset == "paper":
            from preshape.tasks.paper_edit import paper_edit

            return paper_edit(picture.from_colours(guide), enlarged(changed, shape, level), picture, settings)
        settings.refuse(edit=not settings.carry_detail)
        foreign = foreign_area(before, after, changed)
        margin = MARGIN * np.sqrt(changed.size)
        held = ndimage.distance_transform_edt(~changed) > margin
        trust = (0.05 + ndimage.distance_transform_edt(changed) * 2 / margin).clip(0, 1).astype(np.float32)
        brief = replace(brief_for(picture, picture.size), guide=guide, trust=enlarged(trust, shape, level))
        if held.any():
            brief = replace(brief, held=enlarged(held, shape, level), completes=True)
        if not foreign.any():
            return rearranging(picture, brief)
        pasted = enlarged(foreign, shape, level)
        rebuilding = None
        if (changed & ~foreign).any():
            rebuilding = rearranging(
                picture, replace(brief, guide=np.where(pasted[..., None], picture.colours(), guide))
            )

        def start(learner: Learner) -> Sampler:
            rebuilt = rebuilding.start(learner) if rebuilding else lambda _: picture
            return lambda seed: Sample.of(_harmonised(rebuilt(seed), guide, pasted, 1 << level, seed), seed)

        return Plan(["edit", guide], start)


def _harmonised(picture: Picture, edited: Array, pasted: Array, grain_size: int, seed: int) -> Picture:
    """`picture` with the `pasted` part of `edited` set into it."""
    colours, (height, width) = picture.colours(), pasted.shape
    inside, everywhere = edited[pasted], colours[::grain_size, ::grain_size].reshape(-1, colours.shape[2])
    spread = ((everywhere.std(0) + 0.02) / (inside.std(0) + 0.02)).clip(0.5, 1.5)
    matched = (inside - inside.mean(0)) * spread + everywhere.mean(0)
    grain = colours - ndimage.gaussian_filter(colours, (1, 1, 0))
    usual = 2 * np.median(np.abs(grain[::grain_size, ::grain_size]))  # more than that is an edge, and not grain
    shift = np.random.default_rng(seed).integers(height * width)
    grain = grain.reshape(height * width, -1).take(np.flatnonzero(pasted) + shift, 0, mode="wrap").clip(-usual, usual)
    both = np.concatenate([colours, edited])
    both[height:][pasted] = inside + LOOK * (matched - inside) + grain
    # As two pieces of one map, so that a faint border round the paste is levelled as any seam is.
    two_pieces = SourceMap(
        pasted.astype(np.int32), np.array([[0, 0, 0, 0], [0, 0, height, 0]]), ~pasted, (2 * height, width)
    )
    levelled = render(two_pieces, both, np.concatenate([np.ones_like(pasted), pasted]))
    depth = ndimage.distance_transform_edt(pasted[::grain_size, ::grain_size]).astype(np.float32)
    depth = resize(torch.from_numpy(depth)[None, None], (height, width)).numpy()[0, 0, ..., None]
    # The middle keeps its own colours, and the outline is softened.
    levelled += (1 - np.exp(-((2 * depth / depth.max()) ** 2))) * (both[height:] - levelled)
    levelled += (1 - depth / 3).clip(0) * (colours - levelled)
    pixels = picture.pixels.copy()
    pixels[..., : picture.colour_bands][pasted] = picture.from_colours(levelled).pixels[pasted]
    return picture.with_pixels(pixels)
