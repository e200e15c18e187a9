"""How much samples differ from each other, gathered one sample at a time."""

import torch


class RunningVariance:
    """Welford's mean and unbiased variance of each element, in memory that does not grow with the count."""

    def __init__(self) -> None:
        self.count = 0
        self.mean = torch.zeros(())
        self._squares = torch.zeros(())

    def add(self, values: torch.Tensor) -> None:
        self.count += 1
        if self.count == 1:
            self.mean, self._squares = values.clone(), torch.zeros_like(values)
            return
        step = values - self.mean
        self.mean.add_(step, alpha=1 / self.count)
        self._squares.addcmul_(step, step, value=1 - 1 / self.count)

    def variance(self) -> torch.Tensor:
        return self._squares / (self.count - 1)


def mean_pairwise_distance(vectors: RunningVariance) -> float:
    """The mean of |a - b|^2 over all pairs, which equals twice the summed variance."""
    return 2 * float(vectors.variance().sum())


def diversity(greys: RunningVariance) -> float:
    """MOGAN's: each pixel's deviation over its mean, averaged. One grey level is the least mean, as black is 0/0."""
    return float((greys.variance().sqrt() / greys.mean.clamp_min(1 / 255)).mean())
