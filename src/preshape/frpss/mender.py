"""The Patch-GAN with carried detail: away from seams a sample is already real, so it sees and changes seams alone.

Its two scales are the sample's own resolution and half of it, whatever the picture's size, since that is where a
seam is looked at. Each adds its residual to the carried picture, which stands in for the upsampled one in Eq. 9.
"""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.common.networks import noise_like, trim
from preshape.common.pyramid import to_tensor
from preshape.common.training import Tick
from preshape.files.picture import Picture
from preshape.frpss.patch_gan import Batch, PatchGAN
from preshape.frpss.recipe import Recipe
from preshape.maps.kernel import Array
from preshape.maps.sourcemap import SourceMap, Wrap

CORE = 24  # the side of the tile that one patch mends
REACH = 6  # pixels from a seam that may change
NOISE = 0.01
SCALES = 2
PATCHES = 640  # to train on
MISALIGNMENT = 1.2  # pixels, of the faults that the reconstruction term teaches
FIDELITY = 1.0
SMOOTH = 0.04
AT_ONCE = 32


class Examples(NamedTuple):
    """Patches centred near seams, each (n, C, side, side)."""

    draft: Tensor
    seams: Tensor
    real: Tensor  # the source around one side of that seam, so that the critic has only the seam to go by
    broken: Tensor  # `real`, torn along that seam


class Mender(nn.Module):
    def __init__(self, source: Picture, recipe: Recipe) -> None:
        super().__init__()
        self.source, self.recipe = source, recipe
        self.margin = 3 * recipe.depth + 2
        self.gan = PatchGAN(source.colour_bands, 1, SCALES, recipe)

    def forward(self, patches: Tensor, seams: Tensor, scale: int, rng: torch.Generator | None) -> Tensor:
        """The middle of each patch, mended up to `scale`."""
        depth = self.recipe.depth

        def residual(scale: int, picture: Tensor, hint: Tensor) -> Tensor:
            noise = NOISE * noise_like(picture, rng) if rng else 0.0
            return self.gan.refine(scale, picture, noise, hint) - trim(picture, depth)

        with torch.set_grad_enabled(torch.is_grad_enabled() and scale == 0):
            coarse = residual(0, F.avg_pool2d(patches, 2), F.max_pool2d(seams, 2))
        change = trim(F.interpolate(coarse, scale_factor=2, mode="bilinear"), 2)
        if scale == 0:
            change = trim(change, depth)
        else:
            inner = self.margin - depth
            change = trim(change, depth) + residual(1, trim(patches, inner) + change, trim(seams, inner))
        around = self.margin - REACH
        # A fault is no stronger than the contrast around it. Unbounded, the critic's noise would mark a clear sky.
        bound = _contrast(trim(patches, around)) + 1e-6
        return trim(patches, self.margin) + _gate(trim(seams, around)) * bound * torch.tanh(change / bound)

    def examples(self, drafts: Iterable[tuple[SourceMap, Array]], count: int, device: torch.device) -> Examples:
        """From `count` maps and their rendered pixels."""
        rng, found = np.random.default_rng(0), []
        for source_map, pixels in drafts:
            places, origins = source_map.seams.first, source_map.seams.first_source
            if not len(places):  # a flat picture may need no seam
                places = origins = np.zeros((1, 2), np.int64)
            chosen = rng.integers(len(places), size=PATCHES // count)
            shift = rng.integers(-3 * CORE // 4, -CORE // 4, (len(chosen), 2))
            corners = places[chosen] + shift
            labels = self._cut_out(source_map.labels, corners)
            side = labels == source_map.labels[tuple(places[chosen].T)][:, None, None]
            found.append((
                self._colours(self._cut_out(pixels, corners)),
                self._cut_out(source_map.seam_mask(), corners)[..., None],
                self._colours(self._cut_out(self.source.pixels, origins[chosen] + shift)),
                side[..., None],
            ))  # fmt: skip
        draft, seams, real, sides = (to_tensor(np.concatenate(part)) for part in zip(*found, strict=True))
        slips = torch.from_numpy(rng.normal(0, MISALIGNMENT, (len(real), 1, 1, 2))).float()
        slips[::2] = 0  # most seams have no fault, and must not be blurred
        return Examples(*(part.to(device) for part in (draft, (seams + 1) / 2, real, _torn(real, sides, slips))))

    def fit(self, scale: int, examples: Examples, rng: torch.Generator, tick: Tick) -> None:
        def seen(patches: Tensor) -> Tensor:
            return F.avg_pool2d(patches, 2) if scale == 0 else patches

        def draw() -> Batch:
            chosen = torch.randint(len(examples.draft), (self.recipe.batch,), generator=rng).tolist()
            draft, seams, real, broken = (part[chosen] for part in examples)
            mended = self(torch.cat([draft, broken]), torch.cat([seams, seams]), scale, rng)
            fake, repaired = seen(mended).chunk(2)
            draft, real = seen(trim(draft, self.margin)), seen(trim(real, self.margin))
            return Batch(real, fake, repaired, real, FIDELITY * F.mse_loss(fake, draft))

        self.gan.fit(scale, draw, self.recipe, rng, tick)

    @torch.no_grad()
    def mend(self, pixels: Array, source_map: SourceMap, rng: torch.Generator) -> None:
        """Mend rendered pixels in place."""
        places = np.concatenate([source_map.seams.first, source_map.seams.second])
        near = np.concatenate([places + (dy, dx) for dy in (-REACH, REACH) for dx in (-REACH, REACH)])  # noqa: RUF005
        rows, columns = (_fold(near[:, k], source_map.shape[k], source_map.wrap[k]) // CORE for k in range(2))
        across = source_map.shape[1] // CORE + 1
        corners = np.stack(np.divmod(np.unique(rows * across + columns), across), 1) * CORE
        seam_mask, device = source_map.seam_mask(), next(self.parameters()).device
        black, white = self.source.value_range
        changes = []
        for start in range(0, len(corners), AT_ONCE):
            some = corners[start : start + AT_ONCE]
            patches = to_tensor(self._colours(self._cut_out(pixels, some, source_map.wrap)), device)
            seams = (to_tensor(self._cut_out(seam_mask, some, source_map.wrap)[..., None], device) + 1) / 2
            change = self(patches, seams, SCALES - 1, rng).clamp(-1, 1) - trim(patches, self.margin)
            changes.extend((change * ((white - black) / 2)).permute(0, 2, 3, 1).cpu().numpy())
        for (top, left), change in zip(corners.tolist(), changes, strict=True):
            tile = np.s_[top : top + CORE, left : left + CORE]
            shown, free = pixels[tile][..., : self.source.colour_bands], ~source_map.frozen[tile][..., None]
            values = (shown + change[: shown.shape[0], : shown.shape[1]]).clip(black, white)
            np.copyto(shown, values if pixels.dtype.kind == "f" else values.round(), "unsafe", free)

    def _cut_out(self, values: Array, corners: Array, wrap: Wrap = (False, False)) -> Array:
        span = np.arange(-self.margin, CORE + self.margin)
        rows, columns = (_fold(corners[:, k, None] + span, values.shape[k], wrap[k]) for k in range(2))
        return values.reshape(-1, *values.shape[2:]).take(rows[:, :, None] * values.shape[1] + columns[:, None], 0)

    def _colours(self, patches: Array) -> Array:
        strip = self.source.with_pixels(patches.reshape(-1, *patches.shape[2:]))
        return strip.colours(self.source.value_range).reshape(*patches.shape[:3], -1)


def _fold(positions: Array, size: int, wraps: bool) -> Array:
    return positions % size if wraps else positions.clip(0, size - 1)


def _box(values: Tensor, side: int) -> Tensor:
    """Means over squares, with no padding."""
    for dim in (2, 3):
        length = values.shape[dim] - side + 1
        values = reduce(torch.add, (values.narrow(dim, start, length) for start in range(side)))
    return values / side**2


def _gate(seams: Tensor) -> Tensor:
    """1 on a seam, falling to 0 at REACH pixels from it."""
    return _box((_box(seams, REACH + 1) > 1e-3).float(), REACH + 1)


def _contrast(patches: Tensor) -> Tensor:
    """The mean slope around each pixel, less what a smooth area's noise has. Like `_gate`, it loses REACH a side."""
    slopes = patches.diff(dim=2)[..., 1:].abs() + patches.diff(dim=3)[..., 1:, :].abs()
    mean = _box(trim(F.pad(slopes.mean(1, keepdim=True), (1, 0, 1, 0)), REACH - 2), 5)
    return mean * mean / (mean + SMOOTH)


def _torn(patches: Tensor, sides: Tensor, slips: Tensor) -> Tensor:
    """Slide the two sides (-1 and 1) of a seam against each other, most at the seam and not at all far from it."""
    tear = sides - _box(F.pad(sides, (REACH,) * 4, "replicate"), 2 * REACH + 1)
    axis = torch.linspace(-1, 1, patches.shape[-1])
    grid = torch.stack(torch.meshgrid(axis, axis, indexing="xy"), -1)
    moved = grid + tear.permute(0, 2, 3, 1) * slips * (axis[1] - axis[0])
    return F.grid_sample(patches, moved, "bicubic", "border", align_corners=True)
