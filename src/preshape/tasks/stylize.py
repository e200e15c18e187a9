"""Restyle a picture by text or by a reference, and put a learned style on any task's samples."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from preshape.common.device import one_thread
from preshape.common.learner import Learner
from preshape.common.pyramid import to_colours
from preshape.errors import InputError
from preshape.files.masks import read_mask
from preshape.files.picture import Picture, PictureLike
from preshape.files.reading import describe, read_picture
from preshape.settings import Settings, check_number
from preshape.style.aim import Aim
from preshape.style.applying import restyle
from preshape.style.clip import tokens_of
from preshape.style.learning import learn_style
from preshape.style.losses import LossWeights
from preshape.style.paper import guided_model
from preshape.style.style import Style, check_strength, load_style
from preshape.tasks.generate import Generate
from preshape.tasks.task import Plan, Sample, Sampler, Task

__all__ = ["Style", "Styled", "Stylize", "load_style", "paper_paint"]


@dataclass(frozen=True, kw_only=True)
class Stylize:
    """Seed 0 is the picture itself restyled, and the later seeds are variations of it.

    Give one of `text` (a style in words), `content` (something that should form), `like` (a picture in the style)
    and `style` (one learned before). `mask` confines the change, and `strength` scales it, from 0 to 2. The three
    weights are those of Eq. 22. `clip_weights` is a local file of CLIP's weights.
    """

    text: str | None = None
    content: str | None = None
    like: PictureLike | None = None
    style: Style | str | os.PathLike[str] | None = None
    mask: PictureLike | None = None
    strength: float = 1.0
    source_prompt: str = Aim.source_prompt
    global_weight: float = LossWeights.whole
    patch_weight: float = LossWeights.patch
    tv_weight: float = LossWeights.variation
    steps: int | None = None
    clip_weights: str | os.PathLike[str] | None = None

    def plan(self, picture: Picture, settings: Settings) -> Plan:
        check_strength(self.strength)
        if not settings.carry_detail:
            settings.refuse(mask=self.mask is not None)
        if settings.preset == "paper":
            asked = {"style": self.style is not None, "style-steps": self.steps is not None}
            settings.refuse(strength=self.strength != 1, **asked)
            return _as_in_the_paper(self._aim(picture))
        goal, mask = self._goal(picture), self._mask(picture)
        variations = Generate().plan(picture, settings)

        def start(learner: Learner) -> Sampler:
            style = goal if isinstance(goal, Style) else learn_style(learner, goal, self.steps, mask)

            def sample(seed: int) -> Sample:
                # Rearranging is learned only when a variation is asked for.
                plain = learner.once(variations.start)(seed) if seed else Sample.of(picture, seed)
                region = plain.source_map.fetch(mask) if mask is not None and plain.source_map else mask
                return _styled(plain, picture, style, self.strength, region)

            return sample

        decided = goal.digest() if isinstance(goal, Style) else goal.identity()
        return Plan(["stylize", decided, self.steps, mask, float(self.strength)], start)

    def learn(self, learner: Learner) -> Style:
        """The style alone, to save or to put on other samples."""
        learner.settings.refuse(**{"save-style": learner.settings.preset == "paper"})
        goal = self._goal(learner.picture)
        return goal if isinstance(goal, Style) else learn_style(learner, goal, self.steps, self._mask(learner.picture))

    def _mask(self, picture: Picture) -> np.ndarray | None:
        return None if self.mask is None else read_mask(self.mask, picture.size, "style")

    def _goal(self, picture: Picture) -> Style | Aim:
        if self.style is None:
            return self._aim(picture)
        self._check_one_goal()
        learning = "source_prompt", "global_weight", "patch_weight", "tv_weight", "steps", "clip_weights"
        if given := [name for name in learning if getattr(self, name) != getattr(Stylize, name)]:
            raise InputError(f"a style file is learned already, so it cannot serve {' or '.join(given)}")
        return _read_style(self.style)

    def _check_one_goal(self) -> None:
        given = [name for name in ("text", "content", "like", "style") if getattr(self, name) is not None]
        if len(given) != 1:
            raise InputError("give one of text, content, like and style" + f", not {' and '.join(given)}" * bool(given))

    def _aim(self, picture: Picture) -> Aim:
        self._check_one_goal()
        for name in ("global_weight", "patch_weight", "tv_weight"):
            check_number(name, getattr(self, name), 0, 1000)
        if not (self.global_weight or self.patch_weight):
            raise InputError("global_weight and patch_weight are both 0, so nothing would guide the picture")
        if self.steps is not None:
            check_number("style-steps", self.steps, 1, 1_000_000, whole=True)
        return Aim(
            target=self._prompt() if self.like is None else self._reference(self.like, picture),
            source_prompt=self.source_prompt,
            content=self.content is not None,
            weights=LossWeights(float(self.global_weight), float(self.patch_weight), float(self.tv_weight)),
            clip_weights=_weights_file(self.clip_weights),
        )

    def _prompt(self) -> str:
        name, prompt = ("text", self.text) if self.content is None else ("content", self.content)
        if tokens_of(name, prompt) == tokens_of("source_prompt", self.source_prompt):
            raise InputError(f"{name} and source_prompt are both {prompt!r}, so there is no direction between them")
        return str(prompt)

    def _reference(self, like: PictureLike, picture: Picture) -> Picture:
        if self.source_prompt != Aim.source_prompt:
            raise InputError("like starts from the picture itself, so it cannot serve source_prompt")
        reference = read_picture(like)
        if reference.digest() == picture.digest():
            raise InputError(f"{describe(like)}: the reference is the picture itself, so there is nothing to change")
        return reference


@dataclass(frozen=True)
class Styled:
    """Another task, with a learned style on its samples. It needs no CLIP, and carried maps are left as they are."""

    task: Task
    style: Style | str | os.PathLike[str]
    strength: float = 1.0

    def plan(self, picture: Picture, settings: Settings) -> Plan:
        check_strength(self.strength)
        plain, style = self.task.plan(picture, settings), _read_style(self.style)

        def start(learner: Learner) -> Sampler:
            sampler = plain.start(learner)
            return lambda seed: _styled(sampler(seed), picture, style, self.strength)

        return replace(plain, identity=[plain.identity, style.digest(), float(self.strength)], start=start)


def paper_paint(
    sketch: Picture, picture: Picture, settings: Settings, clip_weights: str | os.PathLike[str] | None = None
) -> Plan:
    """Section 4.4: a model of the sketch, guided toward the picture by Eq. 23. Seed 0 keeps the sketch's layout."""
    if sketch.digest() == picture.digest():
        raise InputError(f"{sketch.name}: the sketch is the picture itself, so there is nothing to paint")
    colours = sketch.colours()
    colours = colours.mean(2, keepdims=True) if picture.colour_bands == 1 else colours.repeat(3 // colours.shape[2], 2)
    canvas = picture.from_colours(colours)
    guided = _as_in_the_paper(Aim(target=picture, clip_weights=_weights_file(clip_weights)))

    def start(learner: Learner) -> Sampler:
        return guided.start(Learner(canvas, settings, learner.device, learner.cache, learner.progress))

    return Plan(["paint", canvas, guided.identity], start)


def _as_in_the_paper(aim: Aim) -> Plan:
    aim = replace(aim, content=False)  # the paper treats a content prompt as it does a style

    def start(learner: Learner) -> Sampler:
        model = guided_model(learner, aim)

        def sample(seed: int) -> Sample:
            with one_thread():
                colours = model.generate(seed) if seed else to_colours(model.painter.reconstruct())
            return Sample.of(learner.picture.from_colours(colours), seed)

        return sample

    return Plan(["stylize", aim.identity()], start)


def _styled(sample: Sample, source: Picture, style: Style, strength: float, mask: np.ndarray | None = None) -> Sample:
    styled = restyle(style.adapter, sample, strength, sample.seed, source, sample.source_map, mask)
    return replace(sample, pixels=styled.pixels)


def _read_style(style: Style | str | os.PathLike[str]) -> Style:
    return style if isinstance(style, Style) else load_style(style)


def _weights_file(path: str | os.PathLike[str] | None) -> Path | None:
    if path is not None and not Path(path).is_file():
        raise InputError(f"{path}: no such weights file")
    return None if path is None else Path(path)
