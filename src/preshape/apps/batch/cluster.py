"""Workers of a Dask cluster. The scheduler imports this module too, so the engine is imported only where a job runs."""

import logging
import pickle
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING

from preshape.apps.failures import WorkersLostError, cause_of
from preshape.errors import InputError, MissingExtraError, PreshapeError

try:
    import dask
    import distributed
except ImportError:
    raise MissingExtraError("--scheduler needs the `cluster` extra: pip install '.[cluster]' in a clone") from None

if TYPE_CHECKING:
    from preshape.apps.batch.job import Job, JobResult

_ONE_JOB_AT_A_TIME = threading.Lock()  # a worker with several threads still has one GPU


@contextmanager
def cluster_workers(address: str, device: str) -> Iterator[Cluster]:
    # Dask logs, with a traceback, each failure that is reported here in a line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        # Or the client keeps its last thousand messages, and the pictures in them.
        with dask.config.set({"distributed.admin.low-level-log-length": 0}):
            client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield Cluster(client, address, device)


class Cluster:
    """Jobs and results travel as bytes, which the scheduler passes on without opening."""

    def __init__(self, client: distributed.Client, address: str, device: str) -> None:
        self.client, self.address, self._device = client, address, device
        self._kind: str | None = None
        self._executor = client.get_executor(pure=False)
        if not client.nthreads():
            warnings.warn(f"the scheduler at {address} has no workers yet; waiting for one", stacklevel=2)

    def room(self) -> int:
        with self._connected():
            return len(self.client.nthreads()) + 1  # one spare, for the first worker that is free

    def device(self) -> str:
        """With `auto`, the kind that the first worker to answer has. All then train on that, and so agree."""
        if self._device == "auto" and self._kind is None:
            with self._connected():
                self._kind = self._executor.submit(_kind_of_device).result()
        return self._kind or self._device

    def submit(self, job: Job) -> Future[bytes]:
        with self._connected(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # unlike scattered data, it outlives a worker
            return self._executor.submit(run_on_worker, _edition(), self._kind or self._device, pickle.dumps(job))

    def result(self, future: Future[bytes]) -> JobResult:
        try:
            with self._connected():
                answer = pickle.loads(future.result())
        except distributed.KilledWorker:
            raise PreshapeError("every worker that took it died, perhaps for want of memory") from None
        if isinstance(answer, str):
            raise PreshapeError(answer)
        return answer

    @contextmanager
    def _connected(self) -> Iterator[None]:
        lost = WorkersLostError(f"the scheduler at {self.address} was lost; the same command goes on from here")
        if self.client.status != "running":
            raise lost
        try:
            yield
        except OSError, CancelledError:
            raise lost from None


def run_on_worker(edition: str, device: str, job: bytes) -> bytes:
    """A result, or the cause of a failure: were it raised, Dask would write the start of the job to its log."""
    from preshape.apps.batch.job import run_job

    if edition != _edition():
        return pickle.dumps(f"the worker has Preshape {_edition()}, but this machine has {edition}")
    try:
        with _ONE_JOB_AT_A_TIME:
            return pickle.dumps(run_job(pickle.loads(job), device, _rank_on_host(), cache=False))
    except Exception as error:
        return pickle.dumps(cause_of(error))


def _kind_of_device() -> str:
    from preshape.model import resolve_device

    return resolve_device("auto").partition(":")[0]


def _rank_on_host() -> int:
    me = distributed.get_worker()
    workers = distributed.get_client().scheduler_info(n_workers=-1)["workers"]
    return sum(other["host"] == me.ip and address < me.address for address, other in workers.items())


def _edition() -> str:
    from preshape.learner import VERSION

    return f"{version('preshape')} (results {VERSION})"
