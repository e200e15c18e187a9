"""Run seeds side by side. The compiled loops, torch and the encoders all release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch

Result = TypeVar("Result")
PIXELS_AT_ONCE = 26_000_000  # bounds the memory, however many cores there are
MOST_THREADS = 4  # past this the Python between the loops is the limit


def each_seed(make: Callable[[int], Result], seeds: Iterable[int], pixels: int) -> Iterator[Result]:
    """In order, with no more results in hand than there are threads. `pixels` is the size of one result."""
    threads = max(1, min(torch.get_num_threads(), MOST_THREADS, PIXELS_AT_ONCE // pixels))
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for seed in seeds:
            if len(pending) == threads:
                yield pending.popleft().result()
            pending.append(pool.submit(make, seed))
        while pending:
            yield pending.popleft().result()
