"""The generators' losses beside the adversarial one. Eq. 3 and 4 are in `common.training`."""

import torch.nn.functional as F
from torch import Tensor


def cosine_distance(fake: Tensor, real: Tensor) -> Tensor:
    """Eq. 5: 1 - cos, with each picture as one vector."""
    return 1 - F.cosine_similarity(fake.flatten(1), real.flatten(1)).mean()


def squared_error(fake: Tensor, real: Tensor) -> Tensor:
    """Eq. 6, as the mean that the text names, so that beta holds at every scale."""
    return F.mse_loss(fake, real)


def likeness(fake: Tensor, real: Tensor, held: Tensor, alpha: float, beta: float) -> Tensor:
    """The last two terms of Eq. 7, alpha L1 + beta L2, counting only the errors where `held` is 1.

    The paper holds every pixel of every sample to the source, which rewards ignoring the injector.
    """
    counted = real.lerp(fake, held)
    return alpha * cosine_distance(counted, real) + beta * squared_error(counted, real)


def drift(fake: Tensor, guide: Tensor) -> Tensor:
    """How far the tones of 4x4 blocks have left the guide's. Not in the paper: it stands in where Eq. 6 is lifted."""
    return F.avg_pool2d(fake - guide, 4).square().mean()
