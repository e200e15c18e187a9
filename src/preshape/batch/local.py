"""Workers on this machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection

import torch

from preshape.batch.dispatch import Workers
from preshape.batch.job import Job, Result, device_for, run_job
from preshape.common.device import choose_device
from preshape.errors import PreshapeError

MOST_BY_DEFAULT = 4  # each process may hold a large picture


@contextmanager
def local_workers(jobs: int | None, pictures: int, device: str, cache: bool) -> Iterator[Workers]:
    """By default one for each GPU, or else for each core."""
    if choose_device(device).type == "cpu":
        usual = min(torch.get_num_threads(), MOST_BY_DEFAULT)
    else:
        usual = len({device_for(rank, device) for rank in range(max(1, torch.cuda.device_count()))})
    if (count := min(jobs or usual, pictures)) == 1:
        yield ThisProcess(device, cache)
    else:
        with closing(Processes(count, device, cache)) as processes:
            yield processes


class ThisProcess:
    def __init__(self, device: str, cache: bool) -> None:
        self.device, self.cache = device, cache

    def room(self) -> int:
        return 1

    def submit(self, job: Job) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(run_job(job, self.device, self.cache))
        return future

    def result(self, future: Future[Result]) -> Result:
        return future.result()


class Processes:
    """Each process is a pool of its own, since one death in a shared pool fails every job in it."""

    def __init__(self, count: int, device: str, cache: bool) -> None:
        self.count, self.device, self.cache = count, device, cache
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._busy: dict[Future[Result], int] = {}
        self._their_end, self._lifeline = multiprocessing.Pipe(duplex=False)

    def room(self) -> int:
        return self.count

    def submit(self, job: Job) -> Future[Result]:
        rank = min(set(range(self.count)) - set(self._busy.values()))
        if rank not in self._pools:
            threads = max(1, (torch.get_num_threads() + rank) // self.count)
            fresh = multiprocessing.get_context("spawn")  # neither torch's threads nor CUDA survive a fork
            self._pools[rank] = ProcessPoolExecutor(1, fresh, _start_worker, (threads, self._their_end))
        try:
            future = self._pools[rank].submit(run_job, job, device_for(rank, self.device), self.cache)
        except BrokenProcessPool:  # its last job, or its wait since, ended in death
            self._pools.pop(rank).shutdown()
            return self.submit(job)
        self._busy[future] = rank
        return future

    def result(self, future: Future[Result]) -> Result:
        del self._busy[future]
        try:
            return future.result()
        except BrokenProcessPool:
            raise PreshapeError("its process was killed, perhaps for want of memory; try fewer --jobs") from None

    def close(self) -> None:
        self._lifeline.close()
        for pool in self._pools.values():
            pool.shutdown()
        self._their_end.close()


def _start_worker(threads: int, lifeline: Connection) -> None:
    def end_with_the_client() -> None:
        try:
            lifeline.recv()  # nothing is sent: it closes when the client is done, interrupted or killed
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_the_client, daemon=True).start()
    torch.set_num_threads(threads)
