"""How the inner loops are compiled: once per installation, and free of the GIL."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's cache watches a kernel's own file only. These files' kernels are also compiled into those of others.
_SHARED = zlib.crc32(b"".join(Path(__file__).with_stem(n).read_bytes() for n in ("mincut", "paste", "sourcemap")))


def kernel(function: Function, **options: Any) -> Function:
    function.__qualname__ += f"_{_SHARED:x}"
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy", **options)(function))


def leaf(function: Function) -> Function:
    """A helper of kernels that allocates nothing, and so need not count references to its arrays on every call."""
    return kernel(function, _nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
