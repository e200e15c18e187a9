"""Messages and progress, on standard error."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from preshape.apps.pace import Pace


def printable(text: str) -> str:
    """One line. A file's name is text, so its control characters are shown and not obeyed."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    print("\x1b[K" * sys.stderr.isatty() + printable(message), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A bar with the time left on a terminal, and elsewhere a line as each stage starts."""
    pace = Pace()
    terminal, said = sys.stderr.isatty(), [""]

    def report(stage: str, share: float) -> None:
        pace.update(share)
        left = f" (about {pace.seconds_left:.0f} s left)" if pace.seconds_left else ""
        if terminal:  # the cursor goes back to the start, so that a message covers the bar
            line = f"{printable(stage)} {'#' * round(20 * share):-<20} {share:.0%}{left}"
            print(line[: shutil.get_terminal_size().columns - 1], end="\x1b[K\r", file=sys.stderr, flush=True)
        elif stage != said[0]:
            say(stage + left)
        said[0] = stage

    try:
        yield report
    finally:
        if terminal:
            print(end="\x1b[K", file=sys.stderr, flush=True)
