"""What the client does for one picture: check it, hand out its jobs, and write what comes back."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

from preshape.apps.batch.job import Job, JobResult
from preshape.apps.batch.pairing import partner_in, self_contained
from preshape.apps.batch.sources import MODEL_SUFFIX, SourceFile
from preshape.io.container import is_container
from preshape.io.destination import free_name, needs_writing
from preshape.io.reading import read_picture
from preshape.model import Model, load
from preshape.output import Output
from preshape.settings import Settings
from preshape.tasks.generate import Generate
from preshape.tasks.task import Task

PIXELS_IN_A_JOB = 100_000_000  # bounds what is held in memory, and what an interruption loses

Jobs = Generator[Job, JobResult, bool]  # yields jobs, is sent their results, and returns whether there was work


def open_model(source: SourceFile, settings: Settings | None, **options: Any) -> Model:
    """The client trains nothing, so it takes no GPU. It finds the subjects, so that all workers have the same."""
    if isinstance(mask := options.get("subjects"), Path) and mask.is_dir():
        options["subjects"] = partner_in(mask, source.path)
    if source.name == source.path.stem or is_container(source.path):
        return Model(source.path, settings, device="cpu", **options)
    picture = replace(read_picture(source.path, keep_metadata=True, nan=True), name=source.name)
    return Model(picture, settings, device="cpu", **options)


def sampling(output: Output, task: Task, seeds: range, folder: Path) -> Jobs:
    if not (missing := output.missing(folder, seeds)):
        return False
    model, task = output.model, self_contained(task)
    model.prepare(output.plan)
    at_once = max(1, PIXELS_IN_A_JOB // (output.plan.pixels(model.picture) * (1 + len(output.map_suffixes))))
    for start in range(0, len(missing), at_once):
        some = missing[start : start + at_once]
        result = yield Job(model.moved("cpu", 0, cache=False), task, some, output.suffix)
        for seed, files in zip(some, result.files, strict=True):
            output.put(folder, seed, files)
        model.weights.update(result.weights)  # so that the next job, wherever it runs, need not learn
    return True


def learning(model: Model, path: Path) -> Jobs:
    model.prepare(model.plan(Generate()))
    model.weights.update((yield Job(model.moved("cpu", 0, cache=False))).weights)
    model.save(path)
    return True


def model_path(model: Model, inputs: list[Path], out: Path, name: str | None, force: bool) -> tuple[Path, bool]:
    """Where a model goes, which is `out` or else a file in it called `name`, and whether it has yet to be written."""
    trains, mark = model.plan(Generate()).trains, model.mark()
    usual = out / f"{name}{MODEL_SUFFIX}"
    path = out if name is None else usual if force else free_name(usual, mark)
    if needs_writing(path, mark, inputs, force):
        return path, True
    # The same picture and settings. What else was learned there stays, and what it lacks is added.
    model.weights.update(load(path, device="cpu").weights)
    return path, trains and "frpss" not in model.weights
