"""Annotations that follow the picture: each thing is found again wherever a sample shows its pixels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage

from preshape.io.annotations.things import Annotations, Thing
from preshape.synthesis.kernel import Array

SLIVER = 0.3  # of a thing. Less than that is left out
LARGEST_STEP = 4  # pixels in the source, between neighbours that show one piece of it


class Follower:
    """Holds what all samples share."""

    def __init__(self, annotations: Annotations) -> None:
        self.annotations, layers = annotations, [np.zeros(annotations.size[::-1], np.int32)]
        self.areas = np.zeros(len(annotations.things) + 1)
        for number, thing in enumerate(annotations.things, 1):
            mask = np.ones(layers[0][thing.window].shape, bool) if thing.mask is None else thing.mask
            free = next((layer for layer in layers if not layer[thing.window][mask].any()), None)
            if free is None:
                layers.append(free := np.zeros_like(layers[0]))
            free[thing.window][mask], self.areas[number] = number, mask.sum()
        self.layers = np.dstack(layers)
        """(h, w, K): the things' numbers from 1, in as many layers as their overlaps need."""

    def moved(self, index: Array, pieces: Array | None = None) -> Annotations:
        """`index` is the source position of each place. `pieces` tells apart the copies of a thing."""
        shown, things = self.layers.reshape(-1, self.layers.shape[2])[index], list[Thing]()
        for layer in np.moveaxis(shown, 2, 0):
            marked = layer > 0
            codes = layer[marked] + (0 if pieces is None else pieces[marked].astype(np.int64) * len(self.areas))
            codes, which = np.unique(codes, return_inverse=True)
            (appearances := np.zeros_like(layer))[marked] = which + 1
            things += self._things(appearances, codes % len(self.areas), index)
        things.sort(key=lambda thing: thing.box[1::-1])
        return replace(self.annotations, size=(index.shape[1], index.shape[0]), things=tuple(things))

    def _things(self, appearances: Array, numbers: Array, index: Array) -> Iterator[Thing]:
        for k, (number, window) in enumerate(zip(numbers, ndimage.find_objects(appearances), strict=True), 1):
            mask, thing = appearances[window] == k, self.annotations.things[number - 1]
            if (count := np.count_nonzero(mask)) < SLIVER / 4 * self.areas[number]:
                continue
            origins = np.divmod(index[window][mask], self.layers.shape[1])
            # A thing may have been scaled, so its pixels are counted at the source's scale.
            scale = np.sqrt(_spread(origins) / _spread(mask.nonzero()))
            if (share := min(round(float(count * scale / self.areas[number]), 2), 1.0)) >= SLIVER:
                box = window[1].start, window[0].start, window[1].stop, window[0].stop
                yield replace(thing, box=box, mask=None if thing.mask is None else mask, visible=share)


def identity(annotations: Annotations | None) -> object:
    """For a task's mark."""
    return annotations and [
        annotations.format,
        [*annotations.names.items()],
        [vars(each) for each in annotations.things],
    ]


def pieces_in(index: Array, width: int) -> Array:
    """A number for each connected part of a sample that runs on in its source, which has that width."""
    places = np.divmod(index, width)
    joined = np.zeros((2 * index.shape[0] - 1, 2 * index.shape[1] - 1), bool)
    joined[::2, ::2] = True
    for axis, between in enumerate((joined[1::2, ::2], joined[::2, 1::2])):
        between[:] = np.maximum(*(np.abs(np.diff(each, axis=axis)) for each in places)) <= LARGEST_STEP
    return ndimage.label(joined)[0][::2, ::2]


def _spread(points: tuple[Array, ...]) -> float:
    """The determinant of their covariance, each being a pixel wide."""
    y, x = (each - each.mean() for each in points)
    return float((y @ y / len(y) + 1 / 12) * (x @ x / len(x) + 1 / 12) - (y @ x / len(x)) ** 2)
