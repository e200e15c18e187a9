import io

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from skimage import data

from preshape.errors import InputError
from preshape.io.colour import cicp_profile
from preshape.io.encoding import FORMATS
from preshape.io.metadata import Metadata, Resolution
from preshape.io.picture import Picture
from preshape.io.reading import read_map, read_picture

PHOTO = data.astronaut()[:64, 200:296].copy()
P3 = cicp_profile(bytes([12, 13, 0, 1]), grey=False)
PALETTE = np.uint8([[9, 9, 9, 255], [255, 0, 0, 255]])


@st.composite
def pictures(draw):
    dtype = np.dtype(draw(st.sampled_from(["uint8", "uint16", "float32", "int16", "int32", "uint32"])))
    shape = draw(st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 2, 3, 4, 5, 8])))
    pixels = draw(arrays(dtype, shape, elements={"allow_nan": False, "allow_infinity": False}))
    dpi = draw(st.sampled_from([None, (300, 300), (96, 600), (25400, 25400)]))
    return Picture(pixels, shape[2] in (2, 4) and draw(st.booleans()), Metadata(resolution=dpi and Resolution(*dpi)))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(pictures())
def test_the_default_format_loses_nothing(tmp_path_factory, picture):
    path = tmp_path_factory.getbasetemp() / f"round [trip]{picture.suffix()}"
    picture.save(path)
    back = read_map(path)
    np.testing.assert_array_equal(back.pixels, picture.pixels, strict=True)
    assert (back.alpha, back.dpi) == (picture.alpha, picture.dpi)


@pytest.mark.parametrize("dtype", ["uint16", "float32", "int32"])
@pytest.mark.parametrize("bands", [3, 8])
def test_tifffile_reads_the_same_values(dtype, bands):
    pixels = np.random.default_rng(0).uniform(0, 60000, (9, 11, bands)).astype(dtype)
    written = tifffile.imread(io.BytesIO(Picture(pixels).encode(".tif")))
    np.testing.assert_array_equal(written, pixels, strict=True)


@pytest.mark.parametrize("format", FORMATS)
def test_profile_and_dpi_survive_but_private_data_does_not(tmp_path, format):
    exif = Image.Exif()
    exif[0x010F], exif[0x8298] = "SecretMaker", "SecretAuthor"
    exif.get_ifd(0x8825)[2] = (48.0, 51.0, 30.0)
    options = {"exif": exif, "xmp": b"<x>SecretPlace</x>", "icc_profile": P3, "dpi": (300, 300)}
    Image.fromarray(PHOTO).save(tmp_path / "phone.jpg", **options)
    picture = read_picture(tmp_path / "phone.jpg")
    written = picture.encode(format)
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
    with Image.open(io.BytesIO(picture.encode(format))) as image:
        assert np.abs(np.array(image.convert("L")).astype(int) - PHOTO[..., 0]).mean() < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_palette_map_keeps_its_indices_even_past_the_palette(suffix):
    indices, palette = np.uint8([[0, 1, 1], [1, 0, 40]]), bytes([9, 9, 9, 255, 0, 0])
    with Image.open(io.BytesIO(Picture(indices).with_metadata(palette=PALETTE).encode(suffix))) as image:
        np.testing.assert_array_equal(image, indices)
        assert bytes(image.getpalette()[:6]) == palette


@pytest.mark.parametrize(
    ("picture", "format", "cause"),
    [
        (Picture(PHOTO), "psd", "png, tiff, jpeg, webp, avif, not 'psd'"),
        (Picture(np.zeros((2, 2, 5), np.uint8)), "png", "5 bands"),
        (Picture(np.zeros((2, 2, 4), np.uint8), alpha=True), "jpeg", "alpha"),
        (Picture(np.zeros((2, 2), np.float32)), "png", "float32"),
        (Picture(np.zeros((2, 2), np.uint8)).with_metadata(palette=PALETTE), "webp", "labels"),
        (Picture(np.zeros((2, 20000), np.uint8)), "webp", "20000x2"),
    ],
)
def test_a_format_that_cannot_serve_is_refused(picture, format, cause):
    with pytest.raises(InputError, match=cause):
        picture.suffix(format)


def test_png_is_the_default_where_it_is_exact():
    dtypes = ("uint8", "uint16", "float32")
    assert [Picture(PHOTO.astype(dtype)).suffix() for dtype in dtypes] == [".png", ".png", ".tif"]
