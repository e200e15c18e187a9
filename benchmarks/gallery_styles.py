"""Make the pictures of docs/styles.md, from CC0 and public-domain photographs in scikit-image.

python benchmarks/gallery_styles.py docs/pictures
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

from preshape import Model, Picture
from preshape.io.sheet import contact_sheet

CLOSE_UP = slice(400, 740), slice(700, 1210)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out

    def save(name: str, *pictures: Picture) -> None:
        contact_sheet(pictures, columns=3).save(out / f"style-{name}.jpg")

    rocket, coffee = Model(data.rocket()), Model(data.coffee())
    van_gogh = coffee.learn_style(text="Van Gogh style")
    save("text", coffee.picture, van_gogh.apply(coffee.picture))
    save("content", rocket.picture, *rocket.stylize(content="Sunset"))
    save("file", rocket.picture, *(van_gogh.apply(rocket.picture, strength) for strength in (0.5, 1)))
    large = van_gogh.apply(Image.fromarray(data.coffee()).resize((1920, 1280), Image.Resampling.LANCZOS))
    thumbnail = van_gogh.apply(Image.fromarray(data.coffee()).resize((406, 271), Image.Resampling.LANCZOS))
    blown_up = Picture(np.array(thumbnail.to_pil().resize(large.size, Image.Resampling.BICUBIC)))
    save("large", large, *(Picture(each.pixels[CLOSE_UP]) for each in (large, blown_up)))
    reference = Picture(data.immunohistochemistry()[:340])
    save("like", coffee.picture, reference, *coffee.stylize(like=reference))


if __name__ == "__main__":
    main()
