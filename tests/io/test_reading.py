import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps
from skimage import data

from preshape.errors import InputError
from preshape.io.colour import cicp_profile
from preshape.io.reading import pictures_in, read_map, read_picture

PHOTO = data.astronaut()[::4, 64:448:4].copy()
GREY = PHOTO[..., 1].copy()
WIDE = np.random.default_rng(0).integers(0, 65536, (20, 30, 8), np.uint16)


def saved(folder, name, image, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(folder / name, **options)
    return folder / name


def refusal(source):
    with pytest.raises(InputError) as caught:
        read_picture(source)
    message = str(caught.value)
    assert "\n" not in message
    assert str(source) in message
    return message


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("a.png", {}, 0),
        ("a.bmp", {}, 0),
        ("a.gif", {}, 0),
        ("a.tif", {"compression": "tiff_lzw"}, 0),
        ("a.webp", {"lossless": True}, 0),
        ("a.avif", {"speed": 10, "subsampling": "4:4:4"}, 1),
        ("a.jpg", {"progressive": True}, 0.5),
        ("A.PNG", {}, 0),
        ("really a png.jpg", {"format": "png"}, 0),
        ("really a bitmap.png", {"format": "bmp"}, 0),
        ("été 照片 [1].png", {}, 0),
        ("photo.png[shrink=2]", {"format": "png"}, 0),
    ],
)
def test_files_decode_as_pillow_shows_them(tmp_path, name, options, tolerance):
    path = saved(tmp_path, name, PHOTO, **options)
    picture = read_picture(path)
    with Image.open(path) as shown:
        assert np.abs(picture.pixels.astype(int) - np.array(shown.convert("RGB"))).mean() <= tolerance
        assert picture.dpi == ((96, 96) if shown.format == "BMP" else None)
    assert (picture.name, picture.size) == (path.stem, (96, 128))


@pytest.mark.parametrize(("mode", "shown"), [("1", "L"), ("L", "L"), ("P", "RGB"), ("LA", "LA"), ("RGBA", "RGBA")])
def test_png_modes_from_file_and_from_pil(tmp_path, mode, shown):
    image = Image.fromarray(np.dstack([PHOTO, GREY]) if "A" in mode else PHOTO).convert(mode)
    for source in (image, saved(tmp_path, "a.png", image)):
        picture = read_picture(source)
        np.testing.assert_array_equal(picture.pixels, np.atleast_3d(image.convert(shown)))
        assert picture.alpha == ("A" in mode)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_exif_rotation_is_applied(tmp_path, orientation, name):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = saved(tmp_path, name, PHOTO, exif=exif, lossless=True)
    with Image.open(path) as image:
        upright = np.array(ImageOps.exif_transpose(image))
        for source in (path, image):
            np.testing.assert_allclose(read_picture(source).pixels.astype(int), upright, atol=2)


def test_rotation_swaps_an_uneven_dpi(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert read_picture(saved(tmp_path, "a.png", PHOTO, exif=exif, dpi=(300, 150))).dpi == (150, 300)


def test_untagged_cmyk_gives_back_the_colours(tmp_path):
    image = Image.fromarray(PHOTO).convert("CMYK")
    for source in (image, saved(tmp_path, "a.jpg", image, quality=100), saved(tmp_path, "a.tif", image)):
        picture = read_picture(source)
        assert np.abs(picture.pixels.astype(int) - PHOTO).mean() < 1
        assert not picture.alpha


def ink_profile():
    """A CMYK printer's profile whose table gives each mix of full inks a colour of its own."""
    corners = np.random.default_rng(0).integers((20000, 27000, 27000), (62000, 38000, 38000), (16, 3))
    ramps, matrix = np.array([0, 65535], ">u2").tobytes(), (np.eye(3) * 65536).astype(">i4").tobytes()
    table = b"mft2\0\0\0\0\4\3\2\0" + matrix + b"\0\2\0\2" + ramps * 4 + corners.astype(">u2").tobytes() + ramps * 3
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x3i48x", 144 + len(table), 0x2100000, b"prtr", b"CMYK", b"Lab ", b"acsp", 63190, 65536, 54061
    )
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_tagged_cmyk_goes_through_its_profile(tmp_path, name):
    path = saved(tmp_path, name, Image.fromarray(PHOTO).convert("CMYK"), icc_profile=ink_profile())
    with Image.open(path) as image:
        profile, srgb = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        expected = ImageCms.profileToProfile(image, profile, srgb, ImageCms.Intent.RELATIVE_COLORIMETRIC, "RGB")
    picture = read_picture(path)
    assert (
        np.abs(picture.pixels.astype(int) - np.array(expected)).mean()
        < 2
        < np.abs(picture.pixels - PHOTO.astype(int)).mean()
    )
    assert picture.profile is None


def test_lab_becomes_srgb(tmp_path):
    lab = ImageCms.profileToProfile(
        Image.fromarray(PHOTO), *map(ImageCms.createProfile, ("sRGB", "LAB")), outputMode="LAB"
    )
    for source in (lab, saved(tmp_path, "a.tif", lab)):
        assert np.abs(read_picture(source).pixels - PHOTO.astype(int)).mean() < 2


def test_wide_gamut_keeps_its_values_and_is_converted_only_for_viewing(tmp_path):
    p3 = cicp_profile(bytes([12, 13, 0, 1]), grey=False)
    wide = ImageCms.profileToProfile(Image.fromarray(PHOTO), ImageCms.createProfile("sRGB"), io.BytesIO(p3))
    picture = read_picture(saved(tmp_path, "p3.png", wide, icc_profile=p3))
    np.testing.assert_array_equal(picture.pixels, wide)
    assert picture.profile == p3
    assert np.abs(picture.pixels.astype(int) - PHOTO).max() > 10
    assert np.abs(np.array(picture.to_pil()).astype(int) - PHOTO).mean() < 0.5


@pytest.mark.parametrize("bands", [1, 3, 5, 8])
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
@pytest.mark.parametrize("layout", [{}, {"byteorder": ">"}, {"bigtiff": True}, {"tile": (16, 16)}])
def test_deep_and_many_band_tiffs_are_exact(tmp_path, bands, dtype, layout):
    pixels = WIDE[..., :bands].astype(dtype)
    planes = "contig" if bands > 1 else None
    tifffile.imwrite(
        tmp_path / "a.tif", pixels.squeeze(), photometric=2 if bands == 3 else 1, planarconfig=planes, **layout
    )
    picture = read_picture(tmp_path / "a.tif")
    np.testing.assert_array_equal(picture.pixels, pixels, strict=True)
    assert not picture.alpha


@pytest.mark.parametrize(("extra", "alpha"), [("unassalpha", True), ("unspecified", False)])
def test_a_tiff_says_whether_its_fourth_band_is_alpha(tmp_path, extra, alpha):
    tifffile.imwrite(tmp_path / "a.tif", WIDE[..., :4], photometric="rgb", extrasamples=[extra])
    assert read_picture(tmp_path / "a.tif").alpha is alpha


@pytest.mark.parametrize("name", ["a.gif", "a.tif", "a.webp", "a.png"])
def test_first_page_is_used_with_a_warning(tmp_path, name):
    pages = [Image.fromarray(255 - GREY)]
    path = saved(tmp_path, name, GREY, save_all=True, append_images=pages, lossless=True)
    with pytest.warns(UserWarning, match="the first is used"):
        np.testing.assert_array_equal(read_picture(path).pixels[..., 0], GREY)


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.tif", "a.bmp"])
def test_a_palette_map_keeps_indices_even_where_colours_repeat(tmp_path, name):
    indices = (GREY // 64).astype(np.uint8)
    palette = bytes([0, 0, 0, 200, 0, 0, 200, 0, 0, 0, 90, 255])
    image = Image.fromarray(indices)
    image.putpalette(palette)
    path = saved(tmp_path, name, image, optimize=False)
    for source in (image, path):
        labels = read_map(source)
        np.testing.assert_array_equal(labels.pixels[..., 0], indices)
        assert labels.metadata.palette[:4, :3].tobytes() == palette
        np.testing.assert_array_equal(read_picture(labels).pixels, image.convert("RGB"))


@pytest.mark.parametrize(("dtype", "value"), [("int32", -(2**30) - 1), ("uint32", 2**32 - 1), ("int16", -7)])
def test_integer_maps_are_exact(tmp_path, dtype, value):
    labels = np.array([[0, 1], [2, value]], dtype)
    tifffile.imwrite(tmp_path / "a.tif", labels)
    np.testing.assert_array_equal(read_map(tmp_path / "a.tif").pixels[..., 0], labels, strict=True)
    np.testing.assert_array_equal(read_map(labels.astype(np.int64)).pixels[..., 0], labels)


@pytest.mark.parametrize(("dtype", "kept"), [("float64", "float32"), ("int64", "uint16")])
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_64_bit_tiffs_are_narrowed(tmp_path, dtype, kept, planes):
    pixels = WIDE[..., :3].astype(dtype)
    stored = pixels if planes == "contig" else pixels.transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", planarconfig=planes, resolution=(300, 300))
    picture = read_map(tmp_path / "a.tif")
    np.testing.assert_array_equal(picture.pixels, pixels.astype(kept), strict=True)
    assert picture.dpi == (300, 300)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:-100])
    assert "truncated" in refusal(tmp_path / "a.tif")


def test_a_cause_never_names_an_earlier_file(tmp_path):
    read_picture(saved(tmp_path, "earlier.avif", PHOTO[:16, :16]))
    path = saved(tmp_path, "a.jpg", PHOTO)
    path.write_bytes(path.read_bytes()[:2000])
    assert "earlier" not in refusal(path)


def test_arrays_become_standard_types_and_are_copied():
    assert read_picture(PHOTO.astype(np.int64)).digest() == read_picture(PHOTO).digest()
    np.testing.assert_array_equal(read_picture(PHOTO / 255).pixels, PHOTO / 255, strict=True)
    np.testing.assert_array_equal(read_picture(WIDE.astype(">u2")).pixels, WIDE, strict=True)
    np.testing.assert_array_equal(read_picture(GREY > 99).pixels[..., 0], np.where(GREY > 99, 255, 0))
    assert not np.shares_memory(read_picture(PHOTO).pixels, PHOTO)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((3, 100, 100)), "bands first"),
        (np.zeros(9), "shape"),
        (np.zeros((0, 4)), "no pixels"),
        (np.zeros((4, 4), complex), "complex"),
        (b"bytes", "not bytes"),
    ],
)
def test_unusable_objects_are_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        read_picture(source)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "avif", "gif", "bmp"])
def test_truncated_files_are_refused(tmp_path, suffix, capfd):
    path = saved(tmp_path, f"a.{suffix}", PHOTO)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "truncated" in refusal(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear reader, this is a letter.", "not a picture"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "HEIC is truncated"),
    ],
)
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "a.png").write_bytes(content)
    assert cause in refusal(tmp_path / "a.png")


def test_missing_files_folders_and_nan_are_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.png")
    assert "cannot be read" in refusal(tmp_path)
    tifffile.imwrite(tmp_path / "a.tif", np.array([[0, np.nan], [1, 2]], np.float32))
    assert "NaN" in refusal(tmp_path / "a.tif")


def test_the_pixel_limit_is_checked_from_the_header_alone(tmp_path):
    png = bytearray(saved(tmp_path, "a.png", GREY).read_bytes())
    png[16:24] = struct.pack(">II", 20000, 10000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    bitmap = bytearray(saved(tmp_path, "a.bmp", GREY).read_bytes())
    bitmap[18:26] = struct.pack("<II", 20000, 10000)
    for content in (png, bitmap):
        (tmp_path / "huge").write_bytes(content)
        assert "20000x10000 is past the limit of 100 megapixels" in refusal(tmp_path / "huge")


def test_a_rewritten_file_is_read_afresh(tmp_path):
    for pixels in (PHOTO, 255 - PHOTO):
        np.testing.assert_array_equal(read_picture(saved(tmp_path, "a.png", pixels)).pixels, pixels)


def test_a_folder_lists_only_visible_pictures(tmp_path):
    for name in ("b.JPG", "a.png", "._a.png", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "folder.png").mkdir()
    assert [path.name for path in pictures_in(tmp_path)] == ["a.png", "b.JPG"]


def test_file_modules_do_not_import_torch():
    modules = ", ".join(f"preshape.io.{name}" for name in ("cache", "masks", "sheet", "tiff"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True)
