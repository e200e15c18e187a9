"""The losses of CLIP-SSPE (Eq. 14 to 16 and 20 to 23). Embeddings are rows."""

import torch.nn.functional as F
from torch import Tensor

from preshape.settings import LossWeights


def direction(target: Tensor, source: Tensor) -> Tensor:
    """Eq. 14 between prompts, Eq. 15 between pictures, Eq. 20 between windows, and Eq. 23 to a reference."""
    return target - source


def directional_loss(changes: Tensor, wanted: Tensor, shortest: float = 1e-3) -> Tensor:
    """Eq. 16 for one change, and Eq. 21 for several.

    The equations are 0/0 for an unchanged picture, so a change counts as at least `shortest` long.
    """
    return 1 - (F.normalize(changes, eps=shortest) * F.normalize(wanted)).sum(1).mean()


def progress(changes: Tensor, wanted: Tensor) -> Tensor:
    """The mean length of the changes along the wanted direction. The paper has no such term."""
    return (changes * F.normalize(wanted)).sum(1).mean()


def total_variation(pictures: Tensor) -> Tensor:
    """The paper takes it from CLIPstyler: the L2 norms of the steps across, down and along both diagonals, in 0..1."""
    x = pictures / 2
    steps = x.diff(dim=3), x.diff(dim=2), x[..., 1:, 1:] - x[..., :-1, :-1], x[..., 1:, :-1] - x[..., :-1, 1:]
    return sum((step.flatten(1).norm(dim=1).mean() for step in steps), x.new_zeros(()))


def clip_loss(whole: Tensor | float, patch: Tensor | float, variation: Tensor, weights: LossWeights) -> Tensor:
    """Eq. 22."""
    return weights.whole * whole + weights.patch * patch + weights.variation * variation
