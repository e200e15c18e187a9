"""Workers on this machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection, wait

from preshape.apps.batch.dispatch import Workers
from preshape.apps.batch.job import Job, JobResult, run_job
from preshape.apps.failures import cause_of
from preshape.errors import PreshapeError
from preshape.model import check_device, resolve_device
from preshape.parallel import cores
from preshape.settings import Settings
from preshape.tasks.methods import method_for

MOST_BY_DEFAULT = 4  # each process may hold a large picture


@contextmanager
def local_workers(
    jobs: int | None, pictures: int, settings: Settings | None, device: str, cache: bool
) -> Iterator[Workers]:
    """By default one for each core, or for each GPU where the settings train networks."""
    check_device(device)
    usual = min(cores(), MOST_BY_DEFAULT)
    if method_for(settings or Settings()).trains and resolve_device(device) != "cpu":
        usual = len({resolve_device(device, rank) for rank in range(16)})
    if (count := min(jobs or usual, pictures)) == 1:
        yield ThisProcess(device, cache)
    else:
        with closing(Processes(count, device, cache)) as processes:
            yield processes


class ThisProcess:
    def __init__(self, device: str, cache: bool) -> None:
        self._device, self.cache = device, cache

    def room(self) -> int:
        return 1

    def device(self) -> str:
        return resolve_device(self._device)

    def submit(self, job: Job) -> Future[JobResult]:
        future: Future[JobResult] = Future()
        future.set_result(run_job(job, self._device, 0, self.cache))
        return future

    def result(self, future: Future[JobResult]) -> JobResult:
        return future.result()


class Processes(ThisProcess):
    """Each process has a pipe of its own, since one death in a shared pool fails every job in it."""

    def __init__(self, count: int, device: str, cache: bool) -> None:
        super().__init__(device, cache)
        self.count, self._waiting = count, ThreadPoolExecutor(count)
        self._workers: dict[int, tuple[multiprocessing.process.BaseProcess, Connection]] = {}
        self._busy: dict[Future[JobResult], int] = {}

    def room(self) -> int:
        return self.count

    def submit(self, job: Job) -> Future[JobResult]:
        rank = min(set(range(self.count)) - set(self._busy.values()))
        if rank not in self._workers or not self._workers[rank][0].is_alive():
            self._workers[rank] = self._start(rank)
        self._busy[future := self._waiting.submit(_ask, *self._workers[rank], job)] = rank
        return future

    def result(self, future: Future[JobResult]) -> JobResult:
        del self._busy[future]
        return future.result()

    def close(self) -> None:
        for process, _ in self._workers.values():
            process.kill()
            process.join()
        self._waiting.shutdown()

    def _start(self, rank: int) -> tuple[multiprocessing.process.BaseProcess, Connection]:
        fresh = multiprocessing.get_context("spawn")  # neither torch's threads nor CUDA survive a fork
        ours, theirs = fresh.Pipe()
        threads = max(1, (cores() + rank) // self.count)
        process = fresh.Process(target=_serve, args=(theirs, threads, self._device, rank, self.cache))
        # The worker inherits this, so that Ctrl-C gives no traceback even while it starts. It ends with the client.
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            process.start()
        finally:
            signal.signal(signal.SIGINT, before)
        theirs.close()
        return process, ours


def _ask(process: multiprocessing.process.BaseProcess, pipe: Connection, job: Job) -> JobResult:
    try:
        pipe.send(job)
        answer = pipe.recv()
    except EOFError, OSError:
        process.join()
        raise PreshapeError("its process was killed, perhaps for want of memory; try fewer --jobs") from None
    if isinstance(answer, str):
        raise PreshapeError(answer)
    return answer


def _serve(pipe: Connection, threads: int, device: str, rank: int, cache: bool) -> None:
    def end_with_the_client() -> None:
        wait([client.sentinel] if (client := multiprocessing.parent_process()) else [])
        os._exit(0)

    threading.Thread(target=end_with_the_client, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not pass that on
    os.environ["OMP_NUM_THREADS"] = str(threads)
    try:
        while True:
            job = pipe.recv()
            try:
                answer: JobResult | str = run_job(job, device, rank, cache)
            except Exception as error:
                answer = cause_of(error)
            pipe.send(answer)
    except EOFError, OSError:  # the client is gone
        return
