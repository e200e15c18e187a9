from dataclasses import replace

import numpy as np
import pytest
import torch

from preshape import Model, Settings
from preshape.papers.mogan.branch import Branch
from preshape.papers.mogan.recipe import recipe_for

SHORT = Settings(preset="paper", steps=50, channels=8)
BOX = (2, 2, 30, 30)


@pytest.fixture(scope="module")
def lawn(scene):
    """32x32, with the ball in its middle."""
    return scene[52:84, 34:66]


@pytest.fixture(scope="module")
def paper(lawn):
    return Model(lawn, SHORT, device="cpu")


def red(pictures):
    pixels = np.array(pictures, int)
    return pixels[..., 0] > pixels[..., 1] + 50


def overlap(first, second):
    return (first & second).sum((-2, -1)) / (first | second).sum((-2, -1))


def test_the_injector_steers_the_shape(paper, lawn):
    steered = red(paper.vary([BOX], 8))
    blind = red(Model(lawn, replace(SHORT, without=("injector",)), device="cpu").vary([BOX], 8))
    guides = red(Model(lawn, "draft").vary([BOX], 8))  # the same seeds give the same poses
    assert overlap(steered, guides).mean() > 0.8 > overlap(steered, red(lawn)).mean()
    assert overlap(blind, guides).mean() < overlap(blind, red(lawn)).mean()


def test_at_strength_zero_the_object_keeps_its_shape(paper, lawn):
    (sample,) = paper.vary([BOX], strength=0)
    assert overlap(red(sample), red(lawn)) > 0.85  # the grass's grain is new
    np.testing.assert_array_equal(sample.pixels[:2], lawn[:2])


def test_an_animation_moves_the_object_smoothly(paper):
    frames = red(list(paper.animate([BOX], frames=16)))
    assert overlap(frames, np.roll(frames, 1, 0)).min() > 0.8 > overlap(frames, np.roll(frames, 8, 0)).min()


def test_an_edit_is_painted_where_it_was_pasted_and_nowhere_else(scene):
    lawn = scene[52:84, 34:98]
    pasted = np.hstack([lawn[:, :38], lawn[:, 6:26], lawn[:, 58:]])
    (sample,) = Model(lawn, replace(SHORT, steps=70), device="cpu").edit(pasted)
    assert overlap(red(sample), red(pasted)) > 0.8
    np.testing.assert_array_equal(sample.pixels[:, :26], lawn[:, :26])


def test_the_background_branch_paints_the_scene_anew(scene):
    small = scene[::3, ::3]
    samples = np.array(Model(small, SHORT, device="cpu").vary([(8, 15, 25, 32)], 3, background="vary"), float)
    assert abs(samples[:, :12].mean((1, 2)) - small[:12].mean((0, 1))).max() < 12
    assert abs(samples[:, 20:, 28:].mean((1, 2)) - small[20:, 28:].mean((0, 1))).max() < 12
    assert samples[:, 20:, 28:].std(0).mean() > 1


def test_at_full_size_a_large_region_has_the_painted_shape_and_the_pictures_grain(scene):
    lawn = scene[48:96, 18:82]
    model, box = Model(lawn, replace(SHORT, steps=25, working_size=32), device="cpu"), (2, 2, 62, 46)
    (painted,), (full,) = model.vary([box]), model.vary([box], full_size=True)
    grain = [np.diff(each[32:42, 8:56, 1].astype(float)).std() for each in (painted.pixels, full.pixels, lawn)]
    assert grain[0] < 0.7 * grain[2] < grain[1]
    assert overlap(red(full), red(painted)) > 0.7
    np.testing.assert_array_equal(full.pixels[:2], lawn[:2])


def test_every_injector_is_shown_a_guides_shape_and_none_its_fine_streaks():
    recipe, blank = recipe_for(SHORT, background=False), torch.zeros(1, 3, 160, 160)
    branch = Branch(blank, torch.ones(1, 1, 160, 160), recipe.shapes((160, 160)), recipe)
    streaked, halved = blank + torch.arange(160) // 2 % 2, blank + torch.arange(160) // 80
    for scale in range(len(branch.shapes)):
        assert branch.guide(streaked, scale).std() < 0.1 * streaked.std()
        assert branch.guide(halved, scale).std() > 0.9 * halved.std()
