"""Work in the background that tells how far it is, and can be stopped."""

import threading
from collections.abc import Callable

from preshape.apps.failures import cause_of
from preshape.apps.pace import Pace
from preshape.apps.ui.store import File
from preshape.parallel import interruption


class _Stopped(BaseException):
    """Not an Exception, so that nothing on the way takes it for a failure."""


class Work:
    """Runs `do(work)` once the work before it has ended."""

    def __init__(self, do: Callable[[Work], None], before: Work | None = None) -> None:
        self.stage, self.pace, self.stopped = "Starting", Pace(), False
        self.error: str | None = None
        self.preview: File | None = None
        self._thread = threading.Thread(target=self._run, args=(do, before), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def report(self, stage: str, share: float) -> None:
        """The `progress` of a model."""
        self._check()
        self.stage = stage
        self.pace.update(share)

    def stop(self) -> None:
        self.stopped = self.stopped or self.running

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def _check(self) -> None:
        if self.stopped:
            raise _Stopped

    def _run(self, do: Callable[[Work], None], before: Work | None) -> None:
        if before:
            before.wait()
        interruption.set(self._check)
        try:
            self._check()
            do(self)
        except _Stopped:
            pass
        except Exception as error:
            self.error = cause_of(error)
