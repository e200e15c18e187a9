"""Where the networks run."""

import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

from preshape.errors import InputError

_SETTING_THREADS = threading.Lock()


def choose_device(name: str = "auto", rank: int = 0) -> str:
    """For `auto`, `cpu`, `mps`, `cuda` or `cuda:N`. The workers of one machine take its GPUs in turn, by `rank`.

    `auto` never takes MPS, on which we have not run.
    """
    if name == "cpu":
        return name
    gpus = working_gpus()
    present = ["cuda"] * bool(gpus) + gpus + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name != "auto" and name not in present:
        raise InputError(f"device is {name!r}, but torch {torch.__version__} can here use only: {', '.join(present)}")
    return name if name not in ("auto", "cuda") else gpus[rank % len(gpus)] if gpus else "cpu"


def working_gpus() -> list[str]:
    """Torch also counts cards that the driver or its own build cannot use, so each is tried."""
    working = []
    for gpu in (f"cuda:{index}" for index in range(torch.cuda.device_count())):
        try:
            with warnings.catch_warnings(action="ignore"):
                ones = torch.ones(1, 4, 4, 4, device=gpu)
                torch.conv2d(ones, ones).item()
            working.append(gpu)
        except RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError:
            continue
    return working


def quickest_type(device: torch.device | str) -> torch.dtype:
    """bfloat16 only where the processor has it: emulated, it is slower than float32."""
    native = torch.device(device).type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if native else torch.float32


def quick_convolutions(device: torch.device) -> torch.autocast:
    """For this thread. Weights, gradients and the sum of a picture and its residual stay in float32."""
    return torch.autocast("cpu", enabled=quickest_type(device) is torch.bfloat16, cache_enabled=False)


def set_own_threads(count: int) -> None:
    """For this thread alone. Torch also makes the count that of all later threads, so another puts that back."""
    with _SETTING_THREADS, ThreadPoolExecutor(1) as other:
        usual = other.submit(torch.get_num_threads).result()
        torch.get_num_threads()  # or this thread's first operation would set its count again
        torch.set_num_threads(count)
        other.submit(torch.set_num_threads, usual).result()


@contextmanager
def one_thread() -> Iterator[None]:
    """Sum in one order, so that a result is the same on any number of cores or workers.

    The networks are too small to gain much from threads inside an operation. Training runs the critic beside the
    generator, and sampling runs seeds side by side.
    """
    before = torch.get_num_threads()
    set_own_threads(1)
    try:
        yield
    finally:
        set_own_threads(before)
