"""Samples with their labels, for a `torch.utils.data.DataLoader`."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from torch.utils.data import Dataset

from preshape.io.picture import PictureLike
from preshape.model import Model
from preshape.settings import LARGEST_SEED, check_number
from preshape.tasks.generate import Generate
from preshape.tasks.task import Sampler

Item = dict[str, Any]


class SampleDataset(Dataset[Item]):
    """Item i is the sample of seed `seed + i`, whichever worker makes it. `options` are those of `Model.generate`.

    An item has `image`, each carried map under its name, and with annotations `bboxes`, `labels` and `visible`. All
    are NumPy arrays. `transform(**item)` may change it, as an albumentations pipeline does. `length` is that of an
    epoch: raise `seed` by it for new samples in the next.
    """

    def __init__(
        self,
        source: Model | PictureLike,
        length: int = 1000,
        seed: int = 0,
        transform: Callable[..., Item] | None = None,
        **options: Any,
    ) -> None:
        check_number("length", length, 1, LARGEST_SEED, whole=True)
        check_number("seed", seed, 0, LARGEST_SEED, whole=True)
        self.model = source if isinstance(source, Model) else Model(source, "draft")
        self.task, self.length, self.seed, self.transform = Generate(**options), length, seed, transform
        self._sampler  # noqa: B018  # so that bad input is refused here, and forked workers find it ready

    @cached_property
    def _sampler(self) -> Sampler:
        return self.model.sampler(self.model.plan(self.task))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sampler"}

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> Item:
        sample = self._sampler(self.seed + range(self.length)[index])
        maps = {
            name: each.pixels[..., 0] if each.pixels.shape[2] == 1 else each.pixels
            for name, each in sample.maps.items()
        }
        item: Item = {"image": sample.pixels, **maps}
        if (found := sample.annotations) is not None:
            visible = np.array([thing.visible for thing in found.things], np.float32)
            item |= {"bboxes": found.boxes, "labels": found.categories, "visible": visible}
        return self.transform(**item) if self.transform else item
