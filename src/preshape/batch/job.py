"""One piece of work, which holds all that it needs and touches no file but the cache."""

from dataclasses import dataclass, field

import torch

from preshape.common.learner import Weights
from preshape.files.picture import Picture
from preshape.model import Model
from preshape.output import Order
from preshape.settings import Settings
from preshape.tasks.generate import Generate
from preshape.tasks.task import Task


@dataclass(frozen=True)
class Job:
    """Without a task, it only learns what variations need."""

    picture: Picture
    settings: Settings
    weights: dict[str, Weights]
    task: Task | None = None
    seeds: list[int] = field(default_factory=list)
    format: str | None = None


@dataclass(frozen=True)
class Result:
    weights: dict[str, Weights]
    files: list[list[bytes]]
    """For each seed, in the order of `Order.names`."""


def run_job(job: Job, device: str, cache: bool) -> Result:
    model = Model(job.picture, job.settings, device=device, cache=cache)
    model.learner.weights.update(job.weights)
    if job.task is None:
        Generate().plan(model.picture, model.settings).start(model.learner)
        return Result(model.learner.weights, [])
    files = [list(each.values()) for each in Order(model, job.task, job.format).files(job.seeds)]
    return Result(model.learner.weights, files)


def device_for(rank: int, device: str) -> str:
    """A machine's workers take its GPUs in turn, unless one device is named."""
    gpus = torch.cuda.device_count()
    return f"cuda:{rank % gpus}" if gpus and device in ("auto", "cuda") else device
