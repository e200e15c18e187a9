"""Samples as files: named so that nothing is overwritten, and so that a rerun makes only what is missing."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path, PurePath

import numpy as np

from preshape.common.learner import TRAINING_VERSION
from preshape.common.parallel import each_seed
from preshape.files.atomic import ensure_writable, write_atomically
from preshape.files.picture import Picture
from preshape.files.writing import encode_picture, suffix_for
from preshape.model import Model
from preshape.tasks.task import Task

Files = dict[PurePath, bytes]


class Order:
    """A task on a model, with the names that its files will have. Making one checks all inputs and learns nothing."""

    def __init__(self, model: Model, task: Task, format: str | None = None) -> None:
        self.model, self.plan = model, task.plan(model.picture, model.settings)
        self.suffix = suffix_for(model.picture, format)
        self.map_suffixes = {name: suffix_for(picture) for name, picture in self.plan.maps.items()}
        identity = [TRAINING_VERSION, model.picture, asdict(model.settings), self.plan.identity]
        self.mark = hashlib.sha256(json.dumps(identity, default=_fingerprint, sort_keys=True).encode()).hexdigest()[:8]

    def names(self, seed: int) -> list[PurePath]:
        """A seed's files within the output folder. The sample is last, so it never stands without its maps."""
        stem = f"{self.model.picture.name.encode()[:200].decode(errors='ignore')}-{self.mark}-{seed:04d}"
        maps = [PurePath(name, stem + suffix) for name, suffix in self.map_suffixes.items()]
        return [*maps, PurePath(stem + self.suffix)]

    def missing(self, folder: str | os.PathLike[str], seeds: Iterable[int]) -> list[int]:
        return [seed for seed in seeds if not all(Path(folder, name).exists() for name in self.names(seed))]

    def files(self, seeds: list[int]) -> Iterator[Files]:
        """Learn what is needed, then make and encode each seed's files."""
        if not seeds:
            return
        sampler = self.plan.start(self.model.learner)

        def encoded(seed: int) -> Files:
            sample = sampler(seed)
            pictures = [*(sample.maps[name] for name in self.map_suffixes), sample]
            return {n: encode_picture(p, n.suffix) for n, p in zip(self.names(seed), pictures, strict=True)}

        yield from each_seed(encoded, seeds, self.plan.pixels(self.model.picture))

    def write(self, folder: str | os.PathLike[str], seeds: Iterable[int]) -> list[int]:
        """Make the seeds that the folder lacks, and return them."""
        for name in ("", *self.map_suffixes):
            ensure_writable(Path(folder, name))
        missing, progress = self.missing(folder, seeds), self.model.learner.progress
        for count, files in enumerate(self.files(missing), 1):
            write_files(folder, files)
            if progress:
                progress("Samples", count / len(missing))
        return missing


def write_files(folder: str | os.PathLike[str], files: Files) -> None:
    for name, data in files.items():
        if not Path(folder, name).exists():  # someone may have retouched it
            write_atomically(Path(folder, name), data)


def _fingerprint(value: object) -> object:
    if isinstance(value, Picture):
        return [value.digest(), value.profile, value.palette, value.dpi]
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    raise TypeError(f"{type(value).__name__} cannot be part of a task's identity")
