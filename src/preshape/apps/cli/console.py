"""Messages and progress, on standard error."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import TYPE_CHECKING

from preshape.apps.pace import Pace

if TYPE_CHECKING:
    from preshape.model import Model

QUIET = 5  # seconds between lines of progress, off a terminal


def printable(text: str) -> str:
    """One line. A file's name is text, so its control characters are shown and not obeyed."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    print("\x1b[K" * sys.stderr.isatty() + printable(message), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A bar with the time left on a terminal, and elsewhere a line as each stage starts and now and then."""
    pace = Pace()
    terminal, said, when = sys.stderr.isatty(), "", monotonic()

    def report(stage: str, share: float) -> None:
        nonlocal said, when
        pace.update(share)
        left = f" (about {pace.seconds_left:.0f} s left)" if pace.seconds_left else ""
        if terminal:  # the cursor goes back to the start, so that a message covers the bar
            line = f"{printable(stage)} {'#' * round(20 * share):-<20} {share:.0%}{left}"
            print(line[: shutil.get_terminal_size().columns - 1], end="\x1b[K\r", file=sys.stderr, flush=True)
        elif stage != said or monotonic() > when + QUIET:
            say(stage + f" {share:.0%}" * (stage == said) + left)
            said, when = stage, monotonic()

    try:
        yield report
    finally:
        if terminal:
            print(end="\x1b[K", file=sys.stderr, flush=True)


@contextmanager
def previews(model: Model) -> Iterator[None]:
    """Keep the latest preview in a temporary folder, until the work ends. Among the results it would pass for one."""
    with ExitStack() as stack:

        @cache
        def path() -> Path:
            file = Path(stack.enter_context(TemporaryDirectory(prefix="preshape-")), "preview.png")
            say(f"Watch it form in {file}")
            return file

        model.preview = lambda picture: picture.eight_bit(srgb=True).save(path())
        yield
