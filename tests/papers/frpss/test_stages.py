import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

import preshape
from preshape.papers.device import one_thread
from preshape.papers.frpss.painter import Painter
from preshape.papers.frpss.paper import PaperModel
from preshape.papers.frpss.patch_gan import PatchGAN
from preshape.papers.frpss.rearrangement import msr_fags
from preshape.papers.frpss.recipe import PAPER
from preshape.papers.networks import initialise
from preshape.papers.tensors import resize, to_colours, to_tensor

SMALL_PAPER = preshape.Settings(preset="paper", working_size=64, channels=12, latent=8, steps=80)


@pytest.fixture(scope="module")
def paper(scene):
    return preshape.learn(scene, SMALL_PAPER, device="cpu")


def test_each_scale_trains_only_what_the_paper_lets_it(scene):
    source = to_tensor(scene / 255)
    reals = [resize(source, (side, 16 + side - 12)) for side in (12, 16, 21, 28, 37)]
    painter = Painter(reals, 3, PAPER.with_settings(replace(SMALL_PAPER, steps=3, alpha=4)))
    stages = painter.stages(lambda seed: (msr_fags(painter.latent(), 4, 2, np.random.default_rng(seed)), None))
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


def test_the_papers_preset_learns_to_reconstruct(paper):
    painter = paper.learner.once(PaperModel).painter
    real, rebuilt = to_colours(painter.reals[-1]), to_colours(painter.reconstruct())
    assert painter.shapes[0][1] % 16 == 0
    assert np.mean((real - rebuilt) ** 2) < 0.35 * real.var((0, 1)).mean()


def test_the_papers_samples_are_at_the_working_size_and_differ(paper):
    first, second = paper.generate(2)
    assert first.size == (64, 48)
    assert not np.array_equal(first, second)
    assert paper.outpaint(left="50%", right=300)[0].size == (32 + 64 + 150, 48)


def test_without_carried_detail_the_generators_paint_the_scene(scene):
    settings = preshape.Settings(carry_detail=False, steps=50, channels=12)
    (sample,) = preshape.learn(scene, settings, device="cpu").generate(size="150%x100%")
    assert sample.size == (192, 96)
    assert sample.source_map is None
    for rows in (np.s_[:30], np.s_[80:]):
        assert np.abs(np.median(sample.pixels[rows], (0, 1)) - np.median(scene[rows], (0, 1))).max() < 35
