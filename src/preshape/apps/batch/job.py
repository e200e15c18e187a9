"""One piece of work, which holds all that it needs and touches no file but the cache."""

from dataclasses import dataclass, field

from preshape.learner import Weights
from preshape.model import Model
from preshape.output import Output
from preshape.tasks.task import Task


@dataclass(frozen=True)
class Job:
    """Without a task, it only learns what variations need."""

    model: Model
    task: Task | None = None
    seeds: list[int] = field(default_factory=list)
    format: str | None = None


@dataclass(frozen=True)
class JobResult:
    weights: dict[str, Weights]
    files: list[list[bytes]]
    """For each seed, in the order of `Output.names`."""


def run_job(job: Job, device: str, rank: int, cache: bool) -> JobResult:
    model = job.model.moved(device, rank, cache)
    if job.task is None:
        return JobResult(model.learn().weights, [])
    return JobResult(model.weights, list(Output(model, job.task, job.format).encoded(job.seeds)))
