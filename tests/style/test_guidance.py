"""With CLIP's real weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from scipy import spatial
from skimage import data

from preshape import Model, Settings
from preshape.io.picture import Picture
from preshape.papers.clip_sspe import estimate
from preshape.papers.clip_sspe.clip import Clip, _downloaded
from preshape.papers.clip_sspe.guidance import ClipSSPE
from preshape.papers.clip_sspe.losses import LossWeights, total_variation
from preshape.papers.clip_sspe.target import Target
from preshape.papers.tensors import resize, to_colours, to_tensor
from preshape.style import learning, views
from preshape.style.direction import unwanted_directions, wanted_direction
from preshape.tasks.stylize import Stylize

TINY_PAPER = Settings(preset="paper", steps=1, channels=4, latent=4, working_size=48)


def embedded(clip, colours):
    """By open_clip's own forward pass."""
    pictures = resize(to_tensor(colours), (224, 224))
    normalised = ((pictures + 1) / 2 - clip.mean) / clip.deviation
    return clip.model.encode_image(normalised.to(clip.precision), normalize=True).float()


def toward(clip, prompt, picture):
    target, source = clip.embed_texts([prompt, "a photo"])
    return float(embedded(clip, np.asarray(picture) / 255)[0] @ (target - source))


# Float32 differs only in the order of its sums. bfloat16 rounds each of some 150 operations in a row by up to 2^-9,
# which add like a random walk to an angle of about 2^-9 * sqrt(150) = 0.024, if no layer amplifies them. With room
# for a factor of four, that is 1 - cos(0.1) = 0.005.
@pytest.mark.parametrize(("precision", "bound"), [(torch.float32, 1e-5), (torch.bfloat16, 0.005)])
def test_the_encoders_agree_with_open_clip(clip, scene, precision, bound):
    import open_clip

    prompts = ["a red ball on a lawn", "a city at night"]
    texts = clip.model.encode_text(open_clip.tokenize(prompts), normalize=True)
    torch.testing.assert_close(clip.embed_texts(prompts), texts, atol=1e-5, rtol=0)
    picture, ours = to_tensor(scene / 255), Clip(_downloaded(), "cpu", precision)
    assert 1 - ours.embed_pictures(resize(picture, (224, 224)))[0] @ embedded(clip, scene / 255)[0] < bound
    lawn, city = texts @ ours.embed_pictures(picture)[0]  # with 12 tokens in place of 49
    assert lawn > city + 0.05


@pytest.fixture
def steady(clip, monkeypatch):
    """Views with no jitter, at CLIP's own size."""
    monkeypatch.setattr("preshape.papers.clip_sspe.guidance.load_clip", lambda *_: clip)
    monkeypatch.setattr(estimate, "jittered", lambda picture, window, view, *_: resize(window.of(picture), view))
    monkeypatch.setattr(estimate, "_view_of", lambda _: (224, 224))
    for name, value in {"WINDOW_VIEW": (224, 224), "NOISE": 0, "SHORTEST_CHANGE": 1e-3}.items():
        monkeypatch.setattr(estimate, name, value)


def mean_loss(guidance, fake, real, steps):
    fake, real = to_tensor(fake).requires_grad_(), to_tensor(real)
    return np.mean([guidance(fake, real, torch.Generator()).item() for _ in range(steps)])


def test_equation_22_on_two_windows(clip, scene, steady):
    real, fake = scene[16:80, 20:100] / 255, scene[16:80, 20:100, ::-1] / 255
    wanted = clip.embed_texts(["a photo", "Sunset"]).diff(dim=0)[0]
    whole, *patches = (
        spatial.distance.cosine((embedded(clip, fake[:, part]) - embedded(clip, real[:, part]))[0], wanted)
        for part in (slice(0, 80), slice(0, 64), slice(16, 80))
    )
    expected = 3 * whole + 5 * np.mean(patches) + 0.02 / 8 * total_variation(to_tensor(fake)).item()
    guidance = ClipSSPE(Target(goal="Sunset"), Picture(scene), clip.device)
    assert mean_loss(guidance, fake, real, 8) == pytest.approx(expected, abs=0.02)


def test_equation_23_is_met_by_the_reference_itself(clip, scene, steady):
    real, reference = Picture(scene[::2, ::2]), Picture(255 - scene[::2, ::2])
    guidance = ClipSSPE(Target(goal=reference, weights=LossWeights(variation=0)), real, clip.device)
    assert mean_loss(guidance, reference.colours(), real.colours(), 1) == pytest.approx(0, abs=0.01)


def test_a_few_steps_move_the_picture_toward_the_prompt_and_are_kept(clip, scene, monkeypatch):
    task = Stylize(content="Sunset", steps=10)
    model, previews = Model(scene, "draft", device="cpu"), []
    model.preview = previews.append
    (styled,) = model.run(task)
    (preview,) = previews
    assert np.abs(np.array(preview.to_pil().resize(styled.size), int) - styled.pixels).mean() < 5
    gains = {prompt: toward(clip, prompt, styled) - toward(clip, prompt, scene) for prompt in ("Sunset", "Snow")}
    assert gains["Sunset"] > max(gains["Snow"], 0) + 0.02
    monkeypatch.delattr(learning, "load_clip")
    assert np.array_equal(Model(scene, "draft", device="cpu").run(task)[0], styled)


def test_a_text_style_moves_toward_its_prompt_under_the_mask_alone(clip, scene, right_half):
    (styled,) = Model(scene, "draft", device="cpu").run(Stylize(text="Van Gogh style", steps=8, mask=right_half))
    assert np.array_equal(styled.pixels[:, :64], scene[:, :64])
    assert toward(clip, "Van Gogh style", styled.pixels[:, 64:]) > toward(clip, "Van Gogh style", scene[:, 64:]) + 0.03


def test_the_paper_preset_guides_every_scale_and_returns_a_picture_nearer_the_prompt(clip, scene, monkeypatch):
    guided, loss = [], ClipSSPE.__call__
    monkeypatch.setattr(ClipSSPE, "__call__", lambda self, *given: guided.append(given[1].shape) or loss(self, *given))
    monkeypatch.setattr("preshape.papers.frpss.recipe.GUIDED_SHARE", 0.5)
    model = Model(scene, replace(TINY_PAPER, steps=30, channels=12), device="cpu")
    strongly = {"global_weight": 18, "patch_weight": 30}  # for so few steps
    dusk, night = (model.run(Stylize(content=prompt, **strongly), 2) for prompt in ("Sunset", "Night"))
    assert {shape[2] for shape in guided} == {20, 27, 36}
    plain = to_colours(resize(to_tensor(scene / 255), (36, 48))) * 255
    # Any training adds noise, which CLIP takes for something. So another prompt is the control.
    assert toward(clip, "Sunset", dusk[0]) > max(toward(clip, "Sunset", other) for other in (plain, night[0])) + 0.02
    assert np.corrcoef(dusk[0].pixels.ravel(), plain.ravel())[0, 1] > 0.8
    assert toward(clip, "Sunset", dusk[1]) > toward(clip, "Sunset", night[1])


def test_the_papers_paint_aims_from_the_sketch_at_the_picture(clip, scene, monkeypatch):
    seen = []
    monkeypatch.setattr(ClipSSPE, "__call__", lambda self, *_: seen.append(self) or 0.0)
    model, sketch = Model(scene, TINY_PAPER, device="cpu"), Picture(scene[::-1] // 128 * 128)
    assert model.paint(sketch)[0].size == (48, 36)
    assert np.array_equal(seen[0].source, sketch)
    assert np.array_equal(seen[0].target.goal, scene)
    (full,) = model.paint(sketch, full_size=True)
    assert full.size == (128, 96)
    nearest = spatial.KDTree(scene.reshape(-1, 3)).query
    assert np.median(nearest(full.pixels)[0]) < np.median(nearest(sketch.pixels)[0]) / 2  # the photo's own colours


def test_writing_the_prompt_on_the_picture_gains_nothing(clip, scene):
    plain = Image.fromarray(scene).resize((224, 224))
    ImageDraw.Draw(written := plain.copy()).text((50, 20), "origami", "navy", font_size=27)
    step = (embedded(clip, np.array(written) / 255) - embedded(clip, np.array(plain) / 255))[0]
    target, picture = Target(goal="origami"), to_tensor(scene / 255)
    papers, ours = (
        each[0] / each.norm() for each in (target.direction(clip, picture), wanted_direction(clip, target, picture))
    )
    assert step @ papers > 0.05
    assert abs(step @ ours) < step @ papers / 4


def test_writing_and_a_face_are_unwanted_and_plain_marks_are_not(clip, scene):
    plain = Image.fromarray(scene).resize((224, 224))
    written, faced, marked = (plain.copy() for _ in range(3))
    ImageDraw.Draw(written).text((10, 10), "Qor velt isam\nundo prell ta\nsmiv ar okel", "black", font_size=30)
    faced.paste(Image.fromarray(data.astronaut()[50:180, 160:290]), (50, 20))
    for start in range(0, 224, 16):
        ImageDraw.Draw(marked).line((start, 10, start + 40, 110), "black", 3)
    writing, face, marks = (
        unwanted_directions(clip) @ (embedded(clip, np.array(each) / 255) - embedded(clip, np.array(plain) / 255))[0]
        for each in (written, faced, marked)
    )
    assert min(writing[0], face[1]) > 2 * learning.TOLERANCE
    assert marks.max() < learning.TOLERANCE


@pytest.mark.parametrize(("upright", "turns"), [(True, {0}), (False, {0, 1, 2, 3})])
def test_an_unchanged_picture_shows_no_change_however_its_windows_are_turned(clip, scene, monkeypatch, upright, turns):
    monkeypatch.setattr(views, "jittered", lambda picture, window, view, *_: resize(window.of(picture), view))
    monkeypatch.setattr(views, "NOISE", 0)
    shown, rng = views.Views(clip, to_tensor(scene / 255), upright), torch.Generator().manual_seed(0)
    for _ in range(2):
        assert torch.cat(shown.changes(to_tensor(scene / 255).requires_grad_(), rng)).abs().max() < 1e-4
    assert {view.turns for view in shown.reals} == turns
