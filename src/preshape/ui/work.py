"""Work in the background that tells how far it is, and can be stopped."""

import threading
from collections.abc import Callable
from time import monotonic

from preshape.batch.failures import cause_of

_ENOUGH_TO_JUDGE = 1.5  # seconds of progress, before a time left is told


class _Stopped(BaseException):
    """Not an Exception, so that nothing on the way takes it for a failure."""


class Work:
    """Runs `do(work)` once the work before it has ended."""

    def __init__(self, do: Callable[["Work"], None], before: "Work | None" = None) -> None:
        self.stage, self.share, self.stopped = "Starting", 0.0, False
        self.error: str | None = None
        self._since = monotonic(), 0.0
        self._thread = threading.Thread(target=self._run, args=(do, before), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def seconds_left(self) -> float | None:
        began, share_then = self._since
        spent, gained = monotonic() - began, self.share - share_then
        return spent * (1 - self.share) / gained if gained > 0 and spent > _ENOUGH_TO_JUDGE else None

    def report(self, stage: str, share: float) -> None:
        """The `progress` of a model. This is where a stop takes effect."""
        if self.stopped:
            raise _Stopped
        if share < self.share or not self.share:
            self._since = monotonic(), share
        self.stage, self.share = stage, share

    def stop(self) -> None:
        self.stopped = self.stopped or self.running

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def _run(self, do: Callable[["Work"], None], before: "Work | None") -> None:
        if before:
            before.wait()
        try:
            self.report(self.stage, 0)
            do(self)
        except _Stopped:
            pass
        except Exception as error:
            self.error = cause_of(error)
