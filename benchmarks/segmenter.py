"""Do samples help a segmenter that has one labelled picture?

    python benchmarks/segmenter.py PICTURE LABELS TEST_PICTURES TEST_LABELS

A small U-Net learns from crops, with flips and turns: of the picture alone, or half of the time of its samples. The
score is the mean IoU of the classes on the test pictures, which pair up with their labels in order of name. Labels
are maps of one band, with a value for each class.
"""

from pathlib import Path
from statistics import mean, stdev

import cyclopts
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape import Carry, SampleDataset
from preshape.io.reading import pictures_in, read_map, read_picture

Pair = tuple[np.ndarray, np.ndarray]  # grey levels and classes
CROP, BATCH = 64, 4


def block(inputs: int, outputs: int) -> nn.Module:
    layers = [
        (nn.Conv2d(each, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()) for each in (inputs, outputs)
    ]
    return nn.Sequential(*layers[0], *layers[1])


class UNet(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.down = nn.ModuleList([block(1, 8), block(8, 16), block(16, 32)])
        self.up, self.out = nn.ModuleList([block(48, 16), block(24, 8)]), nn.Conv2d(8, classes, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        skips = [self.down[0](pictures.contiguous(memory_format=torch.channels_last))]
        for layer in self.down[1:]:
            skips.append(layer(F.max_pool2d(skips[-1], 2)))
        features = skips.pop()
        for layer, skip in zip(self.up, reversed(skips), strict=True):
            features = layer(torch.cat([F.interpolate(features, skip.shape[-2:]), skip], 1))
        return self.out(features)


def loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy and Dice. By the first alone, some seeds never learn a rare class."""
    found, truth = logits.softmax(1), F.one_hot(labels, logits.shape[1]).movedim(3, 1)
    dice = (2 * (found * truth).sum((0, 2, 3)) + 1) / ((found + truth).sum((0, 2, 3)) + 1)
    return F.cross_entropy(logits, labels) + 1 - dice.mean()


def trained(real: Pair, samples: list[Pair], classes: int, steps: int, seed: int) -> UNet:
    torch.manual_seed(seed)
    network, rng = UNet(classes), np.random.default_rng(seed)
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, steps)

    def crop(number: int) -> list[np.ndarray]:
        pair = samples[rng.integers(len(samples))] if samples and number % 2 else real
        (top, left), turns, way = (
            rng.integers(np.subtract(pair[0].shape, CROP - 1)),
            rng.integers(4),
            rng.choice([1, -1]),
        )
        return [np.rot90(each[top : top + CROP, left : left + CROP][::way], turns) for each in pair]

    for _ in range(steps):
        pictures, labels = (torch.from_numpy(np.array(each)) for each in zip(*map(crop, range(BATCH)), strict=True))
        optimiser.zero_grad()
        loss(network(pictures[:, None]), labels).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


@torch.no_grad()
def mean_iou(network: UNet, tests: list[Pair], classes: int) -> float:
    found = np.concatenate([network(torch.from_numpy(each)[None, None]).argmax(1).ravel() for each, _ in tests])
    truth = np.concatenate([labels.ravel() for _, labels in tests])
    return mean(
        float(((found == k) & (truth == k)).sum() / ((found == k) | (truth == k)).sum()) for k in range(classes)
    )


def main(picture: Path, labels: Path, test_pictures: Path, test_labels: Path, steps: int = 600, seeds: int = 4) -> None:
    values = np.unique(read_map(labels).pixels)

    def pair(picture: Path, labels: Path) -> Pair:
        greys = read_picture(picture).colours().mean(2)
        return (greys - greys.mean()) / greys.std(), values.searchsorted(read_map(labels).pixels[..., 0])

    real = pair(picture, labels)
    tests = [pair(*each) for each in zip(pictures_in(test_pictures), pictures_in(test_labels), strict=True)]
    scores: dict[str, list[float]] = {"without samples": [], "with samples": []}
    for seed in range(seeds):
        made = SampleDataset(
            real[0], 12, 12 * seed, kind="texture", flip=True, rotate=True, carry={"mask": Carry(real[1], "labels")}
        )
        samples = [(item["image"][..., 0], item["mask"].astype(np.int64)) for item in made]
        for found, some in zip(scores.values(), ([], samples), strict=True):
            found.append(mean_iou(trained(real, some, len(values), steps, seed), tests, len(values)))
    for name, found in scores.items():
        print(f"{name}: mean IoU {mean(found):.3f}, deviation {stdev(found):.3f} over {seeds} seeds")


if __name__ == "__main__":
    cyclopts.run(main)
