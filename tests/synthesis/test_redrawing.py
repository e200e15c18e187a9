import numpy as np
from scipy import ndimage

from preshape import Picture
from preshape.synthesis.redrawing import Redrawer
from preshape.tasks.methods.paper import LOOSELY, ROUGH


def test_a_clear_sky_has_no_step_in_tone_at_an_outpaintings_join():
    """The guide is darker than the picture at the join, so the patches there are too."""
    grain = np.random.default_rng(0).normal(size=(64, 128, 1))
    sky = Picture((np.linspace(80, 200, 128)[:, None] + grain).repeat(3, 2).astype(np.uint8))
    known = np.broadcast_to(np.arange(224) < 128, (64, 224))
    guide = np.hstack([sky.colours(), np.full((64, 96, 3), 160 / 255, np.float32)])
    wide = Redrawer(sky, sky, np.ones((64, 128), bool), known).draw(guide, 2, np.random.default_rng(0))
    np.testing.assert_array_equal(wide.pixels[:, :128], sky.pixels)
    tones = ndimage.uniform_filter1d(wide.pixels[..., 0].astype(float), 9, 0)
    assert abs(tones[:, 8:] - tones[:, :-8]).max() < 14  # the sky's own slope gives 8, and the guide's step 40


def test_at_full_size_small_things_keep_their_share_though_flat_patches_match_better():
    everywhere, shares = np.ones((96, 144), bool), []
    for rng in map(np.random.default_rng, range(5)):
        dots = [ndimage.binary_dilation(rng.random((96, 144)) < 0.004, iterations=3)[..., None] for _ in range(2)]
        source, guide = (
            Picture(np.where(each, (200, 40, 40), rng.normal(170, 4, each.shape)).astype(np.uint8)) for each in dots
        )
        drawn = Redrawer(source, source, everywhere, ~everywhere, weights=LOOSELY).draw(guide.colours(), ROUGH, rng)
        shares.append((drawn.pixels[..., 1] < 105).sum() / dots[0].sum())
    assert 0.82 < np.mean(shares) < 1.18
