"""A style by a picture, with VGG's real weights."""

import numpy as np
import pytest
import safetensors.torch
import torch
import torchvision
from PIL import Image, ImageDraw
from scipy import ndimage, signal
from skimage import feature

from preshape import InputError, Model, Picture, Stylize, load_style
from preshape.apps.cli import run
from preshape.papers.pretrained import hub_weights
from preshape.papers.tensors import to_tensor
from preshape.style.transfer import SCALES
from preshape.style.vgg import REPOSITORY, Vgg, load_vgg, telling_channels

ORANGE, BROWN = (230, 140, 50), (110, 50, 20)


@pytest.fixture(scope="module")
def vgg():
    return load_vgg(None)


@pytest.fixture
def in_float32(monkeypatch):
    monkeypatch.setattr("preshape.papers.device.quickest_type", lambda _: torch.float32)


@pytest.fixture(scope="module")
def stripes():
    """Upright, and 8 pixels apart at the scene's size."""
    shares = (1 + np.sin(np.arange(512) * 2 * np.pi / 32))[:, None] / 2
    return np.tile(shares * ORANGE + (1 - shares) * BROWN, (384, 1, 1)).astype(np.uint8)


def styled(scene, painting, **options):
    return Model(scene, "draft", device="cpu").run(Stylize(like=painting, steps=25, **options))[0].pixels


def period(pixels):
    """Of the strongest wave in the slope across the sky, where the clouds count for little."""
    frequencies, power = signal.periodogram(np.diff(pixels[:40].mean(2)), nfft=256)
    return 1 / frequencies[power.mean(0).argmax()]


def test_the_features_are_torchvisions(vgg, scene, in_float32):
    theirs = torchvision.models.vgg.make_layers([64, 64, "M", 128, 128, "M", 256, 256, 256, "M", 512])
    weights = hub_weights(REPOSITORY, ("features.",))
    theirs.load_state_dict({name: weights[f"features.{name}"] for name in theirs.state_dict()})
    for number in (4, 9, 16):
        theirs[number] = torch.nn.AvgPool2d(2)
    picture = torchvision.transforms.functional.to_tensor(scene)
    expected = theirs(
        torchvision.transforms.functional.normalize(picture, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    )
    torch.testing.assert_close(vgg(to_tensor(scene / 255))[-1], expected.flatten(1).T, atol=1e-3, rtol=1e-3)


def test_pruning_takes_no_channel_that_repeats_another():
    a, b, c = np.random.default_rng(0).normal(size=(3, 500))
    assert {k % 3 for k in telling_channels(torch.tensor(np.cov([a, b, c / 3, 2 * a, -b])), 3)} == {0, 1, 2}


def test_half_the_channels_give_nearly_the_same_features(vgg, scene, in_float32):
    (narrow := Vgg(0.5)).imitate(vgg, [picture := to_tensor(scene / 255)])
    ours, theirs = narrow(picture)[-1].numpy(), vgg(picture)[-1].numpy()
    errors = np.linalg.norm(ours[:, :, None] - theirs[:, None], axis=0).min(1)  # each from the channel that it is
    assert np.linalg.norm(errors) < 0.2 * np.linalg.norm(ours)


def test_the_result_has_the_paintings_palette_and_strokes_and_the_photos_outlines(scene, stripes):
    result = styled(scene, stripes)
    assert np.abs(result.mean((0, 1)) - stripes.mean((0, 1))).max() < 10
    assert period(result) == pytest.approx(8, rel=0.15)
    steps = np.abs(np.diff(result.mean((1, 2))))
    assert 4 + steps[4:-4].argmax() in (46, 47, 48)  # the horizon


def test_the_stroke_size_scales_the_strokes(scene, stripes):
    wide = stripes[:, :256].repeat(2, 1)  # so that even at half the size a stripe is several pixels
    fine, broad = (period(styled(scene, wide, stroke_size=size)) for size in (0.5, 2))
    assert 1.5 * fine < 16 < broad / 1.5  # the painting's own period, at the scene's size


def test_kept_colours_are_the_photos_under_the_paintings_strokes(scene, stripes):
    result = styled(scene, stripes, keep_colours=True)
    for rows in (slice(40), slice(56, None)):
        assert np.abs(result[rows].mean((0, 1)) - scene[rows].mean((0, 1))).max() < 10
    across, down = (np.abs(np.diff(result[:40].mean(2), axis=axis)).mean() for axis in (1, 0))
    assert across > 2 * down  # the photo's clouds have no direction


def test_a_signature_is_not_copied(scene, monkeypatch):
    monkeypatch.setattr("preshape.style.transfer.SCALES", SCALES[:1])  # so that patch synthesis does the most
    painting = ndimage.gaussian_filter(np.random.default_rng(0).normal(170, 90, (384, 512, 3)), (1, 3, 0))
    ImageDraw.Draw(signed := Image.fromarray(painting.astype(np.uint8))).text((380, 320), "Anna", 0, font_size=36)
    signature = np.array(signed.convert("L"), float)[325:360, 378:470]
    result = styled(scene.repeat(4, 0).repeat(4, 1), signed)
    assert feature.match_template(result.mean(2), signature).max() < 0.5


@pytest.mark.parametrize("shape", [(24, 24, 1), (24, 1500, 3)])
def test_flat_pictures_take_a_flat_paintings_colour(shape):
    task = Stylize(like=np.full((2, 3), 200, np.uint8), steps=5)
    (result,) = Model(np.zeros(shape, np.uint8), "draft", device="cpu").run(task)
    assert result.pixels.shape == shape
    assert abs(result.pixels.mean() - 200) < 5


def test_a_saved_style_holds_the_painting_and_needs_no_download(scene, stripes, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Picture(scene).save("photo.png")
    Picture(stripes).save("painting.png")
    learning = ["--like", "painting.png", "--style-steps", "3", "--preset", "draft"]
    assert run(["stylize", "photo.png", *learning, "--save-style", "style", "-o", "out"]) == 0
    assert "style contains the painting" in capsys.readouterr().err
    monkeypatch.delattr("preshape.papers.pretrained.downloaded")
    (result,) = (tmp_path / "out").iterdir()
    assert np.array_equal(load_style("style").apply(scene), Image.open(result))


def test_weights_that_are_not_vggs_are_refused(tmp_path):
    safetensors.torch.save_file({"weight": torch.zeros(1)}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="not torchvision's weights for VGG16"):
        load_vgg(tmp_path / "other.safetensors")
