"""Values that are data: no-data, scales, places on a map, labels, palettes and linear light."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

import preshape
from preshape.apps.cli import run

Y, X = np.indices((96, 128))
HOLE, LAKE = (abs(Y - 60) < 8) & (abs(X - 90) < 9), np.hypot(Y - 30, X - 40) < 14
HILLS = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=Y.shape), 5)
HEIGHTS = (800 + 3000 * HILLS).astype(np.float32)
GEO = [
    (33550, "d", 3, (30.0, 30.0, 0.0)),
    (33922, "d", 6, (0.0, 0.0, 0.0, 500_000.0, 4_100_000.0, 0.0)),
    (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)),
]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(HOLE).save("hole.png")


def made(command, folder=""):
    """The files that a command writes."""
    out = f"out{len([*Path().iterdir()])}"
    assert run([*command.split(), "--preset", "draft", "-o", out]) == 0
    return sorted(Path(out, folder).glob("*.*"))


def tags(path):
    with tifffile.TiffFile(path) as tiff:
        return {tag.code: tag.value for tag in tiff.pages.first.tags}


@pytest.mark.usefixtures("short_search")
@pytest.mark.parametrize(
    ("dtype", "nodata"), [("f4", -9999), ("f4", np.nan), ("f8", -1e308), ("i2", -32768), ("u2", 0)]
)
@pytest.mark.parametrize(
    "command", ["generate a.tif -n 2", "outpaint a.tif --left 40", "vary a.tif --box 10,5,70,60 -n 1"]
)
def test_no_data_stays_exact_and_tagged_and_touches_no_other_value(dtype, nodata, command):
    heights = HEIGHTS.astype(dtype)
    heights[LAKE] = nodata
    tifffile.imwrite("a.tif", heights, extratags=[(42113, "s", 0, str(nodata))])
    for path in made(command):
        result = tifffile.imread(path)
        missing = np.isnan(result) | (result == nodata)
        assert result.dtype == dtype
        assert 0.3 * LAKE.sum() < missing.sum() < 3 * LAKE.sum()
        assert heights[~LAKE].min() <= result[~missing].min() <= result[~missing].max() <= heights[~LAKE].max()
        np.testing.assert_equal(float(tags(path)[42113]), nodata)


def test_the_no_data_value_does_not_enter_the_scale_or_the_blending():
    low, lower = (preshape.Model(np.where(LAKE, value, HEIGHTS), "draft").generate()[0] for value in (-9999, -99999))
    assert np.array_equal(low.pixels, np.where(lower.pixels == -99999, -9999, lower.pixels))


def test_a_carried_map_keeps_its_no_data(model):
    tifffile.imwrite("heights.tif", np.where(LAKE, -9999, HEIGHTS), extratags=[(42113, "s", 0, "-9999")])
    (sample,) = model.generate(carry=["heights.tif"])
    result = sample.maps["heights"].pixels[..., 0]
    assert np.array_equal(result < HEIGHTS.min(), sample.source_map.fetch(LAKE))
    assert (result[result < HEIGHTS.min()] == -9999).all()


def test_a_geotiff_stays_in_its_place_unless_it_is_rearranged():
    tifffile.imwrite("a.tif", HEIGHTS.astype("u2"), extratags=GEO)
    (filled,) = made("fill a.tif --mask hole.png")
    assert [tags(filled)[code] for code, *_ in GEO] == [value for *_, value in GEO]
    (wider,) = made("outpaint a.tif --left 10 --top 4")
    assert tags(wider)[33922] == (0, 0, 0, 500_000 - 300, 4_100_000 + 120, 0)
    (rearranged,) = made("generate a.tif -n 1")
    assert not {33550, 33922, 34735} & tags(rearranged).keys()
    assert (tags(rearranged)[282], tags(rearranged)[270]) == ((1, 30), "ImageJ=1.11a\nunit=m")


@pytest.mark.parametrize(
    ("options", "unit"),
    [
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "micron"}}, "micron"),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.5}}, "nm"),
    ],
)
def test_the_pixel_size_keeps_its_unit_also_through_a_model_file(options, unit):
    tifffile.imwrite("a.tif", HEIGHTS.astype("u2"), **options)
    preshape.Model("a.tif", "draft").save("a.safetensors")
    for source in ("a.tif", "a.safetensors"):
        with tifffile.TiffFile(made(f"generate {source} -n 1")[0]) as tiff:
            assert (tiff.pages.first.resolution, tiff.imagej_metadata["unit"]) == ((2, 2), unit)


def test_nan_under_the_mask_is_filled_and_elsewhere_refused():
    model = preshape.Model(np.where(HOLE, np.nan, HEIGHTS), "draft")
    for (sample,) in (model.fill(HOLE), model.fill()):
        assert np.array_equal(sample.pixels[~HOLE, 0], HEIGHTS[~HOLE])
        assert HEIGHTS.min() <= sample.pixels.min() <= sample.pixels.max() <= HEIGHTS.max()
    for call in (model.generate, lambda: model.fill(LAKE)):
        with pytest.raises(preshape.InputError, match=r"255 of its values.* are NaN"):
            call()


@pytest.mark.parametrize("sun", [30, 30_000])
def test_a_sun_in_linear_light_leaves_the_sky_as_it_was(scene, sun):
    photo = ((scene / 255) ** 2.2).astype(np.float32)
    photo[np.hypot(Y - 20, X - 90) < 4] = sun, 0.9 * sun, 0.6 * sun
    blueness = photo[:40, :, 2] - photo[:40, :, 0]
    for sample in preshape.Model(photo, "draft").generate(4):
        sky = sample.pixels[:30][~ndimage.maximum_filter(sample.pixels[:30].max(2) > 2, 5)]
        assert (sky[:, 1] > sky[:, 0]).all()
        assert np.abs(sky[:, 2] - sky[:, 0] - np.median(blueness)).max() < 0.25
        assert (sample.pixels[80:, :, 2] < 0.2).all()


def test_a_sun_in_linear_light_does_not_stain_a_dark_sky():
    photo = np.array(Image.open(preshape.example_path("rocket")).resize((192, 128), Image.Resampling.BOX))
    photo, (y, x) = ((photo / 255) ** 2.2).astype(np.float32), np.mgrid[:128, :192]
    photo[np.hypot(y - 25, x - 125) < 3] = 30_000, 27_000, 18_000
    for sample in preshape.Model(photo, "draft").generate(6):
        sky = sample.pixels[:60].max(2)
        assert (sky[~ndimage.maximum_filter(sky > 2, 5)] > 0.3).mean() < 0.001  # only the rocket's tip is as bright


def test_a_boolean_tiff_selects_its_ones_and_keeps_its_labels(model, scene):
    tifffile.imwrite("mask.tif", HOLE)
    (sample,) = model.fill("mask.tif")
    assert np.array_equal(sample.pixels[~HOLE], scene[~HOLE])
    (sample,) = model.generate(carry=["mask.tif"])
    assert np.array_equal(sample.maps["mask"].pixels[..., 0], sample.source_map.fetch(HOLE))


def test_a_boolean_tiff_selects_its_ones_in_a_batch(scene):
    Path("pictures").mkdir()
    Image.fromarray(scene).save("pictures/a.png")
    tifffile.imwrite("mask.tif", HOLE)
    assert np.array_equal(np.array(Image.open(made("fill pictures --mask mask.tif")[0]))[~HOLE], scene[~HOLE])


@pytest.mark.parametrize("background", [(0, 0, 0), (255, 255, 255)])
@pytest.mark.parametrize("mode", ["P", "RGB"])
def test_every_class_of_a_mask_but_the_background_is_selected(model, scene, background, mode):
    classes = (HOLE * 1 + LAKE * 2 + ((X < 9) & (Y > 80)) * 7).astype(np.uint8)
    (mask := Image.fromarray(classes)).putpalette([*background, 128, 0, 0, 0, 60, 0, *[0] * 12, 128, 128, 128])
    mask.convert(mode).save("mask.png")
    (sample,) = model.fill("mask.png")
    assert np.array_equal(sample.source_map.index != np.arange(X.size).reshape(X.shape), classes > 0)


@pytest.mark.parametrize("command", ["erased.png --mask erased.png", "erased.png", "whole.png --mask erased.png"])
def test_an_erased_hole_is_filled(scene, command):
    Image.fromarray(scene).save("whole.png")
    Image.fromarray(np.dstack([scene, np.full(X.shape, 255, np.uint8)]) * ~HOLE[..., None]).save("erased.png")
    result = np.array(Image.open(made(f"fill {command}")[0]).convert("RGBA"))
    assert result[..., 3].min() == 255
    assert np.array_equal(result[~HOLE, :3], scene[~HOLE])
    assert np.abs(result[HOLE, :3].mean(0) - (60, 130, 50)).max() < 15


def test_a_height_map_in_a_grey_palette_is_continuous_and_the_command_says_so(scene, capsys):
    heights = np.interp(HILLS, (HILLS.min(), HILLS.max()), (0, 255)).astype(np.uint8)
    Image.fromarray(scene).save("a.png")
    (indexed := Image.fromarray(255 - heights)).putpalette(np.arange(256, dtype=np.uint8)[::-1].repeat(3).tobytes())
    indexed.save("heights.png")
    (result,) = made("generate a.png -n 1 --carry heights.png", "heights/")
    assert "heights.png is carried as continuous values" in capsys.readouterr().err
    Image.fromarray(heights).save("heights.png")
    (plain,) = made("generate a.png -n 1 --carry-values heights.png", "heights/")
    assert np.array_equal(Image.open(result).convert("L"), Image.open(plain))


@pytest.mark.parametrize("colours", [2, 6, 200])
@pytest.mark.parametrize(
    "command", ["generate a.png -n 1 --tile xy", "fill a.png --mask hole.png", "vary a.png --box 9,9,90,90"]
)
def test_indexed_art_keeps_its_colours_and_its_palette(colours, command):
    palette = np.random.default_rng(0).integers(0, 256, 3 * colours, np.uint8).tobytes()
    art = Image.fromarray(np.interp(HILLS, (HILLS.min(), HILLS.max()), (0, colours - 0.1)).astype(np.uint8))
    art.putpalette(palette)
    art.save("a.png")
    with Image.open(made(command)[0]) as result:
        assert (result.mode, bytes(result.getpalette() or ())) == ("P", palette)
