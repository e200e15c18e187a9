"""Score samples against their source."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from PIL import Image

from preshape.errors import InputError
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import describe, pictures_in, read_picture
from preshape.metrics import perceptual, sifid
from preshape.metrics.variation import RunningVariance, diversity, mean_pairwise_distance
from preshape.papers.device import choose_device

Box = tuple[int, int, int, int]
# Below this, SIFID is rounding error: the samples are copies.
_SIFID_FLOOR = 1e-6


@dataclass(frozen=True)
class Scores:
    """LPIPS and diversity are taken among the samples of the first one's size, and need two of them."""

    n: int
    sifid: float
    """Mean distance of the samples' feature statistics from the source's. Lower is closer."""
    lpips: float | None
    """Mean perceptual distance over pairs of samples. Higher is more varied. Needs 32 pixels a side."""
    lpips_backbone: str | None
    """Either "alexnet", as in the paper, or "vgg16", whose values are on another scale."""
    diversity: float | None
    """Mean coefficient of variation of each pixel's grey level across the samples."""
    gqi: float | None
    """Diversity over SIFID. It rises as samples approach copies, and is undefined for copies."""


@torch.no_grad()
def score(
    source: PictureLike,
    samples: PictureLike | Iterable[PictureLike],
    box: Box | None = None,
    lpips_weights: str | os.PathLike[str] | None = None,
    device: str = "cpu",
) -> Scores:
    """Score a file, a folder or any number of pictures, reading one at a time.

    `box` is (left, top, right, bottom) in pixels, and limits every score to that region.
    `lpips_weights` is a local copy of torchvision's AlexNet, for machines that cannot download it.
    """
    original, device = read_picture(source), choose_device(device)
    reference = _as_tensor(original, original, box, describe(source))
    images = (_as_tensor(read_picture(each), original, box, describe(each)).to(device) for each in _each(samples))
    first = next(images, None)
    if first is None:
        where = f"{samples}: " if isinstance(samples, str | os.PathLike) else ""
        raise InputError(f"{where}there are no pictures to score")

    stem = sifid.inception_stem().to(device)
    target = sifid.feature_gaussian(stem, reference.to(device))
    del reference
    distances, greys, embeddings = [], RunningVariance(), RunningVariance()
    lpips = None
    for image in chain([first], images):
        distances.append(sifid.frechet_distance(target, sifid.feature_gaussian(stem, image)))
        if image.shape != first.shape:
            continue
        greys.add((image.mean(1) + 1) / 2)
        # The network is large, so it is fetched only once there is a pair to compare.
        if greys.count == 2 and min(image.shape[-2:]) >= perceptual.MIN_SIDE:
            lpips = perceptual.load_lpips(Path(lpips_weights) if lpips_weights else None, first.device)
            embeddings.add(lpips.embed(first))
        if lpips:
            embeddings.add(lpips.embed(image))

    mean_sifid = fmean(distances)
    variation = diversity(greys) if greys.count > 1 else None
    return Scores(
        n=len(distances),
        sifid=mean_sifid,
        lpips=mean_pairwise_distance(embeddings) if lpips else None,
        lpips_backbone=lpips.backbone if lpips else None,
        diversity=variation,
        gqi=variation / mean_sifid if variation is not None and mean_sifid > _SIFID_FLOOR else None,
    )


def _each(samples: PictureLike | Iterable[PictureLike]) -> Iterator[PictureLike]:
    if isinstance(samples, str | os.PathLike):
        yield from pictures_in(samples) if Path(samples).is_dir() else [samples]
    elif isinstance(samples, Picture | Image.Image) or (isinstance(samples, np.ndarray) and samples.ndim < 4):
        yield samples
    else:
        for sample in samples:
            yield from _each(sample)


def _as_tensor(picture: Picture, source: Picture, box: Box | None, label: str) -> torch.Tensor:
    """(1, 3, H, W) in -1..1."""
    # A sample that lacks the source's brightest spot must not be stretched further than the source.
    (black, white), (low, high) = source.value_range, picture.value_range
    shares_scale = picture.pixels.dtype == source.pixels.dtype and black <= low and high <= white
    colours = picture.colours(source.value_range if shares_scale else None)
    if box is not None:
        left, top, right, bottom = box
        width, height = picture.size
        if not (0 <= left < right <= width and 0 <= top < bottom <= height):
            raise InputError(f"{label}: box {tuple(box)} is not (left, top, right, bottom) within {width}x{height}")
        colours = colours[top:bottom, left:right]
    if min(colours.shape[:2]) < sifid.MIN_SIDE:
        raise InputError(
            f"{label}: {colours.shape[1]}x{colours.shape[0]} is too small to score; each side needs {sifid.MIN_SIDE} px"
        )
    return torch.from_numpy(colours).mul_(2).sub_(1).permute(2, 0, 1)[None].expand(1, 3, -1, -1)
