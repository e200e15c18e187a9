"""How whole and how dense the labelled things of samples are, and how fast a command makes them.

python benchmarks/annotations.py PICTURE ANNOTATIONS
"""

import subprocess
import tempfile
from pathlib import Path

import cyclopts
import numpy as np
from speed import PRESHAPE, seconds

from preshape import Model


def main(picture: Path, annotations: Path, samples: int = 20, timed: int = 100) -> None:
    model = Model(picture, "draft")
    things = [thing for each in model.generate(samples, annotations=annotations) for thing in each.annotations.things]
    boxes, visible = np.array([each.box for each in things]), np.array([each.visible for each in things])
    inner = visible[(boxes[:, :2] > 0).all(1) & (boxes[:, 2:] < model.picture.size).all(1)]
    print(f"{len(things) / samples:.1f} things a sample, of which {len(inner) / samples:.1f} are clear of the frame")
    print(*(f"{np.mean(inner >= share):.1%} of those show {share:.0%} or more" for share in (0.9, 0.99)), sep="\n")
    with tempfile.TemporaryDirectory() as out:
        options = f"--size 256x256 -n {timed}".split()
        command = [*PRESHAPE, "generate", picture, "--annotations", annotations, *options]
        spent = seconds(lambda: subprocess.run([*command, "-o", out], check=True, capture_output=True))
        print(f"{timed / spent:.1f} samples of 256 px a second")


if __name__ == "__main__":
    cyclopts.run(main)
