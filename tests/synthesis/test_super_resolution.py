import numpy as np
from PIL import Image
from skimage import data

from preshape.synthesis.pyramid import resized
from preshape.synthesis.super_resolution import missing_detail


def test_another_part_of_a_wall_brings_an_enlargement_nearer_the_truth():
    wall = np.dstack([data.brick()[::2, ::2] / np.float32(255)] * 3)
    truth, example = wall[:96], wall[96:]
    blurred = resized(resized(truth, (48, 128), Image.Resampling.LANCZOS), (96, 256), Image.Resampling.LANCZOS)
    detail = missing_detail(blurred, example, 2, np.random.default_rng(0))
    assert np.square(blurred + detail - truth).mean() < 0.8 * np.square(blurred - truth).mean()
