"""Make the README's picture, and FRPSS's. It trains for some minutes. No seed is picked by eye.

python benchmarks/gallery_overview.py
"""

import numpy as np
from gallery import FOLDER, GAP, box, save, strip, tinted
from PIL import Image, ImageDraw
from skimage import data

import preshape

WIDTH, CAPTION = 1100, 30


def row(groups: dict[str, list]) -> Image.Image:
    """Pictures of one height that fill the width, with each group's caption above it."""
    aspects = [np.shape(each)[1] / np.shape(each)[0] for group in groups.values() for each in group]
    height = int((WIDTH - GAP * (len(aspects) - 1 + 4 * (len(groups) - 1))) / sum(aspects))
    page, left = Image.new("RGB", (WIDTH, CAPTION + height), "white"), 0
    for title, group in groups.items():
        ImageDraw.Draw(page).text((left, 8), title, "black", font_size=17)
        page.paste(shown := strip(group, height), (left, CAPTION))
        left += shown.width + 5 * GAP
    return page


def main() -> None:
    rocket = preshape.Model(preshape.example_path("rocket"))
    paper = preshape.Model(data.immunohistochemistry()[:340], "paper")
    man, paving, cup = (
        preshape.Model(data.camera()),
        preshape.Model(data.brick(), "draft"),
        preshape.Model(data.coffee()),
    )
    tower, painted = box(rocket, 0.26, 0.25, 0.38, 0.96), paper.generate(3)
    save("frpss", [paper.picture, *painted], [paper.picture, *paper.generate(3, full_size=True)], height=170)
    rows = [
        {
            "Variations keep the subject whole": [man.picture, *man.generate(2)],
            "Removal": [tinted(rocket, tower), *rocket.fill(tower)],
        },
        {
            "A tile, repeated": [paving.picture, np.tile(paving.generate(tile="xy")[0].pixels, (2, 3, 1))],
            "A style from words": [cup.picture, *cup.stylize(text="Van Gogh style")],
        },
        {"FRPSS's networks paint new pictures": [paper.picture, *painted]},
    ]
    Image.fromarray(np.vstack([row(each) for each in rows])).save(FOLDER / "overview.jpg", quality=85)


if __name__ == "__main__":
    main()
