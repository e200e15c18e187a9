"""Tiles with even light and unbroken patterns, sets of maps, and more to draw from."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from preshape import Also, Carry, InputError, Model, Picture, read_material
from preshape.apps.cli import run
from preshape.material import role_of
from preshape.synthesis.normals import points_up
from preshape.synthesis.patterns import pattern_of

Y, X = np.mgrid[:160, :192]


def noise(seed, sigma):
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=Y.shape), sigma)
    return values / values.std()


def photo(tones):
    return (np.clip(tones, 0, 1)[..., None] * (255, 220, 180)).astype(np.uint8)


def tile(pixels, **options):
    return Model(pixels, "draft").generate(tile="xy", **options)[0]


def banding(picture):
    grey = np.array(picture.to_pil().convert("L").resize((128, 128), Image.Resampling.BOX), float)
    slow = ndimage.gaussian_filter(grey, 12, mode="wrap")
    return slow.std() / slow.mean()


def share_at(tones, down, across):
    """Of a tile's variance, in the wave with so many periods, and its mirror image."""
    power = np.abs(np.fft.fft2(tones - tones.mean())) ** 2
    return 2 * (power[down, across] + power[down, -across] * bool(across)) / power.sum()


def normals_of(heights, upward=True):
    down, across = np.gradient(heights)
    vectors = np.dstack([-across, down if upward else -down, np.ones_like(down)])
    return np.rint(127.5 + 127.5 * vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).astype(np.uint8)


LIT = (0.55 + 0.1 * noise(0, 1.2)) * (0.45 + Y / 200)


def test_a_tile_has_even_light_and_contrast_unless_the_light_is_kept():
    even, kept = tile(photo(LIT)), tile(photo(LIT), keep_light=True)
    assert banding(even) < 0.02 < 0.04 < banding(kept)
    contrasts = even.pixels[..., 0].reshape(4, -1).std(1)
    assert contrasts.max() < 1.15 * contrasts.min()


@pytest.mark.parametrize("pixels", [LIT.astype(np.float32), (65535 * LIT).astype(np.uint16)])
def test_measurements_and_maps_keep_their_light(pixels):
    np.testing.assert_array_equal(tile(pixels), tile(pixels, keep_light=True))
    sample = tile(photo(LIT), carry={"map": Carry(pixels, "values")})
    assert banding(sample.maps["map"]) > 3 * banding(sample)


def test_a_scene_keeps_its_light(scene):
    np.testing.assert_array_equal(tile(scene), tile(scene, keep_light=True))


def test_black_things_among_red_ones_are_not_taken_for_shadow():
    berries = np.where((noise(3, 9) > 0.4)[..., None], (0.9, 0.1, 0.2), 0.08) * (1 + 0.3 * noise(1, 1))[..., None]
    pixels = (255 * (berries + 0.04 * noise(2, 1)[..., None]).clip(0, 1)).astype(np.uint8)
    np.testing.assert_array_equal(tile(pixels), tile(pixels, keep_light=True))


def test_leaning_planks_become_level_and_a_whole_number_fits():
    rows = (Y + 0.04 * X + 0.0002 * Y * X) / 23
    planks = 0.6 + 0.04 * noise(1, (0.7, 6)) - 0.4 * (np.abs(rows - rows.round()) < 0.05)
    tones = tile(photo(planks), size=(256, 200)).pixels[..., 0]
    dark = (tones < 105).mean(1)
    joints = np.flatnonzero((dark > 0.5) & (np.roll(dark, 1) <= 0.5))
    assert np.abs(np.diff(joints) - 200 / 9).max() < 1.5
    assert ndimage.maximum_filter1d(tones < 105, 5, 0, mode="wrap")[joints].mean() > 0.99  # none stops dead


@pytest.mark.parametrize("options", [{}, {"flip": True, "rotate": True}])
def test_a_weave_in_perspective_keeps_its_over_and_under(options):
    y, x = Y / (1 + 0.0005 * X), X / (1 + 0.0004 * Y)
    weave = 0.5 + 0.25 * np.sin(2 * np.pi * y / 22) * np.sin(2 * np.pi * x / 22) + 0.03 * noise(2, 1)
    assert share_at(tile(photo(weave), size=(210, 210), **options).pixels[..., 0], 9, 9) > 0.85


@pytest.mark.parametrize("sigma", [1, 3, 6, (1, 8)])
def test_noise_has_no_pattern(sigma):
    assert pattern_of(0.5 + 0.1 * noise(3, sigma)[..., None].astype(np.float32)) is None


@pytest.mark.parametrize("sign", [1, -1])
def test_cuts_follow_the_valleys_of_a_height_or_a_depth(sign):
    heights, stuff = np.tanh(4 * np.abs(noise(4, 7))).astype(np.float32), photo(0.5 + 0.1 * noise(5, 1))

    def fused(kind):
        sample = tile(stuff, carry=Carry(sign * heights, kind))
        raised, seams = sample.source_map.fetch(heights) > 0.8, sample.source_map.inner.seams
        return np.mean(raised[*seams.first.T] & raised[*seams.second.T])

    assert fused("heights") < fused("values") / 2


@pytest.mark.parametrize("upward", [True, False])
def test_normals_and_labels_turn_with_their_pieces(upward):
    heights = (3 * noise(6, 4)).astype(np.float32)
    normals = normals_of(heights, upward)
    assert points_up(normals) == upward
    carry = {"normal": Carry(normals, "normals"), "x": Carry(X, "labels"), "y": Carry(Y, "labels")}
    sample = Model(photo(0.5 + heights / 25), "draft").generate(size="200%", flip=True, rotate=True, carry=carry)[0]
    x, y = (sample.maps[name].pixels[..., 0].astype(int) for name in "xy")
    np.testing.assert_array_equal(sample.source_map.fetch(X), x)
    steps = np.dstack([np.diff(x)[1:], np.diff(y)[1:], np.diff(x, axis=0)[:, 1:], np.diff(y, axis=0)[:, 1:]])
    kinds, counts = np.unique(steps.reshape(-1, 4), axis=0, return_counts=True)
    assert len(kinds[counts > 3000]) >= 4  # of the eight ways to lay a piece
    errors = np.abs(sample.maps["normal"].pixels - normals_of(heights[y, x], upward).astype(int))
    assert np.median(errors) < 4 < np.median(np.abs(normals[y, x] - normals_of(heights[y, x], upward).astype(int)))


def test_another_picture_is_drawn_from_in_the_first_ones_light():
    first, second = photo(0.6 + 0.1 * noise(7, 1.2)), photo(0.3 + 0.05 * noise(8, 1.2))[:120]
    origins = [Carry(np.full(each.shape[:2], k + 0.0, np.float32), "values") for k, each in enumerate((first, second))]
    sample = tile(first, size="200%", carry={"origin": origins[0]}, also=Also(second, origins[1]))
    other = sample.maps["origin"].pixels[..., 0] > 0.5
    assert 0.2 < other.mean() < 0.7
    assert abs(sample.pixels[other].mean() - sample.pixels[~other].mean()) < 3
    assert sample.source_map is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flip": True, "kind": "scene"}, "flip .* cannot serve kind scene"),
        ({"rotate": True, "keep": X < 20}, "rotate .* cannot serve keep"),
        ({"also": photo(LIT), "carry": X < 20}, "has 0 maps where 1 are carried"),
        ({"also": LIT}, "has 1 bands of float"),
    ],
)
def test_what_cannot_be_served_is_named(options, message):
    with pytest.raises(InputError, match=message):
        Model(photo(LIT), "draft").generate(**options)


@pytest.mark.parametrize(
    ("stem", "role"),
    [
        ("Bricks001_1K-JPG_Color", "BaseColor"), ("metal_plate_diff_2k", "BaseColor"), ("Base_Colour", "BaseColor"),
        ("Bricks001_1K-JPG_NormalDX", "NormalDX"), ("rock_nor_gl_4k", "Normal"), ("T_Rock_N", "Normal"),
        ("wall normal map", "Normal"), ("wallRoughness", "Roughness"), ("rough_wood_disp_1k", "Height"),
        ("Tiles_AmbientOcclusion", "AO"), ("Tiles_COL_VAR1_3K", "BaseColor"), ("AO", "AO"), ("rock_arm_2k", "ORM"),
        ("Bricks001", None), ("metal_plate_preview", None),
    ],
)  # fmt: skip
def test_maps_are_known_by_their_usual_names(stem, role):
    assert role_of(stem) == role


@pytest.fixture
def stone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    heights = 3 * noise(9, 3)
    maps = {"albedo": photo(0.5 + heights / 25), "nor_gl": normals_of(heights), "preview": photo(LIT)}
    maps |= {"disp": (32768 + 2000 * heights).astype(np.uint16), "rough": photo(0.5 - heights / 25)[::2, ::2, 0]}
    for name, pixels in maps.items():
        Picture(pixels).save(f"stone/stone_{name}_1k.png")
    return tmp_path


def test_a_folder_of_maps_gives_a_matching_seamless_set(stone, capsys):
    assert run(["material", "stone", "--size", "256x192", "--flip", "--also", "stone", "--sheet", "sheet.png"]) == 0
    assert "stone_preview_1k.png is passed over" in capsys.readouterr().err
    (folder,) = (stone / "out").iterdir()
    maps = {path.stem.removeprefix("stone_"): np.atleast_3d(Image.open(path)) for path in folder.iterdir()}
    assert {role: (each.shape, each.dtype.itemsize) for role, each in maps.items()} == {
        "BaseColor": ((192, 256, 3), 1), "Normal": ((192, 256, 3), 1), "Height": ((192, 256, 1), 2),
        "Roughness": ((192, 256, 1), 1),
    }  # fmt: skip
    assert np.abs(np.linalg.norm(maps["Normal"] / 127.5 - 1, axis=2) - 1).max() < 0.01
    colour, height, roughness = (maps[role][..., 0].ravel() for role in ("BaseColor", "Height", "Roughness"))
    assert min(np.corrcoef(colour, height)[0, 1], -np.corrcoef(height, roughness)[0, 1]) > 0.85
    for values in maps.values():
        for axis in (0, 1):
            steps = np.abs(values - np.roll(values, 1, axis).astype(float)).mean((1 - axis, 2))
            assert steps[0] < 1.5 * steps.mean()
    sheet = np.array(Image.open("sheet.png"))[:, -768:]
    np.testing.assert_array_equal(sheet[:192, :256], sheet[384:576, 512:])


def test_a_folder_with_two_sets_or_no_colour_is_refused(stone):
    (stone / "stone/stone_preview_1k.png").rename("stone/other_color.png")
    with pytest.raises(InputError, match="could both be the BaseColor map"):
        read_material("stone")
    with pytest.raises(InputError, match="has no colour map"):
        read_material(stone)
