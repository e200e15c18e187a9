import pickle

import huggingface_hub
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import preshape
from preshape.apps.cli import run
from preshape.subjects import finding, weights
from preshape.synthesis.placement import BODY, SCENERY
from preshape.synthesis.warping import Warp
from preshape.tasks.outpaint import Outpaint

Y, X = np.mgrid[:96, :128]
PEOPLE = np.select([(abs(Y - 55) < 16) & (abs(X - 30) < 5), (abs(Y - 60) < 14) & (abs(X - 95) < 7)], [1, 2])
PLACES = np.dstack([Y, X])


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def guarded(scene):
    """The people are as green and blue as what is behind them, so only the mask can keep them whole."""
    return preshape.Model(scene, subjects=PEOPLE > 0)


def assert_whole(sample):
    """Each is shown once and entire, moved, turned a little and evenly scaled."""
    shown, places = sample.source_map.fetch(PEOPLE), sample.source_map.fetch(PLACES)
    for person in (1, 2):
        assert ndimage.label(shown == person)[1] == 1
        here, home = np.argwhere(shown == person) @ (1j, 1), places[shown == person] @ (1j, 1)
        similarity = np.polyfit(here, home, 1)
        assert np.abs(np.polyval(similarity, here) - home).max() < 1.5, "cut, squeezed or mirrored"
        assert abs(np.angle(similarity[0])) < 0.1
        assert len(here) * abs(similarity[0]) ** 2 == pytest.approx((person == PEOPLE).sum(), rel=0.2)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(50, 200), st.integers(70, 140))
def test_each_subject_is_shown_once_and_whole_at_any_size(guarded, seed, width, height):
    (sample,) = guarded.generate(seed=seed, size=(width, height))
    assert sample.size == (width, height)
    assert_whole(sample)


def test_subjects_move_apart_and_stay_on_one_ground(guarded):
    shown = [sample.source_map.fetch(PEOPLE) for sample in guarded.generate(12)]
    gaps = np.array([np.subtract(*ndimage.center_of_mass(each, each, (2, 1))) for each in shown])
    assert np.ptp(gaps[:, 1]) > 15
    assert np.abs(gaps[:, 0] - 5).max() <= 1.5


def test_outpainting_repeats_no_subject(guarded, scene):
    for sample in guarded.outpaint(3, left="100%", right="100%"):
        assert np.array_equal(sample.source_map.fetch(PEOPLE), np.pad(PEOPLE, ((0, 0), (128, 128))))
        assert np.array_equal(sample.pixels[:, 128:256], scene)


def test_a_scene_made_taller_gets_more_sky_and_more_grass(model):
    for sample in model.outpaint(3, aspect="9:16"):
        sky, (top, _) = sample.pixels[..., 2] > 150, sample.source_map.origin
        assert sample.size == (128, 228)
        assert np.array_equal(sample.pixels[top : top + 96], model.picture.pixels)
        assert sky[: top + 44].all()
        assert not sky[top + 52 :].any()


@pytest.mark.parametrize(("options", "size"), [({"size": "60%x100%"}, (77, 96)), ({"aspect": "16:9"}, (128, 72))])
def test_resizing_keeps_the_order_of_things_and_the_subjects_shape(guarded, options, size):
    sample = guarded.resize(**options, carry=[preshape.Carry(PEOPLE.astype(np.uint8), name="people")])
    places = sample.source_map.fetch(PLACES)
    assert sample.size == size
    assert min(np.diff(places[..., 0], axis=0).min(), np.diff(places[..., 1], axis=1).min()) >= 0
    assert np.array_equal(sample.maps["people"].pixels[..., 0], sample.source_map.fetch(PEOPLE))
    assert_whole(sample)


def test_resizing_to_the_same_size_changes_nothing(guarded, scene):
    assert np.array_equal(guarded.resize("100%").pixels, scene)


@pytest.mark.parametrize("options", [{}, {"size": "50%", "aspect": "1:1"}, {"aspect": "wide"}, {"aspect": "0:1"}])
def test_resizing_needs_one_shape(guarded, options):
    with pytest.raises(preshape.InputError, match="aspect"):
        guarded.resize(**options)


def test_an_even_warp_is_lanczos_resampling(scene):
    values = scene[..., :1].astype(np.float32)
    found = Warp(np.linspace(0, 96, 61), np.linspace(0, 128, 201)).resample(values)[..., 0]
    expected = np.array(Image.fromarray(values[..., 0]).resize((200, 60), Image.Resampling.LANCZOS))
    np.testing.assert_allclose(found[4:-4, 6:-6], expected.clip(values.min(), values.max())[4:-4, 6:-6], atol=0.01)


def test_a_model_file_and_a_pickle_keep_the_subjects(guarded):
    guarded.save("a.safetensors")
    for copy in (preshape.load("a.safetensors"), pickle.loads(pickle.dumps(guarded))):
        assert np.array_equal(copy.subjects, PEOPLE > 0)
        assert np.array_equal(copy.generate()[0].pixels, guarded.generate()[0].pixels)


def test_subjects_are_found_once_and_only_where_they_are_needed(scene, monkeypatch):
    calls = []
    monkeypatch.setattr(finding, "find_subjects", lambda *_: calls.append(1) or (PEOPLE > 0) * np.uint8(BODY))
    preshape.Model(scene).fill(PEOPLE > 0)
    preshape.Model(scene, "draft").resize("50%")
    assert not calls
    model = preshape.Model(scene)
    assert_whole(model.resize("60%x100%"))
    assert_whole(model.generate()[0])
    assert_whole(preshape.Model(scene, "draft", subjects="auto").generate()[0])
    assert len(calls) == 1


def test_without_the_networks_it_says_so_and_goes_on_under_another_mark(scene, monkeypatch):
    def unreachable(*_):
        raise ConnectionError

    online = preshape.Model(scene)
    mark = online.mark(online.plan(Outpaint(left=20)))
    monkeypatch.setattr(weights, "_failures", {})
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", unreachable)
    offline = preshape.Model(scene)
    with pytest.warns(UserWarning, match="cannot be downloaded") as said:
        assert offline.mark(offline.plan(Outpaint(left=20))) != mark
    assert len(said) == 1
    assert np.array_equal(
        offline.outpaint(left=20)[0].pixels, preshape.Model(scene, "draft").outpaint(left=20)[0].pixels
    )


def test_local_weights_serve_and_other_files_are_refused(guarded):
    files = weights.weight_files()
    assert weights.weight_files(files[::-1]) == files
    guarded.save("a.safetensors")
    with pytest.raises(preshape.InputError, match=r"a\.safetensors: is not"):
        weights.weight_files(["a.safetensors"])


def test_a_folder_takes_a_folder_of_masks_and_gives_the_same_files(scene, tmp_path):
    for name, pixels in {"pictures": scene, "masks": PEOPLE > 0}.items():
        (tmp_path / name).mkdir()
        Image.fromarray(pixels).save(f"{name}/a.png")
    assert run(["resize", "pictures", "--aspect", "1:1", "--subjects", "masks", "-o", "all", "--jobs", "1"]) == 0
    assert run(["resize", "pictures/a.png", "--aspect", "1:1", "--subjects", "masks/a.png", "-o", "one"]) == 0
    (together,), (alone,) = (list((tmp_path / name).rglob("*.png")) for name in ("all", "one"))
    assert (together.name, together.read_bytes()) == (alone.name, alone.read_bytes())


@pytest.mark.parametrize("width", [56, 101, 256])
def test_the_parts_of_a_keep_mask_move_independently(model, scene, width):
    for sample in model.generate(2, keep=PEOPLE > 0, size=(width, 96)):
        held = sample.source_map.inner.frozen
        assert np.array_equal(np.sort(sample.pixels[held], axis=None), np.sort(scene[PEOPLE > 0], axis=None))
        centres = ndimage.center_of_mass(held, sample.source_map.fetch(PEOPLE), (1, 2))
        np.testing.assert_allclose(centres, [(55, 30 * width / 128), (60, 95 * width / 128)], atol=0.06 * width)


def test_a_tile_with_a_subject_on_its_lower_edge_has_the_size_asked_for(scene):
    model = preshape.Model(scene, subjects=(Y > 60) & (abs(X - 60) < 8))
    assert model.generate(tile="x", size=(128, 101))[0].size == (128, 101)


def test_an_empty_mask_means_no_subjects(model, scene):
    (sample,) = preshape.Model(scene, subjects=PEOPLE < 0).generate(size="70%")
    assert np.array_equal(sample.pixels, model.generate(size="70%")[0].pixels)


def test_subjects_change_in_size_and_pose(guarded):
    fits = []
    for sample in guarded.generate(10):
        shown = sample.source_map.fetch(PEOPLE) == 2
        fits.append(np.polyfit(np.argwhere(shown) @ (1j, 1), sample.source_map.fetch(PLACES)[shown] @ (1j, 1), 1)[0])
    assert np.ptp(np.abs(fits)) > 0.02
    assert np.ptp(np.angle(fits)) > 0.01


def test_a_subject_that_fills_the_frame_varies_by_framing(scene):
    samples = preshape.Model(scene, subjects=(Y > 8) & (abs(X - 64) < 58)).generate(4)
    places = [sample.source_map.fetch(PLACES) for sample in samples]
    assert max(np.abs(np.diff(each, axis=axis)).max() for each in places for axis in (0, 1)) <= 2
    assert np.ptp(places, axis=0).mean() > 2


def test_a_body_that_the_frame_cuts_goes_on_without_a_seam(scene):
    body = (Y > 64) & (X > 100) | (abs(Y - 30) < 2) & (X > 110)
    (sample,) = preshape.Model(scene, subjects=ndimage.binary_dilation(body, iterations=2)).outpaint(right=40)
    shown, places = sample.source_map.fetch(body), sample.source_map.fetch(PLACES)
    assert shown[-1, 101:133].all()
    assert not shown[60:, 128 + 16 :].any()  # it ends within half its height
    assert shown[30, 111:].all()
    assert np.abs(np.diff(places, axis=1)).max(2)[shown[:, 1:] | shown[:, :-1]].max() <= 4


def test_an_aspect_adds_its_margin_where_no_body_is_cut(scene):
    (sample,) = preshape.Model(scene, subjects=(Y > 50) & (abs(X - 64) < 40)).outpaint(aspect="9:16")
    assert sample.source_map.origin[0] > 0.95 * (228 - 96)


def test_scenery_is_cropped_and_never_spliced(scene, monkeypatch):
    street = abs(Y - 48) < 15
    monkeypatch.setattr(finding, "find_subjects", lambda *_: street * np.uint8(SCENERY))
    model = preshape.Model(scene)
    for sample in [*model.generate(3), *model.generate(size="60%x100%"), model.resize(aspect="9:16")]:
        steps = np.diff(sample.source_map.fetch(X), axis=1)[sample.source_map.fetch(street)[:, 1:]]
        assert 0 <= steps.min() <= steps.max() <= 2


def test_a_shadow_goes_along_even_where_it_does_not_touch(scene):
    shadow = (abs(Y - 82) < 3) & (abs(X - 96) < 7)
    model = preshape.Model(np.where(shadow[..., None], scene // 3, scene), subjects=PEOPLE == 2)
    for sample in model.generate(4):
        centres = [ndimage.center_of_mass(sample.source_map.fetch(each)) for each in (shadow, PEOPLE == 2)]
        assert np.subtract(*centres) == pytest.approx((22, 1), abs=3)


def test_a_round_thing_that_touches_the_frame_stays_round(scene):
    disc = np.hypot(Y - 47.5, X - 64) < 48
    rows, columns = np.nonzero(preshape.Model(scene, subjects=disc).resize("50%x100%").source_map.fetch(disc))
    assert rows.std() == pytest.approx(columns.std(), rel=0.04)


def test_workers_use_the_subjects_that_the_client_found(scene, tmp_path, monkeypatch):
    """The workers are other processes, whose own networks would find nothing in this picture."""
    monkeypatch.setattr(finding, "find_subjects", lambda *_: (PEOPLE > 0) * np.uint8(BODY))
    (tmp_path / "pictures").mkdir()
    for name, pixels in {"a": scene, "b": scene // 2}.items():
        Image.fromarray(pixels).save(f"pictures/{name}.png")
    assert run(["generate", "pictures", "-n", "1", "--jobs", "2", "--no-cache"]) == 0
    (made,) = (tmp_path / "out").rglob("a-*.png")
    assert np.array_equal(Image.open(made), preshape.Model(scene, subjects=PEOPLE > 0).generate()[0].pixels)
