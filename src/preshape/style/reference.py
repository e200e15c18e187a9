"""A style by a picture: its shapes and palette by neural style transfer, and its real strokes by patch synthesis."""

import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from preshape.io.picture import Picture
from preshape.learner import Learner
from preshape.papers.tensors import grey, resize, to_colours, to_tensor
from preshape.settings import MOST_STEPS, STROKE_SIZES, check_number
from preshape.style.enlarging import enlarged
from preshape.style.smoothing import smoothed
from preshape.style.statistics import colour_matched, colours_of
from preshape.style.stylizer import Photo, Stylizer
from preshape.style.transfer import SCALES, STEPS, Transfer
from preshape.style.vgg import load_vgg
from preshape.style.working import with_area

MOST_PIXELS = 4_000_000  # of the painting that a style holds
_ALL_CORES = threading.Lock()  # one transfer uses them all, and two at once would keep waiting for each other


@dataclass(frozen=True, kw_only=True)
class Reference:
    """What a style by a picture is learned from."""

    painting: Picture
    stroke_size: float = 1.0
    keep_colours: bool = False
    vgg_weights: Path | None = None

    @property
    def name(self) -> str:
        return f"like {self.painting.name}"

    def identity(self) -> list[object]:
        return [self.painting.digest(), self.stroke_size, self.keep_colours]

    def learn(self, learner: Learner, steps: int | None) -> PaintingStylizer:
        vgg = load_vgg(self.vgg_weights, learner.progress).to(learner.device)
        colours, photo = self.painting.colours(), learner.picture.colours()
        painting = with_area(min(MOST_PIXELS, colours[..., 0].size), colours)
        if self.keep_colours:
            painting = colour_matched(painting, colours_of(with_area(SCALES[0].area, photo)))
        colours = to_colours(painting)
        stylizer = PaintingStylizer(colours.shape[:2], self.stroke_size, self.keep_colours, steps or STEPS)
        stylizer.painting = torch.from_numpy(colours * 255).round().byte()
        stylizer.to(learner.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        stylizer.transfer.measure(vgg, colours, photo, self.stroke_size)
        return stylizer


class PaintingStylizer(Stylizer):
    kind = "painting"
    painting: Tensor

    def __init__(self, shape: tuple[int, ...], stroke_size: float, keep_colours: bool, steps: int) -> None:
        super().__init__()
        check_number("stroke-size", stroke_size, *STROKE_SIZES)
        check_number("style-steps", steps, 1, MOST_STEPS, whole=True)
        self.stroke_size, self.keep_colours, self.steps = float(stroke_size), bool(keep_colours), int(steps)
        self.options = {"shape": shape, "stroke_size": stroke_size, "keep_colours": keep_colours, "steps": steps}
        self.transfer = Transfer()
        self.register_buffer("painting", torch.zeros(*shape, 3, dtype=torch.uint8))

    def change(self, photo: Photo) -> np.ndarray:
        with _ALL_CORES:
            styled = self.transfer(photo, self.steps).cpu()
        if self.keep_colours:
            styled = with_colours_of(resize(to_tensor(photo.colours), styled.shape[-2:]), styled)
        example = self.painting.cpu().numpy() / np.float32(255)
        return enlarged(to_colours(styled), photo, example, self.stroke_size) - photo.colours


def with_colours_of(real: Tensor, styled: Tensor) -> Tensor:
    """The real picture's hues and broad tones, under the styled one's strokes."""
    change = styled - real
    tones = grey(change)
    return styled - smoothed(change - tones, 2) - smoothed(tones, 32)
