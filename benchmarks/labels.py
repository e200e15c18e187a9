"""Do carried labels still fit their samples, and do a micrograph's statistics survive?

python benchmarks/labels.py [--samples 8] [--sheets FOLDER]
"""

from pathlib import Path

import cyclopts
import numpy as np
from scipy import ndimage, spatial
from skimage import filters, measure

import preshape

PHASE_SHARES, PHASE_GREYS = (0.55, 0.3, 0.15), (185, 125, 75)


def micrograph(side: int = 2048, grain: int = 20) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Voronoi grains of three phases with dark boundaries: the picture, its phases and its numbered grains."""
    rng = np.random.default_rng(0)
    seeds = rng.uniform(0, side, ((side // grain) ** 2, 2))
    grains = spatial.KDTree(seeds).query(np.indices((side, side)).reshape(2, -1).T)[1].reshape(side, side)
    phases = rng.choice(3, len(seeds), p=PHASE_SHARES)
    greys = np.take(PHASE_GREYS, phases) + rng.normal(0, 8, len(seeds))
    boundary = ndimage.maximum_filter(grains, 2) != ndimage.minimum_filter(grains, 2)
    picture = ndimage.gaussian_filter(np.where(boundary, 25, greys[grains]), 0.6) + rng.normal(0, 3, grains.shape)
    numbered = np.where(boundary, 0, grains + 1).astype(np.uint16)
    return picture.clip(0, 255).astype(np.uint8), np.where(boundary, 0, phases[grains] + 1).astype(np.uint8), numbered


def median_diameter(labels: np.ndarray) -> float:
    """Of connected regions, so that a grain which a seam cut or merged counts as it now looks."""
    areas = np.bincount(measure.label(labels, connectivity=1).ravel())[1:]
    return float(np.median(2 * np.sqrt(areas[areas > 4] / np.pi)))


def main(samples: int = 8, sheets: Path | None = None) -> None:
    for name in ("coins", "gravel"):
        model = preshape.learn(preshape.example_path(name), cache=False)
        threshold = filters.threshold_otsu(model.picture.pixels)
        labels = preshape.Carry((model.picture.pixels > threshold).astype(np.uint8), "labels", "labels")
        overlaps = []
        for sample in model.generate(samples, carry=[labels]):
            seen, carried = sample.pixels > threshold, sample.maps["labels"].pixels > 0
            overlaps += [(a & b).sum() / (a | b).sum() for a, b in ((seen, carried), (~seen, ~carried))]
        print(f"{name}: mean IoU {np.mean(overlaps):.3f}, worst class {min(overlaps):.3f}")
        if sheets:
            sample.save(sheets / f"{name}.png")

    picture, phases, grains = micrograph()
    carry = [preshape.Carry(phases, "labels", "phases"), preshape.Carry(grains, "instances", "grains")]
    shares, diameter = np.bincount(phases.ravel()) / phases.size, median_diameter(phases)
    drifts, growths = [], []
    for sample in preshape.learn(picture, cache=False).generate(samples, carry=carry):
        carried = sample.maps["phases"].pixels[..., 0]
        drifts.append(np.abs(np.bincount(carried.ravel()) / carried.size - shares).max())
        growths.append(abs(median_diameter(carried) / diameter - 1))
    print(f"grains: worst phase drift {100 * max(drifts):.2f} points, worst change in median size {max(growths):.1%}")
    if sheets:
        sample.save(sheets / "grains.png")


if __name__ == "__main__":
    cyclopts.run(main)
