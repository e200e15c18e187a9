"""The generators' losses beside the adversarial one. Eq. 3 and 4 are in `papers.training`."""

import torch.nn.functional as F
from torch import Tensor


def cosine_distance(fake: Tensor, real: Tensor) -> Tensor:
    """Eq. 5: 1 - cos, with each picture as one vector.

    Mid grey has no direction, and a generator starts there. A least length keeps its first gradient from stalling Adam.
    """
    return 1 - F.cosine_similarity(fake.flatten(1), real.flatten(1), eps=0.1 * real[0].numel() ** 0.5).mean()


def squared_error(fake: Tensor, real: Tensor) -> Tensor:
    """Eq. 6, as the mean that the text names, so that beta holds at every scale."""
    return F.mse_loss(fake, real)


def likeness(fake: Tensor, real: Tensor, alpha: float, beta: float) -> Tensor:
    """The last two terms of Eq. 7: alpha L1 + beta L2."""
    return alpha * cosine_distance(fake, real) + beta * squared_error(fake, real)
