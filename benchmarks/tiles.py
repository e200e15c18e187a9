"""Make tiles of each picture, measure their banding, and draw each three times over.

python benchmarks/tiles.py OUT PICTURES...
"""

from pathlib import Path

import cyclopts
import numpy as np
from PIL import Image
from scipy import ndimage

from preshape import Model, Picture
from preshape.io.sheet import contact_sheet, repeated


def banding(tile: Picture) -> float:
    """The deviation of its grey levels, blurred with wrapping at sigma 12 on 128x128, over their mean."""
    greys = np.array(tile.to_pil().convert("L").resize((128, 128), Image.Resampling.BOX), float)
    slow = ndimage.gaussian_filter(greys, 12, mode="wrap")
    return slow.std() / slow.mean()


def main(out: Path, *pictures: Path, samples: int = 4) -> None:
    for path in pictures:
        tiles = Model(path, "draft").generate(samples, tile="xy")
        print(f"{path.name}: banding at most {max(map(banding, tiles)):.3f}")
        tiles[0].save(out / f"{path.stem}.png")
        contact_sheet([repeated(each, each.wrap, 768) for each in tiles], 2, 768).save(out / f"{path.stem}-sheet.png")


if __name__ == "__main__":
    cyclopts.run(main)
