"""A style or content by words: a trained generator, whose picture is enlarged with its own marks as the example."""

import numpy as np
import torch
from torch import Tensor

from preshape.papers.device import one_thread
from preshape.papers.tensors import Shape, own_places, to_colours
from preshape.style.enlarging import enlarged
from preshape.style.generator import Generator, pooled
from preshape.style.smoothing import without_texture
from preshape.style.statistics import detail_of
from preshape.style.stylizer import Photo, Stylizer

AREA = 110_000  # about 384x288
GRAIN = 0.4  # the share of its own finest marks that an enlargement takes. All of them would look gritty
# Marks that were fitted to another picture would drown a face. So a picture keeps this share of its texture, and at
# each scale, from the finest, they fade by this much where it has detail.
TEXTURE, FADING = 0.3, (0.1, 0.6, 0.8, 0.8)


class PromptStylizer(Stylizer):
    """It was fitted to the picture whose digest is `source`, at `shape`, and within `frame`."""

    kind = "prompt"

    def __init__(self, source: str, shape: Shape, frame: tuple[int, int, int, int], content: bool) -> None:
        super().__init__()
        self.options = {"source": source, "shape": shape, "frame": frame, "content": content}
        self.source, self.content, self.generator = source, content, Generator(shape, tiled=not content)
        top, left, height, width = map(int, frame)
        if not (0 <= top < top + height <= shape[0] and 0 <= left < left + width <= shape[1]):
            raise ValueError("the frame is not within the shape")
        self.size, self.corner, self.extent = np.array([shape[::-1], (left, top), (width, height)])

    def ground(self, picture: Tensor) -> Tensor:
        """What the generator paints over. A photo's own texture would show through any style."""
        return picture if self.content else without_texture(picture)

    def change(self, photo: Photo) -> np.ndarray:
        with one_thread():
            real = photo.at(AREA).to(self.generator.recolouring.device)
            ground, own = self.ground(real), self.content or photo.source.digest() == self.source
            latents = self._latents(photo, (real.shape[-2], real.shape[-1]), own)
            if not own:
                ground, detail = self.generator.exposed(ground.lerp(real, TEXTURE)), detail_of(real)
                latents = [each * (1 - FADING[level] * pooled(detail, level)) for level, each in enumerate(latents)]
            styled = to_colours(self.generator(real, ground, latents))
        return enlarged(styled, photo, styled, grain=GRAIN, photographic=self.content) - photo.colours

    def _latents(self, photo: Photo, shape: Shape, own: bool) -> list[Tensor]:
        """The fitted ones serve only where they were fitted. Content is stretched over any picture."""
        places = (photo.places or own_places)(shape)
        fitted = self.generator.fitted(places)
        if self.content:
            return fitted
        within = (places[0].numpy() + 1) / 2 * self.size - self.corner
        inside = ((within >= 0) & (within <= self.extent)).all(2) & own
        share = torch.from_numpy(inside)[None, None].to(fitted[0])
        others = self.generator.anywhere(shape, torch.Generator().manual_seed(photo.seed))
        return [other.lerp(fitted[level], pooled(share, level)) for level, other in enumerate(others)]
