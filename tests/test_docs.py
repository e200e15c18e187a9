"""Every example of the manual runs, on a small picture and a short schedule."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import preshape
from preshape.apps.cli import run
from preshape.style import learning, prompted, reference, transfer

ROOT = Path(__file__).parent.parent
PAGES = [
    "README.md",
    *(f"docs/{name}.md" for name in ("variations", "layout", "materials", "training", "subjects")),
    *(f"docs/{name}.md" for name in ("styles", "objects", "papers", "batches", "api")),
]
TINY_PAPER = "--steps 1 --channels 4 --latent 4 --working-size 48"


@pytest.fixture
def examples_folder(scene, short_search, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path / "cache"))
    for module in (learning, reference):
        monkeypatch.setattr(module, "STEPS", 1)
    monkeypatch.setattr(transfer, "SCALES", transfer.SCALES[:1])
    monkeypatch.setattr(prompted, "AREA", 4000)
    monkeypatch.setattr(learning, "AREA", 4000)
    monkeypatch.setattr("preshape.subjects.finding.find_subjects", lambda *_: np.pad(np.uint8([[2]]), 4))
    ball = scene[..., 0] > 200
    edited = scene.copy()
    edited[66:90, 88:112] = scene[56:80, 38:62]
    height = np.indices(ball.shape).sum(0).astype(np.float32) / 7
    made = {"photo.jpg": scene, "mask.png": ball, "labels.png": ball.astype(np.uint8), "height.tif": height}
    made |= {"sketch.png": scene[::4, ::-4], "edited.png": edited, "painting.jpg": 255 - scene, "other.jpg": edited}
    made |= {"cat.png": scene.repeat(2, 0).repeat(2, 1), "pictures/b.jpg": scene}
    made |= {"stone/albedo.png": scene, "stone/normal.png": scene}
    Path("photo.txt").write_text("0 0.39 0.71 0.11 0.14")
    for name, pixels in (made | {"labels/b.png": made["labels.png"], "masks/b.png": ball}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(name)
    shutil.copy(preshape.example_path("rocket"), "rocket.jpg")
    return tmp_path


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def fewer(example):
    return re.sub(r"(-n |\bn=|frames=|generate\()([3-9]|\d\d+)\b", r"\g<1>2", example)


def shortened(line):
    line = fewer(line).partition("#")[0].replace('"$(preshape example)"', "rocket.jpg")
    if line.startswith("preshape score"):  # one sample, so that LPIPS's large network is not fetched
        return line.replace("photo.jpg out/", "photo.jpg sample-0.png").replace("pictures/ out/", "pictures/ pictures/")
    line += " --frames 2" * line.startswith("preshape animate")
    if "--preset paper" in line:
        return re.sub(r"--(steps|channels|latent|working-size) \d+", "", line) + f" {TINY_PAPER}"
    return line


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, examples_folder):
    given = set(examples_folder.rglob("*.png"))
    names = {"preshape": preshape, "model": preshape.Model("photo.jpg")}
    for block in blocks(page, "python"):
        exec(fewer(block), names)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("preshape") and "--scheduler" not in line:  # the cluster has tests of its own
            assert run(shlex.split(shortened(line))[1:]) == 0, line
    assert set(examples_folder.rglob("*.png")) > given


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
