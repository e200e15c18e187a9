"""A 0.1.0 style, behind today's interface."""

import math

import numpy as np
import torch
from torch import Tensor

from preshape.papers.device import one_thread
from preshape.papers.tensors import own_places, resize, to_tensor
from preshape.style.format1.adapter import Adapter
from preshape.style.format1.enlarging import enlarged_change
from preshape.style.stylizer import Photo, Stylizer

AREA = 52_000


class MarksStylizer(Adapter, Stylizer):
    kind = "marks"

    def __init__(self, canvas: tuple[int, int] | None) -> None:
        super().__init__(canvas and tuple(canvas))  # type: ignore[arg-type]
        self.options = {"canvas": canvas}

    def change(self, photo: Photo) -> np.ndarray:
        zoom, rng = min(1.0, math.sqrt(AREA / photo.source_area)), torch.Generator().manual_seed(photo.seed)
        original = to_tensor(photo.colours)
        height, width = (max(1, round(side * zoom)) for side in photo.colours.shape[:2])
        with one_thread():
            real = resize(original, (height, width)).expand(1, 3, -1, -1)
            styled = self(real, (photo.places or own_places)((height, width)), rng).clamp(-1, 1)
            change: Tensor = enlarged_change(styled, real, original, self.canvas_shape is not None, rng)
        return change.div_(2)[0].permute(1, 2, 0).numpy()
