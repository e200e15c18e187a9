import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from preshape.apps.cli import run


@pytest.fixture(scope="session")
def draft():
    return ["--preset", "draft", "--steps", "4", "--channels", "8", "--device", "cpu"]


@pytest.fixture(scope="session")
def contents():
    """Every file under a folder, hidden ones too."""
    return lambda folder: {str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


@pytest.fixture(scope="session")
def data(scene, tmp_path_factory):
    """Six pictures, two with one stem, and a label map for each."""
    root = tmp_path_factory.mktemp("data")
    for folder in ("pictures", "labels"):
        (root / folder).mkdir()
    for index, name in enumerate(["a.jpg", "a.png", "b.png", "=1+1 é.png", "d.bmp", "e.png"]):
        pixels = scene[32:80, 10 * index : 10 * index + 64]
        Image.fromarray(pixels).save(root / "pictures" / name)
        labels = (pixels[..., 2] > 150).astype(np.uint8) * (1 + max(index - 1, 0))
        Image.fromarray(labels).save(root / "labels" / f"{Path(name).stem}.png")
    return root


@pytest.fixture(scope="session")
def command(draft):
    """To be run in `data`. Its paths are relative, so a worker that runs elsewhere cannot open them."""
    return ["generate", "pictures", "-n", "2", "--carry-labels", "labels", *draft]


@pytest.fixture(scope="session")
def reference(data, command):
    """The output of `command` from one process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(data)
        assert run([*command, "-o", "reference", "--jobs", "1"]) == 0
    return data / "reference"


@pytest.fixture
def start():
    """Start `python -m ...`, to be killed when the test ends."""
    started = []

    def launch(*arguments, **options):
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options))
        return started[-1]

    yield launch
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 300
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return value

    return wait
