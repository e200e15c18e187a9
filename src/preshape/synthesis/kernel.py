"""How the inner loops are compiled: once per installation, and free of the GIL."""

import logging
import subprocess
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray

from preshape import parallel
from preshape.errors import OutputError
from preshape.io.atomic import ensure_writable
from preshape.io.cache import cache_folder

Array = NDArray[Any]
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy"}
_CONFIG: Any = numba.config


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A loop that Python calls."""
    chosen, folder = _CONFIG.CACHE_DIR, _folder()
    _CONFIG.CACHE_DIR = str(folder)  # Numba reads it here and now
    try:
        return cast(Function, numba.njit(cache=folder is not None, nogil=True, **_OPTIONS)(function))
    finally:
        _CONFIG.CACHE_DIR = chosen


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A small helper that only kernels call."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


class _Announcer(event.Listener):
    """Says why the first run waits, and has a second core compile the later steps meanwhile."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("preshape."):
            self.said = True
            again = "This is done once." if _folder() else "No folder can keep them: set PRESHAPE_CACHE to one."
            logging.getLogger("preshape").warning("Compiling the inner loops, which takes a few seconds. %s", again)
            if (
                parallel.own_process
                and parallel.cores() > 1
                and (folder := _folder())
                and not any(folder.rglob("poisson*"))
            ):
                quiet = subprocess.DEVNULL
                subprocess.Popen([sys.executable, "-Pm", "preshape.synthesis.precompile"], stdout=quiet, stderr=quiet)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


@cache
def _folder() -> Path | None:
    """Where compiled code is kept, or None if nowhere can be written.

    Numba watches only a kernel's own file, though it holds code from others. So the name is a hash of them all.
    """
    here = Path(__file__).parent
    sources = (path.read_bytes() for path in sorted(here.glob("*.py")))
    name = f"kernels-{zlib.crc32(b''.join(each for each in sources if b'@kernel' in each)):08x}"
    for parent in (_CONFIG.CACHE_DIR, here / "__pycache__", cache_folder()):
        try:
            if parent:
                ensure_writable(Path(parent, name))
                return Path(parent, name)
        except OutputError:
            continue
    return None
