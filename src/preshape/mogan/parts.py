"""A region or the background with its branch learned, ready to be changed in a picture."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from preshape.common.device import one_thread
from preshape.common.learner import Learner
from preshape.common.pyramid import Shape, resize, to_tensor
from preshape.files.picture import Picture
from preshape.mogan.augmentation import augment, loop, paper_pose, transform
from preshape.mogan.branch import Branch, Lesson, Teacher
from preshape.mogan.elastic import Sheet, flow
from preshape.mogan.fusion import feather, fuse
from preshape.mogan.recipe import recipe_for
from preshape.mogan.regions import Region
from preshape.mogan.resampling import warp, warp_picture

FRAME, PAPER_FRAME = 0.04, 0.1  # of a region's short side
SWAY = 0.6  # of a variation's pose: motion shows more than a still does

Change = Callable[[Picture], Picture]  # of a region's crop
Motion = Callable[[float], Change]  # from a loop's phase, 0 to 1


class Part(ABC):
    def __init__(self, learner: Learner, region: Region, frame: float) -> None:
        self.region, self.device, self.value_range = region, learner.device, learner.picture.value_range
        self.recipe = recipe_for(learner.settings, region.background)
        self.shapes = self.recipe.shapes(region.shape)
        self.window = feather(region, self.shapes[-1], frame).to(self.device)

    @abstractmethod
    def variation(self, rng: np.random.Generator, strength: float) -> Change:
        """One random sample."""

    @abstractmethod
    def motion(self, rng: np.random.Generator, strength: float) -> Motion:
        """One random loop."""

    def _seen(self, crop: Picture, shape: Shape | None = None) -> Tensor:
        return resize(to_tensor(crop.colours(self.value_range)), shape or self.shapes[-1]).to(self.device)

    def _learn(self, learner: Learner, source: Tensor, teacher: Teacher) -> Branch:
        region = self.region
        known = torch.from_numpy(region.inside)[None, None].float() if region.background else torch.ones(1, 1, 1, 1)
        branch = Branch(source, resize(known, self.shapes[-1]).to(self.device), self.shapes, self.recipe)
        learner.learn(f"mogan-{region.name}", asdict(self.recipe), branch, branch.stages(region.title, teacher))
        return branch


class WarpedPart(Part):
    """The default: the crop's own pixels take a pose, and the generators correct them. A draft has no generators."""

    def __init__(self, learner: Learner, region: Region) -> None:
        super().__init__(learner, region, FRAME)
        # Twice the working size is enough to look as a warp at full size does once it is scaled down.
        height, width = (min(side, 2 * seen) for side, seen in zip(region.shape, self.shapes[-1], strict=True))
        self.source = self._seen(region.crop(learner.picture), (height, width))
        self.sheet = Sheet(self.source, region)
        self.branch = None if learner.settings.preset == "draft" else self._learn(learner, self.source, self._lesson)

    def variation(self, rng: np.random.Generator, strength: float) -> Change:
        return self._posed(strength * self.sheet.draw(rng), _noise_seed(rng), strength)

    def motion(self, rng: np.random.Generator, strength: float) -> Motion:
        first, second, seed = self.sheet.draw(rng), self.sheet.draw(rng), _noise_seed(rng)
        return lambda phase: self._posed(SWAY * strength * loop(first, second, phase), seed, strength)

    def _posed(self, field: np.ndarray, seed: int, strength: float) -> Change:
        def change(crop: Picture) -> Picture:
            crop = warp_picture(crop, flow(field))
            if self.branch is None:
                return crop
            painted = self.branch.paint(self._seen(crop), torch.Generator().manual_seed(seed))
            return fuse(crop, self.value_range, painted * self.window * min(strength, 1))

        return change

    def _lesson(self, rng: np.random.Generator) -> Lesson:
        """A pose with only its frame held, or a pose undone: that has lost detail too, but its truth is known."""
        field = self.sheet.draw(rng)
        if rng.random() < 0.5:
            return Lesson(warp(self.source, flow(field)), 1 - self.window)
        return Lesson(warp(warp(self.source, flow(-field)), flow(field)), torch.ones_like(self.window))


class PaintedPart(Part):
    """As in the paper: every pixel is painted from noise, at the working size."""

    def __init__(self, learner: Learner, region: Region) -> None:
        super().__init__(learner, region, PAPER_FRAME)
        self.source, everywhere = self._seen(region.crop(learner.picture)), torch.ones_like(self.window)
        self.branch = self._learn(learner, self.source, lambda rng: Lesson(augment(self.source, rng), everywhere))

    def variation(self, rng: np.random.Generator, strength: float) -> Change:
        return self._injected(augment(self.source, rng), _noise_seed(rng), strength, self.window)

    def motion(self, rng: np.random.Generator, strength: float) -> Motion:
        first, second, seed = paper_pose(rng), paper_pose(rng), _noise_seed(rng)

        def at(phase: float) -> Change:
            guide = transform(self.source, SWAY * loop(first, second, phase))
            return self._injected(guide, seed, strength, self.window)

        return at

    def edit(self, edited: Tensor, cover: Tensor, seed: int) -> Change:
        """Section IV-A: the edited picture goes to the injector in place of an augmented one."""
        with one_thread():
            return self._injected(edited.to(self.device), seed, 1.0, cover.to(self.device))

    def _injected(self, guide: Tensor, seed: int, strength: float, cover: Tensor) -> Change:
        painted = self.branch.paint(guide, torch.Generator().manual_seed(seed), strength)
        return lambda crop: fuse(crop, self.value_range, painted, cover)


def learn_part(learner: Learner, region: Region) -> Part:
    """Learned, or kept from an earlier task."""
    parts = learner.once(_parts_by_name)
    if region.name not in parts:
        with one_thread():
            parts[region.name] = (PaintedPart if learner.settings.preset == "paper" else WarpedPart)(learner, region)
    return parts[region.name]


def _parts_by_name(learner: Learner) -> dict[str, Part]:
    return {}


def changed(picture: Picture, changes: list[tuple[Region, Change]]) -> Picture:
    """Each change acts on what the ones before it left, so regions may overlap. No other pixel is touched."""
    result = picture.with_pixels(picture.pixels.copy())
    for region, change in changes:
        np.copyto(result.pixels[region.window], change(region.crop(result)).pixels, where=region.inside[..., None])
    return result


def _noise_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(1 << 31))
