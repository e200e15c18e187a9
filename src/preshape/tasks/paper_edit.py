"""Editing as MOGAN has it: the whole picture is learned as a region, and the edit is fed to the style injector."""

import numpy as np
import torch
import torch.nn.functional as F

from preshape.common.device import one_thread
from preshape.common.learner import Learner
from preshape.common.pyramid import to_tensor
from preshape.errors import InputError
from preshape.files.picture import Picture
from preshape.mogan.parts import PaintedPart
from preshape.mogan.regions import Region
from preshape.settings import Settings
from preshape.tasks.task import Plan, Sample, Sampler

FADE = 2  # pixels of the working size to either side of the middle of the join


def paper_edit(edited: Picture, changed: np.ndarray, picture: Picture, settings: Settings) -> Plan:
    """`edited` and the booleans `changed` have the picture's size.

    The paper returns the whole painted picture. Here it replaces only the changed area and a narrow join.
    """
    settings.refuse(**{"the paper's form of editing": settings.preset != "paper"})
    settings.refuse(**{"edit without injector": "injector" in settings.without})
    if edited.size != picture.size or changed.shape[::-1] != picture.size:
        raise InputError(f"the edit and its changed area must have the picture's size, {picture.size}")
    guide = to_tensor(edited.colours(picture.value_range if edited.pixels.dtype == picture.pixels.dtype else None))
    if edited.colour_bands != picture.colour_bands:
        guide = guide.mean(1, keepdim=True).expand(-1, picture.colour_bands, -1, -1)

    def start(learner: Learner) -> Sampler:
        with one_thread():
            part = PaintedPart(learner, Region.whole(picture.size))
        area = F.adaptive_max_pool2d(torch.from_numpy(changed)[None, None].float(), part.shapes[-1])
        grown = F.max_pool2d(area, 2 * FADE + 1, 1, FADE)
        cover = F.avg_pool2d(grown, 2 * FADE + 1, 1, FADE, count_include_pad=False)
        return lambda seed: Sample.of(part.edit(guide, cover, seed)(picture), seed)

    return Plan(["paper edit", edited, changed], start)
