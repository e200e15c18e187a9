"""Run seeds side by side. The compiled loops, torch and the encoders all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")
PIXELS_AT_ONCE = 26_000_000  # bounds the memory, however many cores there are
MOST_THREADS = 4  # past this the Python between the loops is the limit


def cores() -> int:
    """How many this process may use. As for NumPy and torch, OMP_NUM_THREADS lowers it."""
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(present, max(int(asked), 1)) if asked.isdecimal() else present


def each_seed(make: Callable[[int], Result], seeds: Sequence[int], pixels: int, device: str) -> Iterator[Result]:
    """In order, with few more results in hand than there are threads. `pixels` is the size of one result."""
    threads = min(cores(), MOST_THREADS, PIXELS_AT_ONCE // pixels, len(seeds))
    if threads <= 1 or device == "mps":  # which crashes under two threads
        yield from map(make, seeds)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for seed in seeds:
            # Small results are queued ahead, so that no thread waits for a slower one's turn.
            if len(pending) == min(2 * threads, PIXELS_AT_ONCE // pixels):
                yield pending.popleft().result()
            pending.append(pool.submit(make, seed))
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
