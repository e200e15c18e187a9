"""Messages and progress, on standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console


def printable(text: str) -> str:
    """One line. A file's name is text, so its control characters are shown and not obeyed."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A bar with the time left on a terminal, and elsewhere a line as each stage starts."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, "left", console=console, transient=True, disable=not console.is_terminal) as bar:
        row = bar.add_task("Starting", total=None)

        def report(stage: str, share: float) -> None:
            state = bar.tasks[0]
            if share < state.completed:
                bar.reset(row)
            if not console.is_terminal and stage != state.description:
                say(stage + (f" (about {state.time_remaining:.0f} s left)" if state.time_remaining else ""))
            bar.update(row, description=stage, completed=share, total=1)

        yield report
