"""Make the pictures of docs/objects.md, from scikit-image's cat (Stefan van der Walt, CC0) and the bundled rocket.

python benchmarks/gallery_objects.py docs/pictures
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

from preshape import Model
from preshape.examples import example_path
from preshape.io.picture import Picture
from preshape.io.sheet import contact_sheet

HEAD, ROCKET = (40, 8, 232, 180), (168, 56, 232, 267)


def with_box(picture: Picture, box: tuple[int, int, int, int]) -> Picture:
    image = picture.to_pil()
    ImageDraw.Draw(image).rectangle(box, outline="yellow")
    return Picture(np.array(image))


def save_row(pictures: Iterable[Picture], path: Path) -> None:
    contact_sheet(pictures, cell=270).to_pil().save(path, quality=88)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    photo = Image.fromarray(data.chelsea()).resize((270, 180), Image.Resampling.LANCZOS)
    model = Model(photo)
    samples = model.vary([HEAD], 3)
    save_row([with_box(model.picture, HEAD), *samples], out / "object-vary.jpg")
    launch = Model(example_path("rocket"))
    varied = launch.vary([ROCKET], 3, background="vary")
    save_row([with_box(launch.picture, ROCKET), *varied], out / "object-background.jpg")
    model.animate([HEAD], frames=30).save(out / "object-loop.webp")


if __name__ == "__main__":
    main()
