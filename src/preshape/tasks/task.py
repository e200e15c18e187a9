"""The contract between a task and whatever runs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

from preshape.io.annotations.things import Annotations
from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.settings import Settings
from preshape.synthesis.border import BorderedMap

IN_PLACE = 0, 0


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Picture):
    """A picture that was made: `save(path)`, `to_pil()` and `numpy.asarray` give it to you."""

    seed: int = 0
    maps: Mapping[str, Picture] = field(default_factory=dict)
    """The carried maps by name, rearranged as the picture was."""
    source_map: BorderedMap | None = None
    """Where each pixel came from, if the sample was fetched from the source and not painted."""
    wrap: tuple[bool, bool] = (False, False)
    """Whether its top meets its bottom, and its left its right."""
    annotations: Annotations | None = None
    """The labelled things that it shows, if the source had annotations."""

    @classmethod
    def of(
        cls,
        picture: Picture,
        seed: int,
        origin: tuple[int, int] | None,
        maps: Mapping[str, Picture] | None = None,
        source_map: BorderedMap | None = None,
    ) -> Sample:
        """`origin` is where the source's corner lies in it. With None it is rearranged, and has no place on a map."""
        carried = {name: each.placed(origin) for name, each in (maps or {}).items()}
        return cls(
            picture.pixels, picture.alpha, picture.placed(origin).metadata, picture.name, seed, carried, source_map
        )

    @classmethod
    def painted(cls, source: Picture, colours: np.ndarray, zoom: float, seed: int) -> Sample:
        """From colours at `zoom` times the source's scale."""
        picture = source.from_colours(colours)
        return cls(picture.pixels, False, picture.metadata.scaled(zoom), picture.name, seed)


@dataclass(frozen=True)
class Plan[Result]:
    """A task whose inputs have been read and found good. Nothing has been learned yet."""

    identity: object
    """Whatever decides the results beside the picture, the settings and the seed: JSON values, arrays, pictures."""
    start: Callable[[Learner], Callable[[int], Result]]
    """Learns what is missing, and gives the way from a seed to a result. That may be called from several threads."""
    trains: bool = False
    """Whether a network is trained, which needs a device."""
    protects: bool = False
    """Whether the picture's subjects are kept whole, and so must be known."""
    unprotected_seed: int | None = None
    """The seed, if any, that needs no subjects even so."""
    maps: Mapping[str, Picture] = field(default_factory=dict)
    """The maps that each sample will carry."""
    annotations: Annotations | None = None
    """The source's, if each sample will have its own."""
    wrap: tuple[bool, bool] = (False, False)
    """As each sample's."""
    size: tuple[int, int] | None = None
    """Of a sample, where it is not the picture's."""
    replaced: np.ndarray | None = None
    """The source's pixels that no sample shows."""
    notes: tuple[str, ...] = ()
    """What the user should know of how the inputs were taken."""
    suffix: Callable[[Picture, str | None], str] = Picture.suffix
    """Of a result's file, from the picture and the format that was asked for."""

    def pixels(self, picture: Picture) -> int:
        """How many are held while one sample is made."""
        return max(width * height for width, height in (picture.size, self.size or picture.size))


def mark_of(learner: Learner, identity: object, trained_on: str | Literal[False]) -> str:
    """What tells a task's results from any others. Each kind of device trains to other weights, so it counts."""
    return learner.mark([identity, trained_on and trained_on.partition(":")[0]])


class Task[Result](Protocol):
    def plan(self, picture: Picture, settings: Settings) -> Plan[Result]:
        """Raises InputError for whatever cannot be served."""


Sampler = Callable[[int], Sample]
