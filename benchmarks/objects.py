"""Measure `vary`: MOGAN's Table I, or for its networks the ablation of Table II.

    python benchmarks/objects.py PICTURES OUT
    python benchmarks/objects.py PICTURES OUT --preset paper --ablation --only fish.png penguins.png

PICTURES holds the pictures and `boxes.json`, which gives each file's name a list of [left, top, right, bottom].
Samples and contact sheets go under OUT. Times are the process's CPU seconds. OUT also holds the cache of weights, so
learning times are true only the first time.
"""

import argparse
import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from preshape import Model, Settings
from preshape.io.picture import Picture
from preshape.io.sheet import contact_sheet
from preshape.metrics import sifid
from preshape.metrics.variation import RunningVariance, diversity
from preshape.papers.mogan.recipe import BACKGROUND_PARTS, REGION_PARTS
from preshape.papers.tensors import to_tensor
from preshape.synthesis.regions import Box, background_of, read_regions
from preshape.tasks.vary import Vary

Figures = dict[str, float]


class Trial(NamedTuple):
    scope: str  # what is scored: each "region", the "whole" picture, or the "background" with the regions put back
    name: str
    settings: Settings


def trials(settings: Settings, ablation: bool) -> Iterator[Trial]:
    if not ablation:
        for scope in ("region", "whole"):
            yield Trial(scope, settings.preset, settings)
        return
    for scope, parts in (("region", REGION_PARTS), ("background", BACKGROUND_PARTS)):
        yield Trial(scope, "all", settings)
        yield from (
            Trial(scope, f"without-{part}", replace(settings, without=(part,))) for part in (*parts, "patch-distance")
        )


def fine_detail(image: Tensor) -> float:
    return float((F.avg_pool2d(image, 3, 1) - image[..., 1:-1, 1:-1]).abs().mean())


@torch.no_grad()
def scores(source: Picture, samples: Sequence[Picture], box: Box) -> Figures:
    """`spread` is the samples' deviation over the source's contrast, and `detail` their fine detail over its own."""
    left, top, right, bottom = box
    real, *fakes = (to_tensor(p.colours()[top:bottom, left:right]).expand(1, 3, -1, -1) for p in (source, *samples))
    stem, greys = sifid.inception_stem(), RunningVariance()
    target = sifid.feature_gaussian(stem, real)
    for fake in fakes:
        greys.add((fake.mean(1) + 1) / 2)
    return {
        "sifid": fmean(sifid.frechet_distance(target, sifid.feature_gaussian(stem, fake)) for fake in fakes),
        "diversity": diversity(greys),
        "spread": float(greys.variance().sqrt().mean() / (real.mean(1).std() / 2)),
        "detail": fmean(map(fine_detail, fakes)) / fine_detail(real),
    }


def measure(path: Path, boxes: list[Box], trial: Trial, count: int, out: Path) -> Figures:
    model = Model(path, trial.settings, device="cpu")
    source, task = model.picture, Vary(boxes=boxes, background="keep" if trial.scope == "region" else "vary")
    started = time.process_time()
    model.run(task)
    learned = time.process_time()
    samples: list[Picture] = [*model.run(task, count)]
    times = {"learning": learned - started, "sample": (time.process_time() - learned) / count}
    if trial.scope == "background":
        outside = background_of(read_regions(boxes, None, source.size)).inside[..., None]
        samples = [source.with_pixels(np.where(outside, each.pixels, source.pixels)) for each in samples]
    folder = out / f"{trial.scope}-{trial.name}" / path.stem
    for seed, sample in enumerate(samples):
        sample.save(folder / f"{seed:04d}.png")
    contact_sheet([source, *samples[:11]]).save(folder.with_name(f"{path.stem}-sheet.png"))
    scored = boxes if trial.scope == "region" else [(0, 0, *source.size)]
    return mean_of([scores(source, samples, box) for box in scored]) | times


def mean_of(rows: Sequence[Figures]) -> Figures:
    return {name: fmean(row[name] for row in rows) for name in rows[0]}


def report(trial: Trial, subject: str, figures: Figures) -> None:
    figures = figures | {"gqi": figures["diversity"] / figures["sifid"]}
    values = "  ".join(f"{name} {value:.3f}" for name, value in figures.items())
    print(f"{trial.scope:11}{trial.name:19}{subject:14}{values}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("-n", type=int, default=100, help="samples of each picture")
    parser.add_argument("--only", nargs="+", help="file names")
    parser.add_argument("--ablation", action="store_true")
    parser.add_argument("--preset", choices=("default", "paper"), default="default")
    for option in ("--steps", "--channels", "--working-size"):
        parser.add_argument(option, type=int)
    given = parser.parse_args()
    os.environ["PRESHAPE_CACHE"] = str(given.out / "cache")
    settings = Settings(
        preset=given.preset, steps=given.steps, channels=given.channels, working_size=given.working_size
    )
    boxes = json.loads((given.pictures / "boxes.json").read_text())
    for trial in trials(settings, given.ablation):
        rows = []
        for name in given.only or boxes:
            rows.append(measure(given.pictures / name, boxes[name], trial, given.n, given.out))
            report(trial, name, rows[-1])
        report(trial, "mean", mean_of(rows))


if __name__ == "__main__":
    main()
