"""A distance between two pictures' patches, wherever they lie.

It is in neither paper. In a short schedule, a critic alone does not bring back the sharpness that it does.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def wasserstein(first: Tensor, second: Tensor) -> Tensor:
    """The mean, over rows, of the 1-Wasserstein distance between two rows' values."""
    quantiles = F.interpolate(second.sort().values[None], first.shape[1], mode="nearest-exact")[0]
    return (first.sort().values - quantiles).abs().mean()


def patch_filters(colours: int, rng: torch.Generator) -> Tensor:
    """Random unit 5x5 filters, with most of their mean removed so that they respond to detail."""
    filters = torch.randn(32, colours, 5, 5, generator=rng)
    filters -= 0.8 * filters.mean((2, 3), keepdim=True)
    return F.normalize(filters.flatten(1)).view_as(filters)


def sliced_wasserstein(fake: Tensor, real: Tensor, filters: Tensor, stride: int = 1) -> Tensor:
    """The mean 1-Wasserstein distance between the two batches' responses to each filter."""
    responses = (F.conv2d(each, filters.to(each.device), stride=stride) for each in (fake, real))
    return wasserstein(*(each.transpose(0, 1).flatten(1) for each in responses))
