"""The contract between a task and whatever runs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Protocol

from preshape.common.learner import Learner
from preshape.files.picture import Picture
from preshape.maps.frame import SampleMap
from preshape.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Picture):
    """A picture that was made: `save(path)`, `to_pil()` and `numpy.asarray` give it to you."""

    seed: int = 0
    maps: Mapping[str, Picture] = field(default_factory=dict)
    """The carried maps by name, rearranged as the picture was."""
    source_map: SampleMap | None = None
    """Where each pixel came from, if the sample was fetched from the source and not painted."""

    @classmethod
    def of(
        cls, picture: Picture, seed: int, maps: Mapping[str, Picture] | None = None, source_map: SampleMap | None = None
    ) -> "Sample":
        values = {each.name: getattr(picture, each.name) for each in fields(Picture)}
        return cls(**values, seed=seed, maps=maps or {}, source_map=source_map)


Sampler = Callable[[int], Sample]  # from a seed; it may be called from several threads


@dataclass(frozen=True)
class Plan:
    """A task whose inputs have been read and found good. Nothing has been learned yet."""

    identity: object
    """Whatever decides the samples beside the picture, the settings and the seed: JSON values, arrays, pictures."""
    start: Callable[[Learner], Sampler]
    """Learns what is missing."""
    maps: Mapping[str, Picture] = field(default_factory=dict)
    """The maps that each sample will carry."""
    size: tuple[int, int] | None = None
    """Of a sample, where it is not the picture's."""

    def pixels(self, picture: Picture) -> int:
        """How many are held while one sample is made."""
        return max(width * height for width, height in (picture.size, self.size or picture.size))


class Task(Protocol):
    def plan(self, picture: Picture, settings: Settings) -> Plan:
        """Raises InputError for whatever cannot be served."""
