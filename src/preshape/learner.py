"""A picture, and all that has been found out or learned from it so far."""

import hashlib
import json
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, cast

import numpy as np

from preshape.io.cache import WeightCache
from preshape.io.packing import pack_picture
from preshape.io.picture import Picture
from preshape.settings import Settings

# Raise it with any change to what a seed gives. It keys the cache and the marks, and tests/golden holds it to that.
VERSION = 12

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is finished. Raise to stop
Preview = Callable[[Picture], None]  # is shown a style while it is being learned
Weights = dict[str, np.ndarray]


@dataclass(eq=False)
class Learner:
    picture: Picture
    settings: Settings
    device: str = "cpu"
    cache: WeightCache | None = None
    progress: Progress | None = None
    weights: dict[str, Weights] = field(default_factory=dict)  # finished parts only; a model file holds these
    subjects: np.ndarray | None = None  # their grades, on any grid that spans the picture

    preview: Preview | None = None

    def __post_init__(self) -> None:
        self._made: dict[object, Any] = {}
        self.lock = threading.RLock()

    def __reduce__(self) -> tuple[type[Learner], tuple[object, ...]]:
        """What can be made again does not travel, and nor do the callbacks, which belong to this process."""
        local = "progress", "preview"
        return Learner, tuple(None if each.name in local else getattr(self, each.name) for each in fields(self))

    @cached_property
    def digest(self) -> str:
        return self.picture.digest()

    def once[Made](self, make: Callable[[Learner], Made], key: object = None) -> Made:
        """`make(self)`, kept for the next task under `key`, or else under `make`.

        It must not refer back to the learner, or neither is freed until the garbage collector runs.
        """
        with self.lock:
            if (key := key or make) not in self._made:
                self._made[key] = make(self)
            return cast(Made, self._made[key])

    def mark(self, identity: object, version: int = VERSION) -> str:
        """A short hash of the picture, the settings and whatever else decides a result: JSON, arrays and pictures."""
        text = json.dumps(
            [version, self.picture, asdict(self.settings), identity], default=self._hashed, sort_keys=True
        )
        return hashlib.sha256(text.encode()).hexdigest()[:8]

    def _hashed(self, value: object) -> object:
        if isinstance(value, Picture):
            header, arrays = pack_picture(value)
            del header["name"], arrays["picture.pixels"]
            return [self.digest if value is self.picture else value.digest(), header, arrays]
        if isinstance(value, np.ndarray):
            return [value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
        raise TypeError(f"{type(value).__name__} cannot be part of a task's identity")
