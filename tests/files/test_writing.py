import io

import numpy as np
import pytest
import pyvips
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from skimage import data

from preshape.errors import InputError
from preshape.files.picture import Picture
from preshape.files.reading import read_map, read_picture
from preshape.files.writing import FORMATS, encode_picture, suffix_for

PHOTO = data.astronaut()[:64, 200:296].copy()
P3 = pyvips.Image.new_from_array(PHOTO, interpretation="srgb").icc_transform("p3").get("icc-profile-data")


@st.composite
def pictures(draw):
    dtype = np.dtype(draw(st.sampled_from(["uint8", "uint16", "float32", "int16", "int32", "uint32"])))
    shape = draw(st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 2, 3, 4, 5, 8])))
    pixels = draw(arrays(dtype, shape, elements={"allow_nan": False, "allow_infinity": False}))
    dpi = draw(st.sampled_from([None, (300, 300), (96, 600), (25400, 25400)]))
    return Picture(pixels, alpha=shape[2] in (2, 4) and draw(st.booleans()), dpi=dpi)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(pictures())
def test_the_default_format_loses_nothing(tmp_path_factory, picture):
    path = tmp_path_factory.getbasetemp() / f"round [trip]{suffix_for(picture, None)}"
    picture.save(path)
    back = read_map(path)
    np.testing.assert_array_equal(back.pixels, picture.pixels, strict=True)
    assert (back.alpha, back.dpi) == (picture.alpha, picture.dpi)


@pytest.mark.parametrize("dtype", ["uint16", "float32", "int32"])
@pytest.mark.parametrize("bands", [3, 8])
def test_tifffile_reads_the_same_values(dtype, bands):
    pixels = np.random.default_rng(0).uniform(0, 60000, (9, 11, bands)).astype(dtype)
    written = tifffile.imread(io.BytesIO(encode_picture(Picture(pixels), ".tif")))
    np.testing.assert_array_equal(written, pixels, strict=True)


@pytest.mark.parametrize("format", FORMATS)
def test_profile_and_dpi_survive_but_private_data_does_not(tmp_path, format):
    exif = Image.Exif()
    exif[0x010F] = "SecretMaker"
    exif.get_ifd(0x8825)[2] = (48.0, 51.0, 30.0)
    options = {"exif": exif, "xmp": b"<x>SecretPlace</x>", "icc_profile": P3, "dpi": (300, 300)}
    Image.fromarray(PHOTO).save(tmp_path / "phone.jpg", **options)
    picture = read_picture(tmp_path / "phone.jpg")
    written = encode_picture(picture, suffix_for(picture, format))
    assert b"Secret" not in written
    with Image.open(io.BytesIO(written)) as image:
        assert (image.format.lower(), image.info["icc_profile"]) == (format, P3)
        assert 0x8825 not in image.getexif()
        assert np.abs(np.array(image).astype(int) - picture.pixels).mean() < 3
        if format in ("png", "tiff", "jpeg"):
            assert tuple(map(float, image.info["dpi"])) == pytest.approx((300, 300), abs=0.01)


@pytest.mark.parametrize("format", ["jpeg", "webp", "avif"])
def test_lossy_formats_scale_12_bit_data(format):
    picture = Picture(np.rint(PHOTO[..., :1] * (4095 / 255)).astype(np.uint16))
    with Image.open(io.BytesIO(encode_picture(picture, format))) as image:
        assert np.abs(np.array(image.convert("L")).astype(int) - PHOTO[..., 0]).mean() < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_palette_map_keeps_its_indices_even_past_the_palette(suffix):
    indices, palette = np.uint8([[0, 1, 1], [1, 0, 40]]), bytes([9, 9, 9, 255, 0, 0])
    with Image.open(io.BytesIO(encode_picture(Picture(indices, palette=palette), suffix))) as image:
        np.testing.assert_array_equal(image, indices)
        assert bytes(image.getpalette()[:6]) == palette


@pytest.mark.parametrize(
    ("picture", "format", "cause"),
    [
        (Picture(PHOTO), "psd", "png, tiff, jpeg, webp, avif, not 'psd'"),
        (Picture(np.zeros((2, 2, 5), np.uint8)), "png", "5 bands"),
        (Picture(np.zeros((2, 2, 4), np.uint8), alpha=True), "jpeg", "alpha"),
        (Picture(np.zeros((2, 2), np.float32)), "png", "float32"),
        (Picture(np.zeros((2, 2), np.uint8), palette=bytes(3)), "webp", "labels"),
        (Picture(np.zeros((2, 20000), np.uint8)), "webp", "20000x2"),
    ],
)
def test_a_format_that_cannot_serve_is_refused(picture, format, cause):
    with pytest.raises(InputError, match=cause):
        suffix_for(picture, format)


def test_png_is_the_default_where_it_is_exact():
    dtypes = ("uint8", "uint16", "float32")
    assert [suffix_for(Picture(PHOTO.astype(dtype)), None) for dtype in dtypes] == [".png", ".png", ".tif"]
