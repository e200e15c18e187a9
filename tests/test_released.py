"""Files that each release wrote still open, whole. `released/<version>` holds them, with what each style gave."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import preshape
from preshape import Settings

FIRST = Path(__file__).with_name("released") / "0.1.0"
BOX = (44, 12, 76, 76)
MODELS = {
    "default": Settings(steps=20, channels=8),
    "no-carry-detail": Settings(steps=20, channels=8, carry_detail=False),
    "paper": Settings(preset="paper", steps=40, channels=8, latent=8, alpha=8, q=1, working_size=72),
}


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_opens_with_its_picture_and_settings(kind, tmp_path):
    preshape.load(FIRST / f"{kind}-model.safetensors").save(tmp_path / "again")
    for path in (FIRST / f"{kind}-model.safetensors", tmp_path / "again"):
        model = preshape.load(path)
        with Image.open(FIRST / "rocket.png") as source:
            np.testing.assert_array_equal(model.picture, source)
            assert model.picture.profile == source.info["icc_profile"]
        assert (model.picture.name, model.picture.dpi, model.settings) == ("rocket", (300, 300), MODELS[kind])


def test_the_default_model_varies_its_picture_and_its_region():
    model = preshape.load(FIRST / "default-model.safetensors")
    assert np.abs(model.generate()[0].pixels.mean((0, 1)) - model.picture.pixels.mean((0, 1))).max() < 5
    changed = (model.vary([BOX])[0].pixels != model.picture.pixels).any(2)
    assert changed[12:76, 44:76].sum() == changed.sum() > 500


def test_the_papers_model_is_learned_again_with_a_note_and_paints_the_picture():
    with pytest.warns(UserWarning, match="frpss is of a network that has changed, so it is learned again"):
        (sample,) = preshape.load(FIRST / "paper-model.safetensors", device="cpu").generate()
    with Image.open(FIRST / "paper-model.png") as before, Image.open(FIRST / "rocket.png") as source:
        assert sample.size == before.size
        assert np.abs(sample.pixels.mean((0, 1)) - np.mean(source, (0, 1))).max() < 5


def test_the_model_without_carried_detail_paints_the_picture():
    model = preshape.load(FIRST / "no-carry-detail-model.safetensors", device="cpu")
    before = np.array(Image.open(FIRST / "no-carry-detail-model.png"))
    assert np.abs(model.generate()[0].pixels.mean((0, 1)) - before.mean((0, 1))).max() < 5


@pytest.mark.parametrize("kind", ["text", "content", "like"])
def test_a_style_gives_its_look(kind):
    styled = preshape.load_style(FIRST / f"{kind}-style.safetensors").apply(FIRST / "rocket.png")
    source, before = (np.array(Image.open(FIRST / name), int) for name in ("rocket.png", f"{kind}-style.png"))
    assert np.abs(before - source).mean() > 10
    assert np.abs(styled.pixels - before).mean() < 0.5  # processors round differently
