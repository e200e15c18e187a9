"""A style or content by words: a trained generator, whose picture is enlarged with its own marks as the example."""

import numpy as np
import torch
from scipy import spatial
from torch import Tensor

from preshape.papers.device import one_thread
from preshape.papers.tensors import Shape, own_places, to_colours
from preshape.style.enlarging import enlarged
from preshape.style.generator import Generator
from preshape.style.smoothing import without_texture
from preshape.style.stylizer import Photo, Stylizer

AREA = 110_000  # about 384x288
GRAIN = 0.4  # the share of its own finest marks that an enlargement takes. All of them would look gritty
CELL = 50  # pixels: about the side of a piece of the latent planes, on a picture that they were not fitted to


class PromptStylizer(Stylizer):
    """It was fitted to the picture whose digest is `source`, at `shape`, and within `frame`."""

    kind = "prompt"

    def __init__(self, source: str, shape: Shape, frame: tuple[int, int, int, int], content: bool) -> None:
        super().__init__()
        self.options = {"source": source, "shape": shape, "frame": frame, "content": content}
        self.source, self.content, self.generator = source, content, Generator(shape)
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
            places = self._places(photo, (real.shape[-2], real.shape[-1]))
            styled = to_colours(self.generator(real, self.ground(real), places))
        return enlarged(styled, photo, styled, grain=GRAIN, photographic=self.content) - photo.colours

    def _places(self, photo: Photo, shape: Shape) -> Tensor:
        """Where each pixel lies on the latent planes. Content has a place, so it is stretched over any picture."""
        places = (photo.places or own_places)(shape)
        if self.content:
            return places
        within = (places[0].numpy() + 1) / 2 * self.size - self.corner
        fitted = ((within >= 0) & (within <= self.extent)).all(2) & (photo.source.digest() == self.source)
        shuffled = 2 * (self.corner + shuffled_places(shape, self.extent, photo.seed)) / self.size - 1
        return places.where(torch.from_numpy(fitted)[..., None], torch.from_numpy(shuffled).float())


def shuffled_places(shape: Shape, extent: np.ndarray, seed: int) -> np.ndarray:
    """(*shape, 2): an x and y within `extent`, which run on evenly in each of some random cells.

    So the marks keep their size on another picture, and nothing of the first one's layout shows.
    """
    rng, pixels = np.random.default_rng(seed), np.moveaxis(np.indices(shape)[::-1], 0, 2) + 0.5
    centres = rng.uniform(0, shape[::-1], (shape[0] * shape[1] // CELL**2 + 1, 2))
    places = pixels + (rng.uniform(0, extent, centres.shape) - centres)[spatial.KDTree(centres).query(pixels)[1]]
    return extent - np.abs(places % (2 * extent) - extent)  # mirrored at the edges
