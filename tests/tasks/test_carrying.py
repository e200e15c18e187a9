import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import filters

import preshape
from preshape import Carry
from preshape.tasks.carrying import read_maps, renumbered

Y, X = np.indices((96, 128))


def beside_a_seam(source_map):
    mask = np.zeros(source_map.shape, bool)
    mask[tuple(source_map.seams.first.T)] = mask[tuple(source_map.seams.second.T)] = True
    return mask


def test_labels_still_fit_the_sample():
    model = preshape.Model(preshape.example_path("gravel"), "draft")
    threshold = filters.threshold_otsu(model.picture.pixels)
    (sample,) = model.generate(carry=[Carry((model.picture.pixels > threshold).astype(np.uint8) * 7, name="stones")])
    seen, carried = sample.pixels > threshold, sample.maps["stones"].pixels == 7
    assert set(np.unique(sample.maps["stones"])) == {0, 7}
    assert (seen & carried).sum() / (seen | carried).sum() > 0.95


def test_a_palette_survives(model, tmp_path):
    indexed = Image.fromarray((Y // 48 * 3).astype(np.uint8))
    indexed.putpalette(bytes(range(12)))
    indexed.save(tmp_path / "classes.png")
    model.generate(carry=[tmp_path / "classes.png"])[0].maps["classes"].save(tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as written:
        assert written.getpalette()[:12] == list(range(12))
        assert set(np.unique(written)) == {0, 3}


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_continuous_map_keeps_its_depth_and_has_no_cliff_at_a_seam(model, dtype):
    height = (20_000 + 9_000 * np.sin(Y / 30) + 20 * X + 0.25).astype(dtype)
    (sample,) = model.generate(carry=[Carry(height, name="height")])
    result, fetched = sample.maps["height"].pixels[..., 0], sample.source_map.fetch(height)
    cliff, unblended = (np.abs(np.diff(each.astype(float), axis=1)).max() for each in (result, fetched))
    assert result.dtype == dtype
    assert cliff < unblended / 3


def test_labels_steer_the_cuts_round_what_they_mark():
    plain = np.random.default_rng(0).integers(100, 156, (96, 128), np.uint8)
    marked = ((Y % 32 - 16) ** 2 + (X % 32 - 16) ** 2 < 100).astype(np.uint8)
    model = preshape.Model(plain, "draft")

    def cut_through(samples):
        return sum((beside_a_seam(s.source_map.inner) & (s.source_map.fetch(marked) > 0)).sum() for s in samples)

    assert cut_through(model.generate(3, carry=[marked])) < cut_through(model.generate(3)) / 5


def test_an_instance_that_appears_again_gets_a_new_number():
    numbers = np.array([[5, 5, 0, 5, 9, 5]], np.uint16)
    pieces = np.array([[1, 1, 1, 0, 0, 2]])
    assert renumbered(numbers, pieces, 10).tolist() == [[5, 5, 0, 10, 9, 11]]
    assert renumbered(numbers, pieces, 65_535).tolist() == [[5, 5, 0, 65_535, 9, 65_536]]


def test_each_ball_on_a_wide_sample_is_its_own_instance(model):
    ball = ((Y - 68) ** 2 + (X - 50) ** 2 < 49).astype(np.uint8) * 255
    numbers = model.generate(size="400%x100%", carry=[Carry(ball, "instances", "balls")])[0].maps["balls"].pixels
    assert len(np.unique(numbers)) - 1 == ndimage.label(numbers[..., 0])[1] > 1


@pytest.mark.parametrize(
    ("pixels", "kind"),
    [
        ((X > 50).astype(np.uint8), "labels"),
        ((X > 50).astype(np.float32), "labels"),
        (
            np.random.default_rng(0).permutation(192).astype(np.uint16).reshape(12, 16).repeat(8, 0).repeat(8, 1),
            "labels",
        ),
        (np.random.default_rng(0).integers(0, 255, X.shape, np.uint8), "values"),
        ((Y / 7).astype(np.float32), "values"),
        ((X // 4).astype(np.uint8), None),
        ((Y * 2).astype(np.uint8), "values"),
    ],
)
def test_a_maps_kind_is_read_from_it_or_asked_for(pixels, kind):
    if kind:
        assert read_maps([pixels], (128, 96))[0].kind == kind
    else:
        with pytest.raises(preshape.InputError, match="--carry-labels"):
            read_maps([pixels], (128, 96))


@pytest.mark.parametrize("names", [("a", "A"), ("../up",), ("..",)])
def test_each_map_needs_a_safe_folder_of_its_own(names):
    with pytest.raises(preshape.InputError, match="folder"):
        read_maps([Carry(X > 5, name=name) for name in names], (128, 96))
