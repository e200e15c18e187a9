"""Train an adapter toward an aim."""

import hashlib
import json

import numpy as np
import torch
from torch import Tensor

from preshape.common.learner import Learner, Stage
from preshape.common.pyramid import resize
from preshape.common.training import Schedule, Tick, minimise
from preshape.style.adapter import Adapter
from preshape.style.aim import Aim
from preshape.style.applying import working_picture
from preshape.style.clip import load_clip
from preshape.style.style import Style

STEPS = 100


def learn_style(learner: Learner, aim: Aim, steps: int | None, mask: np.ndarray | None) -> Style:
    adapter, schedule = Adapter(), Schedule(steps or STEPS, 3e-3)

    def fit(rng: torch.Generator, tick: Tick) -> None:
        clip, real = load_clip(aim.clip_weights, learner.device), working_picture(learner.picture).to(learner.device)
        wanted = aim.direction(clip, real)
        adapter.start(rng)

        def loss() -> Tensor:
            fake = adapter(real, rng)
            return (fake - real).square().mean() - (clip.embed_pictures(resize(fake, (160, 224))) * wanted).sum()

        minimise(adapter.parameters(), loss, schedule, tick)

    mark = hashlib.sha256(json.dumps([aim.identity(), steps]).encode()).hexdigest()[:16]
    learner.learn(f"style-{mark}", None, adapter, [Stage("Style", schedule.steps, fit)], all_threads=True)
    return Style(aim.name, adapter)
