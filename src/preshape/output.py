"""Results as files: named so that nothing is overwritten, and so that a rerun makes only what is missing."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path, PurePath

from preshape.io.animation import Animation
from preshape.io.annotations import files as annotation_files
from preshape.io.atomic import ensure_writable, write_atomically
from preshape.model import Model
from preshape.parallel import each_part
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

    @property
    def name(self) -> str:
        name = self.model.picture.name
        while len(os.fsencode(name)) > _LONGEST_NAME:
            name = name[:-1]
        return name

    def stem(self, seed: int) -> str:
        return f"{self.name}-{self.mark}-{seed:04d}"

    def names(self, seed: int) -> list[PurePath]:
        """A seed's files within the output folder. The sample is last, so it never stands without its maps."""
        stem, annotations = self.stem(seed), self.plan.annotations
        return [
            *(annotation_files.names_of(annotations, stem) if annotations else ()),
            *(PurePath(name, stem + suffix) for name, suffix in self.map_suffixes.items()),
            PurePath(stem + self.suffix),
        ]

    def missing(self, folder: str | os.PathLike[str], seeds: Iterable[int]) -> list[int]:
        """The seeds that the folder lacks. Stops if it cannot be written."""
        for name in sorted({PurePath(), *(each.parent for each in self.names(0) if self.mark not in str(each.parent))}):
            ensure_writable(Path(folder, name))
        if self.plan.annotations:
            annotation_files.check_folder(self.plan.annotations, Path(folder))
        return [seed for seed in seeds if not all(Path(folder, name).exists() for name in self.names(seed))]

    def encoded(self, seeds: list[int]) -> Iterator[list[bytes]]:
        """Learn what is needed, then make each seed's files, in the order of `names`."""

        def encode(result: Sample | Animation) -> list[bytes]:
            if not isinstance(result, Sample):
                return [result.encode(self.suffix)]
            pictures = [
                *((result.maps[name], suffix) for name, suffix in self.map_suffixes.items()),
                (result, self.suffix),
            ]
            files = each_part([partial(each.encode, suffix) for each, suffix in pictures], math.prod(result.size))
            name = self.stem(result.seed) + self.suffix
            return [*(annotation_files.encoded(result.annotations, name) if result.annotations else ()), *files]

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
        self.finish(folder)
        return missing

    def finish(self, folder: str | os.PathLike[str]) -> None:
        """Write what the folder's samples share."""
        if self.plan.annotations:
            annotation_files.finish_folder(self.plan.annotations, Path(folder))
