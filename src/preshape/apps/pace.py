"""The time left, from how fast progress has been."""

from time import monotonic

_ENOUGH_TO_JUDGE = 1.5  # seconds


class Pace:
    def __init__(self) -> None:
        self.share, self._since = 0.0, (monotonic(), 0.0)

    def update(self, share: float) -> None:
        """A share that falls starts another piece of work."""
        if share < self.share or not self.share:
            self._since = monotonic(), share
        self.share = share

    @property
    def seconds_left(self) -> float | None:
        spent, gained = monotonic() - self._since[0], self.share - self._since[1]
        return spent * (1 - self.share) / gained if gained > 0 and spent > _ENOUGH_TO_JUDGE else None
