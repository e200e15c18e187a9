"""Every task ends, on any content and with any options, with a sample of the right size or a clear refusal."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import preshape


def content(kind, shape):
    (y, x), rng = np.indices(shape), np.random.default_rng(0)
    noise = rng.integers(0, 256, (*shape, 4), np.uint8)
    return {
        "checks": lambda: ((y + x) % 2 * 255).astype(np.uint8),
        "dithered grey": lambda: np.array(Image.new("L", shape[::-1], 128).convert("1").convert("L")),
        "dithered ramp": lambda: np.array(
            Image.fromarray((x * 255 // shape[1]).astype("u1")).convert("1").convert("L")
        ),
        "stripes": lambda: (y % 2 * 65535).astype(np.uint16),
        "flat": lambda: np.full((*shape, 3), 77, np.uint8),
        "one speck": lambda: ((y == 9) & (x == 9)) * np.float32(1e6),
        "noise": lambda: noise[..., :3],
        "mostly transparent": lambda: noise * (np.hypot(y - 12, x - 12) < 6)[..., None],
        "transparent": lambda: noise * np.uint8([1, 1, 1, 0]),
    }[kind]()


KINDS = (
    "checks",
    "dithered grey",
    "dithered ramp",
    "stripes",
    "flat",
    "one speck",
    "noise",
    "mostly transparent",
    "transparent",
)
SHAPES = (24, 24), (25, 301), (299, 24), (61, 81), (121, 161)
shares = st.floats(0, 1)


@st.composite
def masks(draw, shape):
    top, left = (int(draw(shares) * (side - 1)) for side in shape)
    mask = np.zeros(shape, bool)
    mask[top : top + 1 + int(draw(shares) * shape[0]), left : left + 1 + int(draw(shares) * shape[1])] = True
    return ~mask if draw(st.integers(0, 5)) == 0 else mask


@pytest.mark.parametrize("kind", ["checks", "dithered grey"])
def test_outpainting_a_dither_ends(kind):
    pixels = content(kind, (121, 161))
    (sample,) = preshape.Model(pixels, "draft").outpaint(bottom="50%")
    assert np.array_equal(sample.pixels[:121, :, 0], pixels)
    assert sample.pixels[121:].mean() == pytest.approx(pixels.mean(), abs=5)


@pytest.mark.usefixtures("short_search")
@pytest.mark.parametrize("verb", ["generate", "resize", "outpaint", "fill", "paint", "edit", "vary", "animate"])
@settings(max_examples=10)
@given(st.sampled_from(KINDS), st.sampled_from(SHAPES), st.data())
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:.*left out")
def test_every_task_ends(verb, kind, shape, data):
    pixels, draw = content(kind, shape), data.draw
    subjects, mask, size = draw(st.none() | masks(shape)), draw(masks(shape)), shape[::-1]
    common = {"kind": draw(st.sampled_from(["auto", "scene", "texture"])), "avoid": draw(st.none() | masks(shape))}
    common["carry"] = [preshape.Carry(mask, "labels")] if draw(st.booleans()) else []
    tile = draw(st.sampled_from([None, None, "x", "y", "xy"]))
    try:
        model = preshape.Model(pixels, "draft", subjects=subjects)
        if verb == "generate":
            size, keep = draw(st.sampled_from([size, (24, 24), (190, 33)])), draw(st.sampled_from([None, mask]))
            (sample,) = model.generate(size=size, tile=tile, keep=keep, variety=draw(shares), **common)
        elif verb == "resize":
            sample = model.resize(size := draw(st.sampled_from([size, (24, 24), (190, 33)])), carry=common["carry"])
        elif verb == "outpaint":
            margins = {side: draw(st.sampled_from([0, 1, 45])) for side in ("left", "right", "top", "bottom")}
            size = size[0] + margins["left"] + margins["right"], size[1] + margins["top"] + margins["bottom"]
            (sample,) = model.outpaint(tile=tile, **margins, **common)
        elif verb == "fill":
            (sample,) = model.fill(mask, **common)
            assert np.array_equal(sample.pixels[~mask], np.atleast_3d(pixels)[~mask])
        elif verb == "paint":
            (sample,) = model.paint(content(draw(st.sampled_from(KINDS)), (30, 40)))
        elif verb == "edit":
            pasted = np.atleast_3d(pixels).copy()
            pasted[mask] = pasted.max() / 3 + 40
            (sample,) = model.edit(pasted)
        elif verb == "vary":
            (sample,) = model.vary(mask=mask, background=draw(st.sampled_from(["keep", "vary"])), strength=2)
        else:
            sample = model.animate(mask=draw(st.sampled_from([None, mask])), frames=2)[1]
    except preshape.InputError:
        return
    assert sample.size == size
    assert np.isfinite(sample.pixels).all()
