"""What a method must do, and how it refuses the rest."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from preshape.errors import InputError
from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.settings import Settings
from preshape.synthesis.changes import Changes
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.pasting import Paste
from preshape.synthesis.regions import Change, Motion, Region
from preshape.synthesis.warping import Warp
from preshape.tasks.carrying import CarriedMap
from preshape.tasks.methods.rearranging import Surface
from preshape.tasks.task import IN_PLACE, Plan, Sample, Sampler

if TYPE_CHECKING:
    from preshape.papers.clip_sspe.target import Target
    from preshape.style.reference import Reference
    from preshape.style.style import Style

PAINTED = ("with these settings every pixel is painted at the working size, so the source's fine detail is lost",)


class Mover(Protocol):
    """Changes one region."""

    def variation(self, rng: np.random.Generator, strength: float) -> Change: ...

    def motion(self, rng: np.random.Generator, strength: float) -> Motion: ...

    def warp(self, rng: np.random.Generator, strength: float) -> Warp:
        """The pose of the variation that the same stream gives."""


@dataclass(frozen=True)
class Method(ABC):
    """A task calls `refuse` with its verb and options first, so a method implements only what it serves."""

    settings: Settings
    title: ClassVar[str]
    trains: ClassVar[bool] = True
    finds_subjects: ClassVar[bool] = False
    guides_by_clip: ClassVar[bool] = False  # even toward a picture
    unsupported: ClassVar[tuple[str, ...]] = ()

    def refuse(self, *verbs: str, **options: object) -> None:
        """Stop if a verb, or an option that is true, is one that this method cannot serve."""
        asked = [*verbs, *(name for name, given in options.items() if given)]
        if names := [name.replace("_", "-") for name in asked if name in self.unsupported]:
            raise InputError(f"{self.title} cannot serve {' or '.join(names)}")

    @abstractmethod
    def rearrange(
        self,
        picture: Picture,
        constraints: Constraints,
        carried: Sequence[CarriedMap] = (),
        surface: Surface | None = None,
    ) -> Plan[Sample]:
        """Variations, outpaintings and other shapes."""

    def at_full_size(self, plan: Plan[Sample], picture: Picture, constraints: Constraints) -> Plan[Sample]:
        """What `rearrange` planned, at the source's scale and with its detail."""
        return plan

    def with_detail(self, change: Change, region: Region, picture: Picture, rng: np.random.Generator) -> Change:
        """As `at_full_size`, for what a mover gives."""
        return change

    def fill(self, picture: Picture, constraints: Constraints, carried: Sequence[CarriedMap]) -> Plan[Sample]:
        raise NotImplementedError

    def move(
        self, picture: Picture, mask: np.ndarray, paste: Paste, copy: bool, carried: Sequence[CarriedMap]
    ) -> Plan[Sample]:
        raise NotImplementedError

    def paint(self, picture: Picture, sketch: Picture, carried: Sequence[CarriedMap]) -> Plan[Sample]:
        raise NotImplementedError

    def edit(self, picture: Picture, edited: np.ndarray, changes: Changes) -> Plan[Sample]:
        """`edited` is colours of the picture's shape."""
        raise NotImplementedError

    def mover(self, learner: Learner, region: Region) -> Mover:
        raise NotImplementedError

    def stylize(
        self,
        picture: Picture,
        goal: Style | Target | Reference,
        steps: int | None,
        mask: np.ndarray | None,
        strength: float,
    ) -> Plan[Sample]:
        """Over the finished picture. Seed 0 is the picture itself, and the rest are variations."""
        from preshape.style.learning import learn_style
        from preshape.style.style import Style

        variations = self.rearrange(picture, Constraints(picture.size[::-1]))

        def start(learner: Learner) -> Sampler:
            style = goal if isinstance(goal, Style) else learn_style(learner, goal, steps, mask)

            def sample(seed: int) -> Sample:
                # Whatever variations need is found only when one is asked for.
                plain = learner.once(variations.start, "variations")(seed) if seed else Sample.of(picture, 0, IN_PLACE)
                region = plain.source_map.fetch(mask) if mask is not None and plain.source_map else mask
                return styled(plain, learner, style, strength, region)

            return sample

        identity = ["stylize", goal.identity(), steps, mask, strength]
        return Plan(
            identity, start, self.trains or not isinstance(goal, Style), variations.protects, 0, notes=variations.notes
        )


def styled(sample: Sample, learner: Learner, style: Style, strength: float, mask: np.ndarray | None = None) -> Sample:
    from preshape.style.applying import restyle

    origin = learner.picture, sample.source_map, sample.wrap, mask, learner.progress
    return replace(sample, pixels=restyle(style.stylizer, sample, strength, sample.seed, *origin).pixels)
