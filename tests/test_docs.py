"""Every example of the manual's main pages runs, on a small picture and a short schedule."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import preshape
from preshape.cli import run
from preshape.frpss import recipe

ROOT = Path(__file__).parent.parent
PAGES = ["docs/variations.md", "docs/layout.md", "docs/api.md"]


@pytest.fixture
def examples_folder(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(recipe, "MENDING", replace(recipe.MENDING, gan=replace(recipe.MENDING.gan, steps=2)))
    ball = scene[..., 0] > 200
    edited = scene.copy()
    edited[66:90, 88:112] = scene[56:80, 38:62]
    height = np.indices(ball.shape).sum(0).astype(np.float32) / 7
    made = {"photo.jpg": scene, "mask.png": ball, "labels.png": ball.astype(np.uint8), "height.tif": height}
    for name, pixels in (made | {"sketch.png": scene[::4, ::-4], "edited.png": edited}).items():
        Image.fromarray(pixels).save(name)
    return tmp_path


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, examples_folder):
    names = {"preshape": preshape, "model": preshape.Model("photo.jpg")}
    for block in blocks(page, "python"):
        exec(block, names)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("preshape score"):  # one sample, so that LPIPS's large network is not fetched
            line = line.replace("out/", "sample-0.png")
        assert run(shlex.split(re.sub(r"--steps \d+", "--steps 2", line))[1:]) == 0, line
    assert set(examples_folder.rglob("*-0000.png")) or (examples_folder / "larger.png").exists()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
