"""What each kind of style is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from preshape.io.picture import Picture
from preshape.learner import Progress
from preshape.papers.tensors import Shape
from preshape.style.working import with_area

MOST_SOURCES = 6  # a sample of more times its source's area gets larger strokes, which bounds the time and the memory


@dataclass(frozen=True)
class Photo:
    """A picture to restyle: a source, or a sample that was made of one."""

    colours: np.ndarray  # (H, W, 1 or 3) in 0..1
    source: Picture  # strokes are in proportion to it, so an outpainting has more of them and not larger ones
    places: Callable[[Shape], Tensor] | None  # of a rearranged sample: (1, h, w, 2), the source's x and y in -1..1
    seed: int
    progress: Progress | None = None

    @property
    def source_area(self) -> float:
        return max(self.source.size[0] * self.source.size[1], self.colours[..., 0].size / MOST_SOURCES)

    def report(self, stage: str, share: float) -> None:
        if self.progress:
            self.progress(stage, share)

    def at(self, area: float) -> Tensor:
        """At the zoom that gives the source that area."""
        return with_area(area * self.colours[..., 0].size / self.source_area, self.colours)


class Stylizer(nn.Module, ABC):
    """A style file holds its `kind`, its `options` and its state. The options are the arguments that build it."""

    kind: ClassVar[str]
    options: dict[str, Any]

    @abstractmethod
    def change(self, photo: Photo) -> np.ndarray:
        """(H, W, 3): what to add to the photo's colours."""
