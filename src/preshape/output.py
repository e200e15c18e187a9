"""Results as files: named so that nothing is overwritten, and so that a rerun makes only what is missing."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePath

from preshape.io.animation import Animation
from preshape.io.atomic import ensure_writable, write_atomically
from preshape.model import Model
from preshape.tasks.task import Sample, Task

_LONGEST_NAME = 200  # bytes, which leaves room for the rest within any file system's limit


class Output:
    """A task on a model, with the names that its files will have. Making one checks all inputs and learns nothing.

    `device` tells where the networks will be trained, if that is on another machine.
    """

    def __init__(
        self,
        model: Model,
        task: Task[Sample | Animation],
        format: str | None = None,
        device: Callable[[], str] | None = None,
    ) -> None:
        self.model, self.plan, self._device = model, model.plan(task), device
        self.suffix = self.plan.suffix(model.picture, format)
        self.map_suffixes = {name: picture.suffix() for name, picture in self.plan.maps.items()}

    @cached_property
    def mark(self) -> str:
        return self.model.mark(self.plan, self._device() if self._device and self.plan.trains else None)

    def names(self, seed: int) -> list[PurePath]:
        """A seed's files within the output folder. The sample is last, so it never stands without its maps."""
        name = self.model.picture.name
        while len(os.fsencode(name)) > _LONGEST_NAME:
            name = name[:-1]
        stem = f"{name}-{self.mark}-{seed:04d}"
        return [
            *(PurePath(name, stem + suffix) for name, suffix in self.map_suffixes.items()),
            PurePath(stem + self.suffix),
        ]

    def missing(self, folder: str | os.PathLike[str], seeds: Iterable[int]) -> list[int]:
        """The seeds that the folder lacks. Stops if it cannot be written."""
        for name in ("", *self.map_suffixes):
            ensure_writable(Path(folder, name))
        return [seed for seed in seeds if not all(Path(folder, name).exists() for name in self.names(seed))]

    def encoded(self, seeds: list[int]) -> Iterator[list[bytes]]:
        """Learn what is needed, then make each seed's files, in the order of `names`."""

        def encode(result: Sample | Animation) -> list[bytes]:
            maps = result.maps if isinstance(result, Sample) else {}
            return [
                *(maps[name].encode(suffix) for name, suffix in self.map_suffixes.items()),
                result.encode(self.suffix),
            ]

        return self.model.results(self.plan, seeds, encode) if seeds else iter(())

    def put(self, folder: str | os.PathLike[str], seed: int, files: list[bytes]) -> None:
        for name, data in zip(self.names(seed), files, strict=True):
            if not Path(folder, name).exists():  # someone may have retouched it
                write_atomically(Path(folder, name), data)

    def write(self, folder: str | os.PathLike[str], seeds: Iterable[int]) -> list[int]:
        """Make the seeds that the folder lacks, and return them."""
        missing = self.missing(folder, seeds)
        for count, (seed, files) in enumerate(zip(missing, self.encoded(missing), strict=True), 1):
            self.put(folder, seed, files)
            if self.model.progress:
                self.model.progress("Samples", count / len(missing))
        return missing
