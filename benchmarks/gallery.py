"""Make the pictures of the README and of the pages on the engine's tasks. No seed is picked by eye.

python benchmarks/gallery.py
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import color, data, filters, measure

import preshape

FOLDER = Path(__file__).parent.parent / "docs" / "pictures"
GAP = 4


def strip(pictures: list, height: int) -> Image.Image:
    """Side by side, at one height."""
    shown = [preshape.Picture(np.asarray(each)).to_pil().convert("RGB") for each in pictures]
    shown = [each.resize((round(each.width * height / each.height), height)) for each in shown]
    gap = np.full((height, GAP, 3), 255, np.uint8)
    return Image.fromarray(np.hstack([part for each in shown for part in (gap, each)][1:]))


def save(name: str, *rows: list, height: int = 200) -> None:
    strips = [strip(row, height) for row in rows]
    page = Image.new("RGB", (max(each.width for each in strips), len(rows) * (height + GAP) - GAP), "white")
    for number, each in enumerate(strips):
        page.paste(each, (0, number * (height + GAP)))
    page.save(FOLDER / f"{name}.jpg", quality=85)


def box(model: preshape.Model, left: float, top: float, right: float, bottom: float) -> np.ndarray:
    width, height = model.picture.size
    mask = np.zeros((height, width), bool)
    mask[int(top * height) : int(bottom * height), int(left * width) : int(right * width)] = True
    return mask


def tinted(model: preshape.Model, mask: np.ndarray) -> np.ndarray:
    shown = np.asarray(model.picture.to_pil())
    return np.where(mask[..., None], shown // 2 + np.array([127, 0, 64], np.uint8), shown)


def main() -> None:
    rocket, gravel, coins = (preshape.learn(preshape.example_path(name)) for name in ("rocket", "gravel", "coins"))
    wide = {"size": "150%x100%"}
    save(
        "variations",
        [rocket.picture, *rocket.generate(3)],
        [coins.picture, *coins.generate(2), gravel.picture, *gravel.generate(**wide)],
        height=180,
    )
    save("variety", [coins.picture, *(coins.generate(variety=level)[0] for level in (0.1, 0.4, 0.7, 1))], height=160)
    save("outpaint", [rocket.picture, *rocket.outpaint(left="50%", right="50%")])
    save("size", [rocket.picture, *rocket.generate(size="65%x100%"), *rocket.generate(size="170%x100%")])
    tile = gravel.generate(tile="xy")[0]
    save("tile", [gravel.picture, tile, np.tile(tile.pixels, (2, 3, 1))], height=260)
    paving = preshape.Model(data.brick(), "draft")
    save("pattern", [paving.picture, np.tile(paving.generate(tile="xy")[0].pixels, (2, 3, 1))], height=260)
    craft, tower = box(rocket, 0.44, 0.27, 0.57, 1), box(rocket, 0.26, 0.25, 0.38, 0.96)
    save("keep", [tinted(rocket, craft), *rocket.generate(2, keep=craft), *rocket.generate(avoid=craft)], height=170)
    save("fill", [tinted(rocket, tower), *rocket.fill(tower)])

    save("move", [tinted(rocket, tower), *rocket.move(tower, "28%,2%", scale=0.9)])
    save("resize", [rocket.picture, rocket.resize("60%x100%"), rocket.resize(aspect="9:16")])

    grey = coins.picture.pixels[..., 0]
    numbers = measure.label(ndimage.binary_opening(ndimage.binary_fill_holes(filters.sobel(grey) > 0.06), iterations=6))
    (sample,) = coins.generate(carry=[preshape.Carry(numbers, "instances", "coins")], **wide)
    maps = [(color.label2rgb(each) * 255).astype(np.uint8) for each in (numbers, sample.maps["coins"].pixels[..., 0])]
    save("carry", [coins.picture, maps[0], sample, maps[1]], height=160)

    sketch = Image.new("RGB", (300, 200), (30, 50, 110))
    ImageDraw.Draw(sketch).rectangle((0, 185, 300, 200), (230, 140, 40))
    for x, top in ((60, 90), (150, 30), (235, 70)):
        ImageDraw.Draw(sketch).rectangle((x - 6, top, x + 6, 185), (240, 230, 200))
    save("paint", [rocket.picture, sketch, *rocket.paint(sketch)])
    edited = rocket.picture.pixels.copy()
    edited[np.roll(craft, 40, 1)] = edited[craft]
    save("edit", [rocket.picture, edited, *rocket.edit(edited)])


if __name__ == "__main__":
    main()
