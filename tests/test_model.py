from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageCms

import preshape
from preshape.io.cache import WeightCache
from preshape.io.container import read_container, write_container

FORMAT_1 = Path(__file__).with_name("released") / "0.1.0" / "grey-model.safetensors"


class Stop(Exception):
    pass


def same_weights(first, second):
    a, b = first.weights, second.weights
    return a.keys() == b.keys() and all(np.array_equal(a[part][name], b[part][name]) for part in a for name in a[part])


def never_learn(stage, share):
    assert stage == "Finding the subjects", f"{stage} was learned again"


@pytest.fixture(scope="module")
def trained(scene, quick):
    return preshape.learn(scene, quick, device="cpu")


def test_a_seed_gives_the_same_sample_whatever_n_is(model):
    samples = model.generate(3)
    assert np.array_equal(samples[2], model.generate(1, seed=2)[0])
    assert not np.array_equal(samples[1], samples[2])
    assert [sample.seed for sample in samples] == [0, 1, 2]


def test_a_saved_model_gives_the_same_samples_and_learns_nothing(trained, tmp_path):
    model = trained
    model.save(tmp_path / "m.safetensors")
    loaded = preshape.Model(tmp_path / "m.safetensors", device="cpu", cache=False, progress=never_learn)
    assert np.array_equal(loaded.generate()[0], model.generate()[0])


def test_a_model_of_format_1_opens_whole():
    with pytest.warns(UserWarning, match="no task needs them"):
        model = preshape.Model(FORMAT_1, cache=False, progress=never_learn)
    y, x = np.indices((32, 40))
    assert np.array_equal(model.picture.pixels[..., 0], (y * 5 + x * x) % 251)
    assert (model.picture.dpi, model.settings.channels) == ((300, 300), 4)
    assert model.generate()[0].size == (40, 32)


def test_stopped_learning_goes_on_to_the_same_weights(scene, quick, trained, tmp_path, monkeypatch):
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path))

    def stop_at_the_last_scale(stage, share):
        if "scale 2 of" in stage:
            raise Stop

    with pytest.raises(Stop):
        preshape.learn(scene, quick, device="cpu", progress=stop_at_the_last_scale)
    stages = set()
    resumed = preshape.learn(scene, quick, device="cpu", progress=lambda stage, share: stages.add(stage))
    assert stages == {"Patch-GAN, scale 2 of 2"}
    assert same_weights(resumed, trained)
    preshape.learn(scene, quick, device="cpu", progress=never_learn)
    assert not any(scene[40].tobytes() in path.read_bytes() for path in tmp_path.iterdir())


def test_weights_depend_on_neither_threads_nor_torchs_own_stream(scene, quick, trained, tmp_path, monkeypatch):
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path))
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    torch.manual_seed(77)
    try:
        again = preshape.learn(scene, quick, device="cpu", cache=False)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)
    assert same_weights(again, trained)
    assert not WeightCache().entries()


@pytest.mark.usefixtures("short_search")
@pytest.mark.parametrize(
    ("bands", "dtype", "top"),
    [
        (1, np.uint8, 255),
        (2, np.uint8, 255),
        (4, np.uint8, 255),
        (3, np.uint16, 65535),
        (1, np.uint16, 4095),
        (1, np.float32, 812.5),
        (8, np.uint16, 9000),
    ],
)
def test_samples_have_the_sources_bands_depth_and_range(scene, bands, dtype, top):
    pixels = (np.tile(scene, 3)[20:84, :80, :bands] / 255 * top).astype(dtype)
    (sample,) = preshape.Model(pixels, "draft").generate()
    assert (sample.pixels.shape, sample.pixels.dtype) == (pixels.shape, pixels.dtype)
    assert np.abs(sample.pixels.mean((0, 1)) - pixels.mean((0, 1))).max() < 0.05 * top
    assert sample.pixels.max() <= top


def test_sixteen_bits_give_the_same_layout_as_eight(scene):
    # With 256 colours or fewer, the 8-bit sample would be held to its palette.
    scene = scene + np.random.default_rng(0).integers(0, 3, scene.shape, np.uint8) * (scene < 250)
    eight, sixteen = (preshape.Model(each, "draft").generate()[0] for each in (scene, scene * np.uint16(257)))
    assert np.abs(sixteen.pixels / 257 - eight.pixels).max() <= 1.01  # rounded once when warped, once when blended


def test_clear_places_stay_clear(scene):
    alpha = np.where(np.indices((96, 128))[0] < 30, 0, 255).astype(np.uint8)
    (sample,) = preshape.Model(np.dstack([scene, alpha]), "draft").generate()
    assert np.array_equal(sample.pixels[..., 3], sample.source_map.fetch(alpha))


def test_the_profile_and_dpi_survive_and_exif_does_not(scene, tmp_path):
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[0x010F], exif[0x0112] = "Telltale Camera", 6
    Image.fromarray(scene).save(tmp_path / "a.jpg", exif=exif, icc_profile=profile, dpi=(300, 300))
    preshape.learn(tmp_path / "a.jpg", "draft").save(tmp_path / "a.safetensors")
    preshape.load(tmp_path / "a.safetensors").generate()[0].save(tmp_path / "b.png")
    with Image.open(tmp_path / "b.png") as written:
        assert (written.size, written.info["icc_profile"]) == ((96, 128), profile)
        assert written.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert not any(b"Telltale" in (tmp_path / name).read_bytes() for name in ("a.safetensors", "b.png"))


@pytest.mark.parametrize("shape", [(60, 2000), (330, 50), (24, 24)])
def test_strips_and_tiny_pictures_work(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    (sample,) = preshape.Model(pixels, "draft").generate()
    assert sample.pixels.shape == (*shape, 1)
    assert sample.pixels.std() == pytest.approx(pixels.std(), rel=0.1)


def test_a_flat_colour_stays_flat():
    flat = np.full((50, 60, 3), (10, 200, 90), np.uint8)
    assert np.array_equal(preshape.Model(flat, "draft").generate()[0], flat)


def test_a_picture_too_small_is_refused():
    with pytest.raises(preshape.InputError, match="10x20 pixels is too small"):
        preshape.learn(np.zeros((20, 10), np.uint8))


def test_the_callers_array_may_change_afterwards(scene):
    pixels = scene.copy()
    model = preshape.Model(pixels)
    pixels[:] = 0
    assert np.array_equal(model.picture, scene)


@pytest.mark.parametrize("change", [{"channels": 10**9}, {"preset": "other"}, {"unknown": 1}])
def test_a_model_whose_header_does_not_fit_is_refused(tmp_path, change):
    header, arrays = read_container(FORMAT_1, "model")
    write_container(tmp_path / "m", "model", header | {"settings": header["settings"] | change}, arrays)
    with pytest.raises(preshape.InputError, match="damaged"):
        preshape.load(tmp_path / "m").generate()


def test_load_refuses_a_picture_and_a_model_refuses_other_settings():
    with pytest.raises(preshape.InputError, match="not a Preshape model"):
        preshape.load(preshape.example_path("coins"))
    with pytest.raises(preshape.InputError, match="another preset"):
        preshape.Model(FORMAT_1, "paper")


def test_a_device_that_is_not_there_is_named(scene):
    with pytest.raises(preshape.InputError, match="cuda:99"):
        preshape.Model(scene, device="cuda:99")


def test_a_part_that_no_longer_fits_is_learned_again_with_a_note(trained, tmp_path):
    trained.save(tmp_path / "m")
    header, arrays = read_container(tmp_path / "m", "model")
    del arrays["weights/frpss/noise"]
    write_container(tmp_path / "m", "model", header, arrays)
    with pytest.warns(UserWarning, match="frpss .* is learned again"):
        assert np.array_equal(preshape.load(tmp_path / "m", device="cpu").generate()[0], trained.generate()[0])
