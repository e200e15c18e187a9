"""What the client does for one picture: check it, hand out its jobs, and write what comes back."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from preshape.batch.job import Job, Result
from preshape.batch.pairing import Pairing, self_contained
from preshape.batch.sources import MODEL_SUFFIX, Source
from preshape.errors import InputError
from preshape.files.atomic import ensure_writable
from preshape.files.container import is_container, read_header
from preshape.files.reading import read_picture
from preshape.model import Model, load
from preshape.output import Order, write_files
from preshape.settings import Settings

PIXELS_IN_A_JOB = 100_000_000  # bounds what is held in memory, and what an interruption loses

Errand = Generator[Job, Result, bool]  # yields jobs, is sent their results, and returns whether there was work


def sampling(
    source: Source, settings: Settings | None, pairing: Pairing, seeds: range, folder: Path, format: str | None
) -> Errand:
    model, task = _model_of(source, settings), pairing.task_for(source.path)
    order = Order(model, task, format)
    if not (missing := order.missing(folder, seeds)):
        return False
    for name in order.map_suffixes:
        ensure_writable(folder / name)
    task, weights = self_contained(task), model.learner.weights
    at_once = max(1, PIXELS_IN_A_JOB // (order.plan.pixels(model.picture) * (1 + len(order.map_suffixes))))
    for start in range(0, len(missing), at_once):
        some = missing[start : start + at_once]
        result = yield Job(model.picture, model.settings, weights, task, some, format)
        for seed, files in zip(some, result.files, strict=True):
            write_files(folder, dict(zip(order.names(seed), files, strict=True)))
        weights = result.weights  # so that the next job, wherever it runs, need not learn
    return True


def learning(source: Source, settings: Settings | None, folder: Path) -> Errand:
    model, path = _model_of(source, settings), folder / f"{source.name}{MODEL_SUFFIX}"
    check_room_for_model(path)
    with suppress(InputError):  # absent or damaged
        saved = load(path, device="cpu")
        if saved.learner.weights and (saved.learner.digest, saved.settings) == (model.learner.digest, model.settings):
            return False
    result = yield Job(model.picture, model.settings, model.learner.weights)
    model.learner.weights.update(result.weights)
    model.save(path)
    return True


def check_room_for_model(path: Path) -> None:
    """A model may replace a model, and nothing else."""
    if path.exists():
        try:
            read_header(path, "model")
        except InputError:
            raise InputError(f"{path}: is there already and is not a model, so it is left alone") from None


def _model_of(source: Source, settings: Settings | None) -> Model:
    """For checks and names only: the client learns nothing, so it takes no GPU."""
    if source.name == source.path.stem or is_container(source.path):
        return Model(source.path, settings, device="cpu")
    return Model(replace(read_picture(source.path), name=source.name), settings, device="cpu")
