"""What a seed gives may change only with `VERSION`, since file names and the cache rely on that.

After raising it, run this file as a program to write that version's pictures, and delete the old ones.
"""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import preshape
from preshape.learner import VERSION

FOLDER = Path(__file__).with_name("golden") / str(VERSION)
ROCKET = np.array(Image.open(Path(__file__).with_name("released") / "0.1.0" / "rocket.png"))
GRAVEL = np.array(Image.open(preshape.example_path("gravel")))[:64, :96]
TOWER = np.pad(np.ones((56, 12), bool), ((20, 4), (32, 76)))
SEEDS = 4
TASKS = {
    "generate": lambda: preshape.Model(ROCKET, "draft").generate(SEEDS),
    "subjects": lambda: preshape.Model(ROCKET, "draft", subjects=TOWER).generate(SEEDS),
    "tile": lambda: preshape.Model(GRAVEL, "draft").generate(SEEDS, tile="xy"),
    "outpaint": lambda: preshape.Model(GRAVEL, "draft").outpaint(SEEDS, right=40),
    "margins": lambda: preshape.Model(ROCKET, "draft").outpaint(SEEDS, right=24, top=16),
    "fill": lambda: preshape.Model(ROCKET, "draft").fill(TOWER, SEEDS),
    "edit": lambda: preshape.Model(ROCKET, "draft").edit(
        np.where(TOWER[..., None], np.roll(ROCKET, (-9, -22), (0, 1)), ROCKET), SEEDS
    ),
    "vary": lambda: preshape.Model(ROCKET, "draft").vary([(44, 12, 76, 76)], SEEDS),
}


@pytest.mark.parametrize("task", TASKS)
def test_a_seed_gives_what_it_gave_in_this_version(task):
    golden = np.split(np.atleast_3d(Image.open(FOLDER / f"{task}.png")).astype(int), SEEDS)
    same = [np.abs(sample.pixels - each).max() <= 2 for sample, each in zip(TASKS[task](), golden, strict=True)]
    # Another processor's rounding now and then sends a search another way. A change in the code sends most.
    assert sum(same) >= SEEDS / 2, "raise VERSION in learner.py"


if __name__ == "__main__":
    FOLDER.mkdir(parents=True)  # which refuses to rewrite a version
    for task, make in TASKS.items():
        Image.fromarray(np.vstack([sample.pixels for sample in make()]).squeeze()).save(
            FOLDER / f"{task}.png", optimize=True
        )
