import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

import preshape
from preshape.papers.device import one_thread
from preshape.papers.frpss.painter import Painter
from preshape.papers.frpss.paper import PaperModel
from preshape.papers.frpss.patch_gan import PatchGAN
from preshape.papers.frpss.rearrangement import msr_fags, pre_msr
from preshape.papers.frpss.recipe import PAPER
from preshape.papers.frpss.stages import Trainer
from preshape.papers.networks import initialise
from preshape.papers.tensors import resize, to_colours, to_tensor

SMALL_PAPER = preshape.Settings(preset="paper", working_size=48, channels=16, steps=150)


@pytest.fixture(scope="module")
def paper(scene):
    return preshape.learn(scene, SMALL_PAPER, device="cpu")


def test_each_scale_trains_only_what_the_paper_lets_it(scene):
    source = to_tensor(scene / 255)
    reals = [resize(source, (side, 16 + side - 12)) for side in (12, 16, 21, 28, 37)]
    painter = Painter(reals, 3, PAPER.with_settings(replace(SMALL_PAPER, steps=3, alpha=4)))
    stages = Trainer(
        painter, lambda seed: (msr_fags(painter.latent(), 4, 2, np.random.default_rng(seed)), None)
    ).stages()
    changed = []
    for stage in stages:
        before = copy.deepcopy(painter.state_dict())
        with one_thread():
            stage.run(torch.Generator().manual_seed(0), lambda: None)
        names = [name for name, value in painter.named_parameters() if not torch.equal(value, before[name])]
        changed.append({name.rsplit(".", 2)[0] for name in names})
    assert changed[1] == {"vae.encoder", "vae.first", "vae.later.0"}
    assert changed[2] == {"vae.encoder", "vae.first", "vae.later.1"}
    assert not any(name.startswith("vae") for name in changed[3])
    assert changed[4] == {"gan.generators.1", "gan.critic"}


def test_noise_enters_the_generator_and_not_the_skip():
    gan = PatchGAN(1, 1, PAPER.with_settings(SMALL_PAPER))
    initialise(gan, torch.Generator().manual_seed(0))
    picture, noise = torch.rand(2, 1, 1, 20, 20, generator=torch.Generator().manual_seed(0))
    expected = picture[..., 5:-5, 5:-5] + gan.generators[0](picture + noise)
    assert torch.allclose(gan.refine(0, picture, noise), expected, atol=1e-6)


def patch_distance(first, second):
    """Between the distributions of 3x3 patches' detail, along random directions."""
    patches = (sliding_window_view(each, (3, 3), (0, 1)).reshape(-1, 3, 9) for each in (first, second))
    directions = np.random.default_rng(0).normal(size=(27, 20))
    a, b = ((each - each.mean(2, keepdims=True)).reshape(-1, 27) @ directions for each in patches)
    return np.mean([stats.wasserstein_distance(*pair) for pair in zip(a.T, b.T, strict=True)])


def test_the_sampling_path_reconstructs(paper):
    painter = paper.learner.once(PaperModel).painter
    preshapes, rng = pre_msr(painter.latent(), 16), torch.Generator().manual_seed(0)
    for scales in (1, len(painter.shapes)):
        real, painted = map(
            to_colours, (painter.reals[scales - 1], painter.paint(preshapes, painter.shapes[:scales], rng))
        )
        assert np.mean((real - painted) ** 2) < 0.1 * real.var((0, 1)).mean()


def test_the_patch_gan_brings_samples_nearer_to_the_sources_patches(paper):
    painter = paper.learner.once(PaperModel).painter
    real, rng, before, after = to_colours(painter.reals[-1]), np.random.default_rng(0), [], []
    for _ in range(6):
        preshapes = msr_fags(painter.latent(), 16, 2, rng)
        coarse, fine = (
            painter.paint(preshapes, painter.shapes[:n], torch.Generator()) for n in (painter.vae_scales, None)
        )
        before.append(patch_distance(to_colours(resize(coarse, real.shape[:2])), real))
        after.append(patch_distance(to_colours(fine), real))
    assert np.mean(after) < 0.8 * np.mean(before)


def test_samples_keep_the_horizon_and_move_the_ball(paper):
    samples = np.array(paper.generate(8), float)
    assert samples.shape == (8, 36, 48, 3)
    assert abs(samples[:, :14].mean((1, 2)) - (120, 170, 225)).max() < 15
    assert abs(samples[:, 31:].mean((1, 2)) - (60, 130, 50)).max() < 15
    redness = (samples[..., 0] - samples[..., 1]).max(1)
    assert np.median(redness.max(1)) > 80
    assert redness.argmax(1).std() > 5


def test_an_outpainting_has_the_picture_between_its_margins(paper):
    (wide,) = paper.outpaint(left="50%", right=320)
    assert wide.size == (24 + 48 + 120, 36)
    assert wide.pixels[25, 24 + 18, 0] > 150 > wide.pixels[25, 24 + 18, 1]  # the ball


def test_at_full_size_a_sample_has_the_sources_depth_and_grain_in_the_painted_layout(paper, scene):
    deep = preshape.Model(scene * np.uint16(257), SMALL_PAPER, device="cpu")
    deep.learner.weights.update(paper.learner.weights)
    (small,), (full,) = deep.generate(seed=3), deep.generate(seed=3, full_size=True)
    assert (full.size, full.pixels.dtype) == ((128, 96), np.uint16)
    assert abs(to_colours(resize(to_tensor(full.colours()), (36, 48))) - small.colours()).mean() < 0.04
    grain = [np.diff(each[82:, :, 1].astype(float)).std() for each in (full.pixels / 257, scene)]
    assert grain[0] == pytest.approx(grain[1], rel=0.25)
    (wide,) = paper.outpaint(left=30, right=50, full_size=True)
    assert wide.size == (208, 96)
    np.testing.assert_array_equal(wide.pixels[:, 30:158], scene)


def test_without_carried_detail_the_generators_paint_the_scene(scene):
    settings = preshape.Settings(carry_detail=False, steps=50, channels=12)
    (sample,) = preshape.learn(scene, settings, device="cpu").generate(size="150%x100%")
    assert sample.size == (192, 96)
    assert sample.source_map is None
    for rows in (np.s_[:30], np.s_[80:]):
        assert np.abs(np.median(sample.pixels[rows], (0, 1)) - np.median(scene[rows], (0, 1))).max() < 35
