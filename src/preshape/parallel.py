"""Run seeds side by side: in threads, since the compiled loops, torch and the encoders release the GIL."""

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar, copy_context
from multiprocessing.connection import Connection

PIXELS_AT_ONCE = 26_000_000  # bounds the memory, however many cores there are
MOST_THREADS = 4  # past this the Python between the loops is the limit
SMALL = 1_000_000  # pixels. Below this, so much of a sample's time is Python that threads wait for each other

# Called often during long work, in whichever thread does it. It may raise to stop the work.
interruption: ContextVar[Callable[[], None]] = ContextVar("interruption", default=lambda: None)
own_process = False  # the command line sets it. In a user's program, we start no process unasked


def cores() -> int:
    """How many this process may use. As for NumPy and torch, OMP_NUM_THREADS lowers it."""
    present = os.process_cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(present, max(int(asked), 1)) if asked.isdecimal() else present


def each_seed[Result](
    make: Callable[[int], Result], seeds: Sequence[int], pixels: int, device: str
) -> Iterator[Result]:
    """In order, with few more results in hand than there are threads. `pixels` is the size of one result."""

    def checked(seed: int) -> Result:
        interruption.get()()
        return make(seed)

    threads = min(cores(), MOST_THREADS, PIXELS_AT_ONCE // pixels, len(seeds))
    if threads <= 1 or device == "mps":  # which crashes under two threads
        yield from map(checked, seeds)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for seed in seeds:
            # Small results are queued ahead, so that no thread waits for a slower one's turn.
            if len(pending) == min(2 * threads, PIXELS_AT_ONCE // pixels):
                yield pending.popleft().result()
            pending.append(pool.submit(copy_context().run, checked, seed))
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def side_by_side[Result](work: Callable[[int], Result], numbers: Sequence[int]) -> list[Result]:
    """For the parts of one result."""
    return list(each_seed(work, numbers, 1, "cpu"))


def each_part[Result](parts: Sequence[Callable[[], Result]], pixels: int) -> list[Result]:
    """Such as a sample's maps, each of so many pixels. Small ones are not worth a thread."""
    if pixels < SMALL:
        return [make() for make in parts]
    return list(each_seed(lambda number: parts[number](), range(len(parts)), pixels, "cpu"))


def in_bands(work: Callable[[int, int], None], height: int, width: int) -> None:
    """`work(top, bottom)` over all rows. Those of a large picture are shared among the cores."""
    count = MOST_THREADS if height * width >= SMALL else 1
    side_by_side(lambda band: work(height * band // count, height * (band + 1) // count), range(count))


def may_fork(seeds: Sequence[int], pixels: int) -> bool:
    """Whether processes would be quicker than threads, and forking is safe."""
    alone = sys.platform == "linux" and threading.active_count() == 1 and "torch" not in sys.modules
    return own_process and alone and pixels < SMALL and min(cores(), len(seeds) // 3) > 1


def each_seed_forked[Result](make: Callable[[int], Result], seeds: Sequence[int]) -> Iterator[Result]:
    """As `each_seed`. The first is made here, so that the others find the compiled loops loaded."""
    yield make(seeds[0])
    rest = seeds[1:]
    pipes = [multiprocessing.Pipe(duplex=False) for _ in range(min(cores(), len(rest)))]

    def serve(rank: int, ours: Connection) -> None:
        for end in {end for pipe in pipes for end in pipe} - {ours}:
            end.close()  # so that sending fails, and the worker ends, once the command has
        with suppress(BrokenPipeError):
            for seed in rest[rank :: len(pipes)]:
                ours.send(make(seed))

    for rank, (_, sending) in enumerate(pipes):
        multiprocessing.get_context("fork").Process(target=serve, args=(rank, sending), daemon=True).start()
    for _, sending in pipes:
        sending.close()
    for count, seed in enumerate(rest):
        try:
            yield pipes[count % len(pipes)][0].recv()
        except EOFError:  # the worker was killed or failed. If the seed is to blame, the error shows here
            yield make(seed)
