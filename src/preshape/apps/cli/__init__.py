"""The `preshape` command. Each command imports what it needs when it runs, so that help is quick."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError

from preshape import parallel
from preshape.apps.cli import (
    cache,
    drawing,
    example,
    generate,
    learn,
    material,
    objects,
    retouching,
    score,
    stylize,
    ui,
)
from preshape.apps.cli.console import say
from preshape.errors import PreshapeError

app = App(name="preshape", help="Give it one picture, and it makes more.", help_format="plaintext")
COMMANDS: tuple[Callable[..., int | None], ...] = (
    generate.generate, generate.resize, generate.outpaint, material.material, retouching.fill, retouching.move,
    stylize.stylize, drawing.paint, drawing.edit, objects.vary, objects.animate, ui.ui, learn.learn, score.score,
    example.example,
)  # fmt: skip
for place, command in enumerate(COMMANDS):
    app.command(command, sort_key=place)
app.command(cache.app)


def run(arguments: Sequence[str] | None = None) -> int:
    """The exit status. What a user can act on is one line, with no traceback."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"Note: {message}")
        try:
            return app(arguments, result_action="return_value", exit_on_error=False) or 0
        except CycloptsError:
            return 2
        except PreshapeError as error:
            say(f"Error: {error}")
            return 1
        except MemoryError:
            say("Error: there is not enough memory for a picture of this size")
            return 1


def main() -> None:
    # Python's own handler would wait for a compiled loop to return. Every write is atomic, so ending at once is safe.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and seeds use the cores better
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # on a busy machine, threads that spin are ten times as slow
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    parallel.own_process = True
    status = run()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # taking the libraries apart would be a fifth of a short command's time
