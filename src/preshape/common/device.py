"""Where the networks run."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from preshape.errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    """`auto`, `cpu`, `mps`, `cuda` or `cuda:N`."""
    if name == "cpu":
        return torch.device("cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda"] * bool(gpus) + gpus + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name != "auto" and name not in present:
        raise InputError(f"device is {name!r}, but this machine has only: {', '.join(present)}")
    return torch.device(present[0] if name == "auto" else name)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sum in one order, so that a result is the same on any number of cores or workers.

    The networks are too small to gain much from threads inside an operation. Training runs the critic beside the
    generator, and sampling runs seeds side by side.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
