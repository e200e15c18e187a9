import os

import numpy as np
import pytest
from hypothesis import settings
from scipy import ndimage

import preshape

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test touches the user's cache."""
    os.environ["PRESHAPE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def scene():
    """128x96: sky over grass, a level horizon, and one red ball."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:96, :128]
    clouds = ndimage.gaussian_filter(rng.normal(size=(96, 128)), 5)[..., None] * 150
    grass = ndimage.gaussian_filter(rng.normal(size=(96, 128)), 0.8)[..., None] * 40
    pixels = np.where((y < 48)[..., None], np.add(clouds, (120, 170, 225)), np.add(grass, (60, 130, 50)))
    pixels[(y - 68) ** 2 + (x - 50) ** 2 < 49] = (220, 30, 30)
    return pixels.clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def quick():
    """Generators that paint every pixel, trained for a moment."""
    return preshape.Settings(carry_detail=False, steps=4, channels=4)


@pytest.fixture(scope="session")
def model(scene):
    return preshape.learn(scene, "draft")
