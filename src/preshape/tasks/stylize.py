"""Restyle a picture by text or by a reference, and put a learned style on any task's samples."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from preshape.errors import InputError
from preshape.io.masks import read_mask
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import describe, read_picture
from preshape.learner import Learner
from preshape.settings import (
    MOST_STEPS,
    SOURCE_PROMPT,
    STROKE_SIZES,
    STRONGEST,
    LossWeights,
    Settings,
    check_choice,
    check_number,
)
from preshape.tasks.methods import method_for
from preshape.tasks.methods.method import styled
from preshape.tasks.options import given
from preshape.tasks.task import Plan, Sample, Sampler, Task

if TYPE_CHECKING:
    from preshape.papers.clip_sspe.target import Target
    from preshape.style.reference import Reference
    from preshape.style.style import Style

FOR_CLIP = "source_prompt", "global_weight", "patch_weight", "tv_weight", "clip_weights"


@dataclass(frozen=True, kw_only=True)
class Stylize:
    """Seed 0 is the picture itself restyled, and the later seeds are variations of it.

    Give one of `text` (a style in words), `content` (something that should form), `like` (a picture in the style)
    and `style` (one learned before). `mask` confines the change, and `strength` scales it, from 0 to 2. With `like`,
    `stroke_size` scales the strokes, and `keep_colours` keeps the photo's own. The three weights are those of Eq. 22.
    `clip_weights` and `vgg_weights` are local files in place of the downloads.
    """

    text: str | None = None
    content: str | None = None
    like: PictureLike | None = None
    style: Style | str | os.PathLike[str] | None = None
    mask: PictureLike | None = None
    strength: float = 1.0
    source_prompt: str = SOURCE_PROMPT
    global_weight: float = LossWeights.whole
    patch_weight: float = LossWeights.patch
    tv_weight: float = LossWeights.variation
    steps: int | None = None
    clip_weights: str | os.PathLike[str] | None = None
    stroke_size: float = 1.0
    keep_colours: bool = False
    vgg_weights: str | os.PathLike[str] | None = None

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method = method_for(settings)
        check_number("strength", self.strength, 0, STRONGEST)
        method.refuse(**given(self), style_steps=self.steps is not None)
        goal = self._goal(picture, method.guides_by_clip)
        return method.stylize(picture, goal, self.steps, self._mask(picture), float(self.strength))

    def learn(self, learner: Learner) -> Style:
        """The style alone, to save or to put on other samples."""
        from preshape.style.learning import learn_style
        from preshape.style.style import Style

        method_for(learner.settings).refuse("save_style")
        goal = self._goal(learner.picture, by_clip=False)
        return goal if isinstance(goal, Style) else learn_style(learner, goal, self.steps, self._mask(learner.picture))

    def _mask(self, picture: Picture) -> np.ndarray | None:
        return None if self.mask is None else read_mask(self.mask, picture.size, "style")

    def _goal(self, picture: Picture, by_clip: bool) -> Style | Target | Reference:
        self._check_one_goal()
        if self.style is not None:
            self._refuse("a style file is learned already", *FOR_CLIP, "steps", "stroke_size", "keep_colours")
            return _read_style(self.style)
        if self.steps is not None:
            check_number("style-steps", self.steps, 1, MOST_STEPS, whole=True)
        if self.like is None:
            self._refuse("a style by words has no painting", "stroke_size", "keep_colours")
        return self._target(picture) if self.like is None or by_clip else self._reference(self.like, picture)

    def _refuse(self, reason: str, *options: str) -> None:
        if names := [name for name in options if given(self)[name]]:
            raise InputError(f"{reason}, so it cannot serve {' or '.join(names)}")

    def _check_one_goal(self) -> None:
        names = [name for name in ("text", "content", "like", "style") if getattr(self, name) is not None]
        if len(names) != 1:
            raise InputError("give one of text, content, like and style" + f", not {' and '.join(names)}" * bool(names))

    def _target(self, picture: Picture) -> Target:
        from preshape.papers.clip_sspe.target import Target

        for name in ("global_weight", "patch_weight", "tv_weight"):
            check_number(name, getattr(self, name), 0, 1000)
        if not (self.global_weight or self.patch_weight):
            raise InputError("global_weight and patch_weight are both 0, so nothing would guide the picture")
        return Target(
            goal=self._prompt() if self.like is None else self._painting(self.like, picture),
            source_prompt=self.source_prompt,
            content=self.content is not None,
            weights=LossWeights(float(self.global_weight), float(self.patch_weight), float(self.tv_weight)),
            clip_weights=_weights_file(self.clip_weights),
        )

    def _prompt(self) -> str:
        from preshape.papers.clip_sspe.clip import tokens_of

        name, prompt = ("text", self.text) if self.content is None else ("content", self.content)
        if tokens_of(name, prompt) == tokens_of("source_prompt", self.source_prompt):
            raise InputError(f"{name} and source_prompt are both {prompt!r}, so there is no direction between them")
        return str(prompt)

    def _reference(self, like: PictureLike, picture: Picture) -> Reference:
        from preshape.style.reference import Reference

        check_number("stroke-size", self.stroke_size, *STROKE_SIZES)
        check_choice("keep-colours", self.keep_colours, (True, False))
        return Reference(
            painting=self._painting(like, picture),
            stroke_size=float(self.stroke_size),
            keep_colours=bool(self.keep_colours),
            vgg_weights=_weights_file(self.vgg_weights),
        )

    def _painting(self, like: PictureLike, picture: Picture) -> Picture:
        self._refuse("like starts from the picture itself", "source_prompt")
        reference = read_picture(like)
        if reference.digest() == picture.digest():
            raise InputError(f"{describe(like)}: the reference is the picture itself, so there is nothing to change")
        return reference


@dataclass(frozen=True)
class Styled:
    """Another task, with a learned style on its samples. It needs no CLIP, and carried maps are left as they are."""

    task: Task[Sample]
    style: Style | str | os.PathLike[str]
    strength: float = 1.0

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        check_number("strength", self.strength, 0, STRONGEST)
        plain, style = self.task.plan(picture, settings), _read_style(self.style)

        def start(learner: Learner) -> Sampler:
            sampler = plain.start(learner)
            return lambda seed: styled(sampler(seed), learner, style, self.strength)

        return replace(plain, identity=[plain.identity, style.identity(), float(self.strength)], start=start)


def with_style(task: Task[Sample], style: Style | str | os.PathLike[str] | None, strength: float) -> Task[Sample]:
    if style is None and strength != 1:
        raise InputError("strength is that of a style, and no style is given")
    return task if style is None else Styled(task, style, strength)


def _read_style(style: Style | str | os.PathLike[str]) -> Style:
    from preshape.style.style import Style, load_style

    return style if isinstance(style, Style) else load_style(style)


def _weights_file(path: str | os.PathLike[str] | None) -> Path | None:
    if path is not None and not Path(path).is_file():
        raise InputError(f"{path}: no such weights file")
    return None if path is None else Path(path)
