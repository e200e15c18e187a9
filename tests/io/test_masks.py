import numpy as np
import pytest
from PIL import Image

from preshape.errors import InputError
from preshape.io.masks import read_mask

DISC = np.hypot(*np.mgrid[-20:20, -25:35]) < 13
SIZE = (60, 40)
KINDS = {
    "white.png": DISC * np.uint8(255),
    "one-bit.png": DISC,
    "ones.png": DISC.astype(np.uint8),
    "ones-16.png": DISC.astype(np.uint16),
    "classes.png": DISC * np.resize(np.uint8([1, 2, 7]), DISC.shape),
    "float.tif": DISC.astype(np.float32),
    "ringing.jpg": DISC * np.uint8(255),
    "red.png": DISC[..., None] * np.uint8([128, 0, 0]),
    "black-strokes.png": DISC[..., None] * np.uint8([0, 0, 0, 255]),
    "faint-strokes.png": np.where(DISC[..., None], np.uint8([255, 0, 0, 90]), np.uint8([255, 255, 255, 0])),
    "opaque-alpha.png": np.where(DISC[..., None], np.uint8(255), np.uint8([0, 0, 0, 255])),
}


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_mask_selects_the_disc(tmp_path, name):
    Image.fromarray(KINDS[name]).save(tmp_path / name, **({"quality": 40} if name.endswith("jpg") else {}))
    for source in (tmp_path / name, KINDS[name]):
        np.testing.assert_array_equal(read_mask(source, SIZE, "keep"), DISC, strict=True)


@pytest.mark.parametrize(
    ("pixel", "cause"),
    [([0], "is empty"), ([255, 255, 255, 0], "is empty"), ([1], "selects everything"), ([255], "selects everything")],
)
def test_empty_and_full_masks_are_refused(pixel, cause):
    with pytest.raises(InputError, match=f"the avoid mask {cause}"):
        read_mask(np.tile(np.uint8(pixel), (40, 60, 1)), SIZE, "avoid")


def test_another_size_is_refused_with_both_sizes():
    with pytest.raises(InputError, match="is 60x40, but the picture is 120x80"):
        read_mask(DISC, (120, 80), "keep")
