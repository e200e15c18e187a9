"""Keep the workers fed, with no more pictures in hand than they have room for."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NamedTuple, Protocol

from preshape.apps.batch.client import Jobs
from preshape.apps.batch.job import Job, JobResult
from preshape.apps.batch.sources import SourceFile
from preshape.apps.failures import WorkersLostError, cause_of

_LOOK_FOR_NEW_WORKERS = 5  # seconds


class Workers(Protocol):
    def room(self) -> int:
        """How many jobs may be out at once."""

    def device(self) -> str:
        """Where they train."""

    def submit(self, job: Job) -> Future: ...

    def result(self, future: Future) -> JobResult:
        """Of a future that is done."""


class Outcome(NamedTuple):
    source: SourceFile
    worked: bool = False
    """False if the picture was finished before."""
    error: str | None = None
    """The cause, without the picture's path."""


def dispatch(
    sources: Iterable[SourceFile], jobs_for: Callable[[SourceFile], Jobs], workers: Workers
) -> Iterator[Outcome]:
    """Each picture's outcome, as it finishes."""
    out: dict[Future, tuple[SourceFile, Jobs]] = {}

    def advance(source: SourceFile, jobs: Jobs, done: Future | None = None) -> Iterator[Outcome]:
        try:
            job = next(jobs) if done is None else jobs.send(workers.result(done))
            out[workers.submit(job)] = source, jobs
        except StopIteration as end:
            yield Outcome(source, worked=end.value)
        except WorkersLostError:
            raise
        except Exception as error:  # whatever one picture does, the rest go on
            yield Outcome(source, error=cause_of(error).removeprefix(f"{source.path}: "))

    def collect() -> Iterator[Outcome]:
        for future in wait(out, _LOOK_FOR_NEW_WORKERS, FIRST_COMPLETED).done:
            yield from advance(*out.pop(future), future)

    for source in sources:
        yield from advance(source, jobs_for(source))
        while out and len(out) >= workers.room():
            yield from collect()
    while out:
        yield from collect()
