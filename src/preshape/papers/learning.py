"""Learn each part of a model once: from its file, from the cache, or stage by stage, resuming where it stopped."""

import hashlib
import json
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from preshape.learner import VERSION, Learner, Weights
from preshape.papers.device import one_thread
from preshape.papers.training import Tick


class Stage(NamedTuple):
    """A piece of training after which the weights are kept. It draws only from the stream that it is given."""

    name: str
    steps: int
    run: Callable[[torch.Generator, Tick], None]
    step_cost: float = 1.0  # beside the other stages', for the time left


def learn(
    learner: Learner,
    part: str,
    identity: object,
    network: nn.Module,
    stages: Sequence[Stage],
    all_threads: bool = False,
) -> None:
    """Fill `network` with the weights that `stages` give.

    `part` names them in the model file. `identity` is whatever decides them beside the picture, as JSON.
    """
    network.to(learner.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    with learner.lock:
        if part not in learner.weights or not _restore(network, learner.weights[part]):
            if part in learner.weights:
                warnings.warn(
                    f"the model's {part} is of a network that has changed, so it is learned again", stacklevel=2
                )
            with nullcontext() if all_threads else one_thread(), torch.enable_grad():
                _train(learner, part, identity, network, stages)
            learner.weights[part] = _snapshot(network)
    network.eval().requires_grad_(False)


def _train(learner: Learner, part: str, identity: object, network: nn.Module, stages: Sequence[Stage]) -> None:
    # Each kind of device rounds in its own way.
    text = json.dumps([VERSION, learner.digest, torch.device(learner.device).type, part, identity], sort_keys=True)
    key, finished = hashlib.sha256(text.encode()).hexdigest(), 0
    if learner.cache and (entry := learner.cache.get(key)) and _restore(network, entry[1]):
        finished = entry[0]["finished"]
    total, spent = sum(stage.steps * stage.step_cost for stage in stages[finished:]), 0.0

    def tick() -> None:
        nonlocal spent
        spent += stage.step_cost
        if learner.progress:
            learner.progress(stage.name, min(spent / total, 1.0))

    for number, stage in enumerate(stages[finished:], finished + 1):
        stage.run(torch.Generator().manual_seed(number), tick)
        if learner.cache:
            header = {"picture": learner.picture.name, "part": part, "finished": number, "stages": len(stages)}
            learner.cache.put(key, header, _snapshot(network))


def _snapshot(network: nn.Module) -> Weights:
    return {name: value.detach().cpu().numpy().copy() for name, value in network.state_dict().items()}


def _restore(network: nn.Module, weights: Weights) -> bool:
    """False if they do not fit."""
    expected = {name: tuple(value.shape) for name, value in network.state_dict().items()}
    fits = {name: value.shape for name, value in weights.items()} == expected
    if fits := fits and all(np.isfinite(value).all() for value in weights.values()):
        network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
    return fits
