"""Learn each part of a model once: from its file, from the cache, or stage by stage, resuming where it stopped."""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import torch
from torch import nn

from preshape.common.device import one_thread
from preshape.common.training import Tick
from preshape.errors import InputError
from preshape.files.cache import WeightCache
from preshape.files.picture import Picture
from preshape.settings import Settings

TRAINING_VERSION = 2  # raise it with any change to what training does, so that cached weights are not reused

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is finished. Raise to stop
Weights = dict[str, np.ndarray]
Made = TypeVar("Made")


class Stage(NamedTuple):
    """A piece of training after which the weights are kept. It draws only from the stream that it is given."""

    name: str
    steps: int
    run: Callable[[torch.Generator, Tick], None]
    step_cost: float = 1.0  # beside the other stages', for the time left


@dataclass(eq=False)
class Learner:
    """A picture, and what has been learned from it so far."""

    picture: Picture
    settings: Settings
    device: torch.device
    cache: WeightCache | None = None
    progress: Progress | None = None
    weights: dict[str, Weights] = field(default_factory=dict)  # finished parts only; a model file holds these
    _made: dict[Callable[..., Any], Any] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @cached_property
    def digest(self) -> str:
        return self.picture.digest()

    def once(self, make: Callable[["Learner"], Made]) -> Made:
        """`make(self)`, kept for the next task."""
        with self._lock:
            if make not in self._made:
                self._made[make] = make(self)
            return cast(Made, self._made[make])

    def learn(
        self, part: str, identity: object, network: nn.Module, stages: Sequence[Stage], all_threads: bool = False
    ) -> None:
        """Fill `network` with the weights that `stages` give.

        `part` names them in the model file. `identity` is whatever decides them beside the picture, as JSON.
        """
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        with self._lock:
            if part in self.weights:
                _restore(network, self.weights[part], part)
            else:
                with nullcontext() if all_threads else one_thread(), torch.enable_grad():
                    self._train(part, identity, network, stages)
                self.weights[part] = _snapshot(network)
        network.eval().requires_grad_(False)

    def _train(self, part: str, identity: object, network: nn.Module, stages: Sequence[Stage]) -> None:
        text = json.dumps([TRAINING_VERSION, self.digest, part, identity], sort_keys=True)
        key = hashlib.sha256(text.encode()).hexdigest()
        finished = 0
        if self.cache and (entry := self.cache.get(key)):
            _restore(network, entry[1], part)
            finished = entry[0]["finished"]
        total, spent = sum(stage.steps * stage.step_cost for stage in stages[finished:]), 0.0

        def tick() -> None:
            nonlocal spent
            spent += stage.step_cost
            if self.progress:
                self.progress(stage.name, min(spent / total, 1.0))

        for number, stage in enumerate(stages[finished:], finished + 1):
            stage.run(torch.Generator().manual_seed(number), tick)
            if self.cache:
                header = {"picture": self.picture.name, "part": part, "finished": number, "stages": len(stages)}
                self.cache.put(key, header, _snapshot(network))


def _snapshot(network: nn.Module) -> Weights:
    return {name: value.detach().cpu().numpy().copy() for name, value in network.state_dict().items()}


def _restore(network: nn.Module, weights: Weights, part: str) -> None:
    expected = {name: tuple(value.shape) for name, value in network.state_dict().items()}
    fits = {name: value.shape for name, value in weights.items()} == expected
    if not fits or not all(np.isfinite(value).all() for value in weights.values()):
        raise InputError(f"the stored weights of {part!r} are damaged: they do not fit the model's settings")
    network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
