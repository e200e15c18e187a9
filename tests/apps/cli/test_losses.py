"""No command destroys a file, leaves one behind, or outlasts Ctrl-C."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import preshape
from preshape.apps.cli import run

QUICK = ["--preset", "draft"]


@pytest.fixture(autouse=True)
def photos(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(scene).save("p.png")
    for name in ("p.jpg", "other.png", "other.webp"):
        Image.fromarray(scene[::-1]).save(name)
    Image.fromarray(scene[..., 0] > 200).save("mask.png")


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "fill p.png --mask mask.png --sheet mask.png",
        "generate p.png --carry mask.png --sheet ./out/../mask.png",
        "paint p.png other.png --sheet other.png",
        "animate p.png --mask other.webp --frames 2 -o other.webp",
        "learn p.png -o p.png",
    ],
)
def test_an_input_is_never_replaced(command, capsys):
    Path("out").mkdir()
    before = files()
    for force in ([], ["--force"]):
        assert run([*command.split(), *QUICK, *force]) == 1
        assert "is an input" in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize(
    "command",
    ["generate p.png -n 1 --sheet other.png", "animate p.png --frames 2 -o other.webp", "learn p.png -o other.png"],
)
def test_another_file_is_replaced_only_by_force_and_a_rerun_succeeds(command, capsys):
    before, words = files(), [*command.split(), *QUICK]
    assert run(words) == 1
    assert "--force" in capsys.readouterr().err
    assert files() == before
    assert run([*words, "--force"]) == 0
    after = files()
    assert after[words[-3]] != before[words[-3]]
    assert run(words) == 0
    assert files() == after


@pytest.mark.parametrize("name", ["s.png", "s.jpg", "s.tif", "s.webp", "s.avif"])
def test_a_sheet_of_other_samples_is_not_replaced(name):
    command = ["generate", "p.png", "-n", "1", "--sheet", name, *QUICK]
    assert [run(command), run(command), run([*command, "--seed", "1"])] == [0, 0, 1]


@pytest.mark.parametrize("name", ["loop.gif", "loop.mp4"])
def test_an_animation_of_another_seed_is_not_replaced(name):
    command = ["animate", "p.png", "--frames", "2", "-o", name, *QUICK]
    assert [run(command), run(command), run([*command, "--seed", "1"])] == [0, 0, 1]


def test_a_table_of_other_scores_is_not_replaced():
    score = ["score", "p.png", "other.png", "--csv", "scores.csv"]
    assert [run(score), run(score), run(["score", "p.jpg", *score[2:]]), run([*score, "--force"])] == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("first", "second"),
    [("animate p.png --frames 2", "animate p.png --frames 2 --seed 1"), ("learn p.png", "learn p.jpg")],
)
def test_a_default_name_keeps_both_results(first, second):
    assert run([*first.split(), *QUICK]) == 0
    before = files()
    for command in (second, first, second):
        assert run([*command.split(), *QUICK]) == 0
    assert before.items() < files().items()
    assert len(files()) == len(before) + 1


@pytest.mark.parametrize(
    ("command", "moment", "ending"),
    [
        ("animate large.png --frames 1000 --preset draft", "Frames", signal.SIGTERM),
        ("animate large.png --frames 1000 --preset draft", "Frames", signal.SIGINT),
        ("generate large.png -n 999 --size 6000x6000 --preset draft", "", signal.SIGINT),
        ("learn p.png --preset paper", "Patch-VAE", signal.SIGINT),
        ("generate . --jobs 2 -n 99999 --preset draft", "Pictures", signal.SIGINT),
    ],
)
def test_a_signal_ends_a_command_quietly_and_leaves_nothing(scene, tmp_path_factory, command, moment, ending):
    Image.fromarray(np.tile(scene, (6, 6, 1))).save("large.png")
    temporary, before = tmp_path_factory.mktemp("temporary"), files()
    with subprocess.Popen(
        [sys.executable, "-m", "preshape", *command.split()], stderr=subprocess.PIPE, text=True, start_new_session=True,
        env=os.environ | {"TMPDIR": str(temporary)}, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:  # fmt: skip
        try:
            assert any(moment in line for line in process.stderr) if moment else not time.sleep(3)
            time.sleep(0.2)
            os.killpg(process.pid, ending)  # as a terminal does
            report = process.communicate(timeout=2)[1]  # which also waits for the workers
        finally:
            process.kill()
    assert process.returncode == -ending
    assert "Traceback" not in report and "Warning" not in report
    assert [path for path in temporary.rglob("*") if path.is_file()] == []
    assert not any(".preshape-" in name for name in files().keys() - before.keys())


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_animations_leave_no_file_open(scene):
    model = preshape.Model(scene, "draft")
    before = set(Path("/proc/self/fd").iterdir())
    for seed in range(4):
        model.animate(seed=seed, frames=2).save(f"{seed}.webp")
    assert set(Path("/proc/self/fd").iterdir()) <= before


def test_an_install_with_no_folder_to_write_to_runs_and_says_that_it_compiles(tmp_path):
    site = tmp_path / "site"
    shutil.copytree(Path(preshape.__file__).parent, site / "preshape", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [site / "preshape", *(path for path in site.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()  # unlike a folder's mode, this stops the superuser too
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "PRESHAPE_CACHE"), "p.png/none")
    command = [sys.executable, "-m", "preshape", "vary", "p.png", "--box", "30,50,70,90", "-n", "1", *QUICK]
    result = subprocess.run(
        command, env=os.environ | nowhere | {"PYTHONPATH": str(site)}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Compiling the inner loops") == 1


def test_a_folder_that_denies_writing_is_tried_once(monkeypatch, capsys):
    """On Windows `tempfile` takes a denial for a name that is in use, and tries others for hours."""
    tried, real = [], os.open

    def denying(path, *rest, **options):
        if "locked" not in str(path):
            return real(path, *rest, **options)
        tried.append(path)
        assert len(tried) < 10
        raise PermissionError(13, "Permission denied")

    class Windows:
        name = "nt"

        def __getattr__(self, attribute):
            return getattr(os, attribute)

    monkeypatch.setattr(os, "open", denying)
    monkeypatch.setattr("tempfile._os", Windows())
    assert run(["generate", "p.png", "-o", "locked", *QUICK]) == 1
    assert "cannot be written" in capsys.readouterr().err
