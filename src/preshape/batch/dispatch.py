"""Keep the workers fed, with no more pictures in hand than they have room for."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NamedTuple, Protocol

from preshape.batch.errands import Errand
from preshape.batch.failures import WorkersLostError, cause_of
from preshape.batch.job import Job, Result
from preshape.batch.sources import Source

_LOOK_FOR_NEW_WORKERS = 5  # seconds


class Workers(Protocol):
    def room(self) -> int:
        """How many jobs may be out at once."""

    def submit(self, job: Job) -> Future: ...

    def result(self, future: Future) -> Result:
        """Of a future that is done."""


class Outcome(NamedTuple):
    source: Source
    worked: bool = False
    """False if the picture was finished before."""
    error: str | None = None
    """The cause, without the picture's path."""


def dispatch(sources: Iterable[Source], errand_for: Callable[[Source], Errand], workers: Workers) -> Iterator[Outcome]:
    """Each picture's outcome, as it finishes."""
    out: dict[Future, tuple[Source, Errand]] = {}

    def advance(source: Source, errand: Errand, done: Future | None = None) -> Iterator[Outcome]:
        try:
            job = next(errand) if done is None else errand.send(workers.result(done))
            out[workers.submit(job)] = source, errand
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
        yield from advance(source, errand_for(source))
        while out and len(out) >= workers.room():
            yield from collect()
    while out:
        yield from collect()
