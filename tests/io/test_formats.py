"""Files as people and their programs really save them, through the public interface."""

import io
import os
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from skimage import data

import preshape
from preshape.apps.cli import run

PHOTO = data.chelsea()[60:252:3, 100:340:3].copy()
GREY = PHOTO[..., 1].copy()
HOLE = np.pad(np.ones((12, 12), bool), ((20, 32), (30, 38)))


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(source):
    return preshape.Model(source, "draft").picture


def refusal(source):
    with pytest.raises(preshape.InputError) as caught:
        read(source)
    return str(caught.value)


def filled(source, *options):
    """The file that `fill` writes."""
    Image.fromarray(HOLE).save("hole.png")
    assert run(["fill", source, "--mask", "hole.png", "--preset", "draft", "-o", "filled", *options]) == 0
    (path,) = Path("filled").iterdir()
    return path


def as_a_viewer_shows(path):
    with Image.open(path) as image:
        profile = image.info.get("icc_profile")
        srgb = (
            ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB")) if profile else image
        )
        return np.array(srgb.convert("RGB"), float)


def light(values):
    return np.where(values <= 10.3, values / 255 / 12.92, ((values / 255 + 0.055) / 1.055) ** 2.4)


def in_display_p3(values):
    linear = light(values) @ np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]).T
    return np.rint(255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)).astype(
        "u1"
    )


BANDS = np.dstack([PHOTO, 255 - PHOTO[..., :2]]).astype(np.uint16) * 200
TIFFS = {
    "grey bands, plane by plane": (BANDS, {"photometric": "minisblack", "planarconfig": "separate"}),
    "tiled planes": (PHOTO, {"photometric": "rgb", "planarconfig": "separate", "tile": (32, 32)}),
    "tiled LZMA": (PHOTO, {"tile": (32, 32), "compression": "lzma"}),
    "tiled ZSTD": (PHOTO, {"tile": (32, 32), "compression": "zstd"}),
    "stripped ZSTD": (PHOTO, {"compression": "zstd"}),
    "stripped LZMA": (PHOTO, {"compression": "lzma"}),
    "float64 with LZW": (GREY[..., None] / 7, {"compression": "lzw"}),
    "large integers": (GREY[..., None].astype(np.uint32) * 16_000_001, {}),
    **{f"{n} bits": (GREY[..., None].astype(np.uint16) << (n - 8), {"bitspersample": n}) for n in (10, 12, 14)},
}


@pytest.mark.parametrize("kind", TIFFS)
def test_a_valid_tiff_is_read_exactly_and_fill_keeps_it_so(kind):
    pixels, options = TIFFS[kind]
    stored = np.moveaxis(pixels, 2, 0) if options.get("planarconfig") == "separate" else pixels.squeeze()
    tifffile.imwrite("a.tif", stored, **options)
    np.testing.assert_array_equal(read("a.tif").pixels, pixels, strict=True)
    np.testing.assert_array_equal(read(filled("a.tif")).pixels[~HOLE], pixels[~HOLE])


def test_one_compressed_strip_of_over_50_megabytes_is_read():
    pixels = np.random.default_rng(0).integers(0, 256, (4300, 4100, 3), np.uint8)
    tifffile.imwrite("a.tif", pixels, compression="zlib", compressionargs={"level": 0}, rowsperstrip=4300)
    assert np.array_equal(read("a.tif").pixels, pixels)


def test_a_palette_of_16_bits_is_read():
    table = np.random.default_rng(0).integers(0, 65536, (3, 65536), np.uint16)
    tifffile.imwrite("a.tif", GREY * np.uint16(200), photometric="palette", colormap=table)
    np.testing.assert_array_equal(read("a.tif").pixels, table.T[GREY * np.uint16(200)])


@pytest.mark.parametrize("compression", ["group3", "group4"])
def test_a_fax_is_read_as_a_viewer_shows_it(compression):
    page = np.tile(GREY > 120, (1, 40))
    page[30:40] = True  # a run longer than one code holds
    Image.fromarray(page).save("a.tif", compression=compression)
    np.testing.assert_array_equal(read("a.tif").pixels[..., 0], page * 255)


def test_channels_that_imagej_stores_as_pages_are_bands():
    tifffile.imwrite("a.tif", np.moveaxis(BANDS, 2, 0), imagej=True, metadata={"axes": "CYX"})
    np.testing.assert_array_equal(read("a.tif").pixels, BANDS)


def test_pages_that_run_in_a_circle_end():
    tifffile.imwrite("a.tif", GREY)
    with tifffile.TiffFile("a.tif") as tiff:
        start, link = tiff.pages.first.offset, tiff.pages.next_page_offset
    with Path("a.tif").open("r+b") as file:
        file.seek(link)
        file.write(struct.pack("<I", start))
    np.testing.assert_array_equal(read("a.tif").pixels[..., 0], GREY)


@pytest.mark.parametrize("layout", [{"tile": (32, 32)}, {"tile": (32, 32), "compression": "zlib"}, {"rowsperstrip": 8}])
def test_a_tiff_cut_short_is_refused(layout):
    tifffile.imwrite("a.tif", PHOTO, **layout)
    os.truncate("a.tif", Path("a.tif").stat().st_size * 6 // 10)
    assert "truncated" in refusal("a.tif")


def test_a_kind_that_cannot_be_read_is_named_and_not_called_damaged():
    tifffile.imwrite("a.tif", PHOTO)
    with tifffile.TiffFile("a.tif", mode="r+") as tiff:
        tiff.pages.first.tags["Compression"].overwrite(32809)
    assert refusal("a.tif") == "a.tif: this kind of TIFF is not supported (compression THUNDERSCAN, colour model RGB)"


def test_a_bmp_with_32_bit_fields_in_any_order_is_read():
    words = PHOTO[::-1].astype("<u4") << np.uint32([24, 4, 16])
    info = struct.pack("<IiiHHIIiiII3I", 40, 80, 64, 1, 32, 3, 0, 0, 0, 0, 0, 0xFF << 24, 0xFF << 4, 0xFF << 16)
    with Path("a.bmp").open("wb") as file:
        file.write(struct.pack("<2sI4xI", b"BM", 66 + 80 * 64 * 4, 66) + info + words.sum(2, "<u4").tobytes())
    np.testing.assert_array_equal(read("a.bmp").pixels, PHOTO)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_float64_tiff_is_turned_upright(orientation):
    tifffile.imwrite("a.tif", GREY / 256, extratags=[(274, "H", 1, orientation)])
    (image := Image.fromarray(GREY)).getexif()[274] = orientation
    np.testing.assert_array_equal(read("a.tif").pixels[..., 0] * 256, ImageOps.exif_transpose(image))


@pytest.mark.parametrize(("dtype", "bands"), [("f8", 3), ("f4", 1), ("f4", 3)])
def test_premultiplied_floats_are_divided_by_their_alpha(dtype, bands):
    pixels = np.full((30, 30, bands + 1), [0.4] * bands + [0.5], dtype)
    tifffile.imwrite("a.tif", pixels, photometric=2 if bands == 3 else 1, extrasamples=["assocalpha"], planarconfig=1)
    np.testing.assert_allclose(read("a.tif").pixels[0, 0], [0.8] * bands + [0.5], rtol=1e-6)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_half_a_jpeg_with_its_end_marker_is_refused(options):
    Image.fromarray(PHOTO).save("a.jpg", quality=95, **options)
    os.truncate("a.jpg", Path("a.jpg").stat().st_size // 2)
    with Path("a.jpg").open("ab") as file:
        file.write(b"\xff\xd9")
    assert "truncated" in refusal("a.jpg")


def test_a_jpeg_with_a_harmless_quirk_is_read():
    Image.fromarray(PHOTO).save(clean := io.BytesIO(), "jpeg")
    with Path("a.jpg").open("wb") as file:
        file.write(clean.getvalue().replace(b"\xff\xda", b"\0\0\0\xff\xda", 1))
    np.testing.assert_array_equal(read("a.jpg").pixels, Image.open(clean))


def png_with(chunk, content, pixels):
    (info := PngImagePlugin.PngInfo()).add(chunk, content)
    Image.fromarray(pixels).save("a", "png", pnginfo=info)


def avif_with(pixels, **options):
    with Path("a").open("wb") as file:
        file.write(imagecodecs.avif_encode(pixels, 100, speed=10, **options))


COLOUR_SPACES = {
    "PNG with gamma 1": lambda: png_with(b"gAMA", struct.pack(">I", 100_000), np.rint(255 * light(PHOTO)).astype("u1")),
    "PNG with cICP": lambda: png_with(b"cICP", bytes([12, 13, 0, 1]), in_display_p3(PHOTO)),
    "AVIF with nclx": lambda: avif_with(in_display_p3(PHOTO), primaries=12, transfer=13),
    "AVIF in linear light": lambda: avif_with(np.rint(255 * light(PHOTO)).astype("u1"), primaries=1, transfer=8),
}


@pytest.mark.parametrize("kind", COLOUR_SPACES)
def test_a_colour_space_without_a_profile_looks_the_same_afterwards(kind):
    COLOUR_SPACES[kind]()
    assert np.abs(as_a_viewer_shows(filled("a")) - PHOTO)[~HOLE].mean() < 0.8


@pytest.mark.parametrize("bits", [10, 12])
def test_a_dark_deep_avif_stays_dark(bits):
    avif_with(np.rint(PHOTO // 5 * ((2**bits - 1) / 255)).astype("u2"), bitspersample=bits)
    assert np.abs(as_a_viewer_shows(filled("a", "--format", "jpeg")) - PHOTO // 5)[~HOLE].mean() < 1.5


def test_a_png_that_states_only_an_aspect_gets_no_dpi():
    Image.fromarray(PHOTO).save(plain := io.BytesIO(), "png")
    chunk = b"pHYs" + struct.pack(">IIB", 72, 144, 0)
    with Path("a.png").open("wb") as file:
        file.write(plain.getvalue()[:33] + b"\0\0\0\x09" + chunk + struct.pack(">I", zlib.crc32(chunk)))
        file.write(plain.getvalue()[33:])
    with Image.open(filled("a.png")) as image:
        assert image.info == {"aspect": (72, 144)}


def write_exr(path, pixels):
    import OpenEXR

    OpenEXR.File({}, {"RGB": pixels}).write(path)


def write_heic(path, pixels):
    import pillow_heif

    pillow_heif.from_bytes("RGB", (80, 64), pixels.tobytes()).save(path, quality=-1, chroma=444, matrix_coefficients=0)


def by_pillow(path, pixels):
    Image.fromarray(pixels).save(path)


def write_ppm(path, pixels):
    with Path(path).open("wb") as file:
        file.write(b"P6 80 64 65535\n" + pixels.astype(">u2").tobytes())


MORE_FORMATS = {
    "a.exr": (write_exr, (PHOTO / 7).astype("f4")),
    "a.hdr": (imagecodecs.imwrite, (PHOTO // 2 + 128).astype("f4") / 64),
    "a.tga": (by_pillow, PHOTO),
    "a.dds": (by_pillow, PHOTO),
    "a.ppm": (by_pillow, PHOTO),
    "deep.ppm": (write_ppm, BANDS[..., :3]),
    "a.jp2": (imagecodecs.imwrite, BANDS[..., :3].copy()),
    "a.heic": (write_heic, PHOTO),
}


@pytest.mark.parametrize("name", MORE_FORMATS)
def test_further_formats_are_read_and_refused_when_cut(name):
    write, pixels = MORE_FORMATS[name]
    write(name, pixels)
    np.testing.assert_array_equal(read(name).pixels, pixels, strict=True)
    os.truncate(name, Path(name).stat().st_size * 2 // 3)
    assert "truncated" in refusal(name)


def test_a_stack_of_pictures_is_refused_unless_it_is_said_to_be_bands():
    stack = np.random.default_rng(0).integers(0, 256, (31, 61, 57), np.uint8)
    assert "preshape.Picture(array)" in refusal(stack)
    assert read(preshape.Picture(stack)).pixels.shape == (31, 61, 57)


def test_a_latin_1_name_works():
    Image.fromarray(PHOTO).save(name := os.fsdecode(b"caf\xe9.png"))
    assert os.fsencode(filled(name)).startswith(b"filled/caf\xe9-")
    assert (
        run(["learn", name, "--preset", "draft"]) == run(["animate", name, "--frames", "2", "--preset", "draft"]) == 0
    )


@pytest.mark.parametrize("option", ["--seed", "-n", "--steps", "--working-size", "--jobs"])
def test_a_fraction_is_refused_where_a_whole_number_is_needed(option, capsys):
    Image.fromarray(PHOTO).save("a.png")
    assert run(["generate", "a.png", "--preset", "draft", option, "42.6"]) != 0
    assert "whole number" in " ".join(capsys.readouterr().err.replace("│", "").split())
    assert not Path("out").exists()


@pytest.mark.parametrize("format", ["png", "jpeg", "tiff", "webp", "avif"])
def test_date_and_copyright_stay_on_request_and_the_place_never_does(format):
    exif = Image.Exif()
    exif[33432] = "© Zoë".encode()
    exif.get_ifd(0x8769)[36867], exif.get_ifd(0x8825)[2] = "2020:01:02 03:04:05", (48.0, 51.0, 30.0)
    Image.fromarray(PHOTO).save("a.jpg", exif=exif)
    with Image.open(path := filled("a.jpg", "--format", format, "--keep-metadata")) as image:
        kept = image.getexif()
        assert kept[33432].encode("latin-1").decode() == "© Zoë"
        assert {**kept, **kept.get_ifd(0x8769)}[36867] == "2020:01:02 03:04:05"
        assert 0x8825 not in kept
    path.unlink()
    with Path(filled("a.jpg", "--format", format)).open("rb") as file:
        assert b"Zo\xc3\xab" not in file.read()
