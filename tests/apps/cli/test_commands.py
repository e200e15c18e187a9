import json
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from preshape.apps.cli import run

DRAFT = ("--preset", "draft")
TRAINED = ("--no-carry-detail", "--steps", "2", "--channels", "4")


@pytest.fixture(autouse=True)
def photo(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(scene).save("photo.png")
    Image.fromarray((scene[..., 0] > 200).astype(np.uint8)).save("labels.png")


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start(*arguments):
    return subprocess.Popen([sys.executable, "-m", "preshape", *arguments], stderr=subprocess.PIPE, text=True)


def test_a_rerun_makes_only_what_is_missing_and_overwrites_nothing(tmp_path, capsys):
    assert run(["generate", "photo.png", "-n", "2", *DRAFT, "--sheet", "sheet.jpg"]) == 0
    first, second = sorted((tmp_path / "out").iterdir())
    assert first.name.startswith("photo-") and first.name.endswith("-0000.png")
    assert (tmp_path / "sheet.jpg").exists()
    made = second.read_bytes()
    first.write_bytes(b"retouched")
    second.unlink()
    assert run(["generate", "photo.png", "-n", "3", *DRAFT]) == 0
    assert (first.read_bytes(), second.read_bytes()) == (b"retouched", made)
    assert "Made 2 of 3 in out; 1 already there. For more, add --seed 3." in capsys.readouterr().err
    assert run(["generate", "photo.png", "-n", "1", "--variety", "0.2", *DRAFT]) == 0
    assert len(files(tmp_path / "out")) == 4


def test_a_model_file_stands_for_its_picture(tmp_path, capsys):
    assert run(["learn", "photo.png", "-o", "m.safetensors", *DRAFT]) == 0
    assert "contains the picture" in capsys.readouterr().err
    assert run(["generate", "m.safetensors", "-n", "1", "-o", "a"]) == 0
    assert run(["generate", "photo.png", "-n", "1", "-o", "b", *DRAFT]) == 0
    assert files(tmp_path / "a") == files(tmp_path / "b")


def test_a_sample_without_its_map_is_not_finished(tmp_path):
    command = ["outpaint", "photo.png", "--left", "50%", "--carry", "labels.png", "--format", "jpeg", *DRAFT]
    assert run(command) == 0
    whole = files(tmp_path / "out")
    (labels,), (sample,) = (tmp_path / "out/labels").iterdir(), (tmp_path / "out").glob("*.jpg")
    assert (labels.stem, labels.suffix) == (sample.stem, ".png")
    labels.unlink()
    assert run(command) == 0
    assert files(tmp_path / "out") == whole


def test_score_prints_json(capsys):
    assert run(["score", "photo.png", "photo.png", "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["sifid"] == pytest.approx(0, abs=1e-4)
    assert scores["lpips"] is None


def test_the_cache_is_listed_cleared_and_bypassed(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path / "cache"))
    assert run(["learn", "photo.png", "--no-cache", "-o", "first", *TRAINED]) == 0
    assert not (tmp_path / "cache").exists()
    assert run(["learn", "photo.png", *TRAINED]) == run(["cache", "list"]) == 0
    assert "'photo' frpss" in capsys.readouterr().out
    assert run(["cache", "clear"]) == 0
    assert not files(tmp_path / "cache")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("generate absent.png", "absent.png"),
        ("generate photo.png -o labels.png", "labels.png"),
        ("generate photo.png --sheet photo.png", "overwrite"),
        ("generate photo.png --sheet sheet.xyz", "xyz"),
        ("generate photo.png --format xyz", "xyz"),
        ("generate photo.png --size 1024x999999%", "limit"),
        ("generate photo.png --alpha 4", "cannot serve alpha"),
        ("generate photo.png --preset paper --variety 1", "cannot serve variety"),
        ("generate photo.png --strength 2", "style"),
        ("learn photo.png -o labels.png", "left alone"),
        ("fill photo.png --mask absent.png", "absent.png"),
    ],
)
def test_bad_input_gets_one_line_before_any_learning(tmp_path, capsys, monkeypatch, command, cause):
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path / "cache"))
    before = files(tmp_path)
    assert run(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert files(tmp_path) == before


def test_help_loads_no_numpy_and_the_engine_no_torch():
    script = """
import sys
from preshape.apps.cli import run
run(["generate", "--help"])
assert not {"numba", "numpy"} & set(sys.modules)
for command in (
    "generate photo.png --carry labels.png --sheet sheet.png", "outpaint photo.png --left 9", "learn photo.png",
    "fill photo.png --mask labels.png", "paint photo.png labels.png", "edit photo.png edited.png", "generate . -o all",
    "vary photo.png --box 30,50,70,90", "animate photo.png --frames 2",
):
    assert run([*command.split(), "--preset", "draft", *["--jobs", "1"] * (" . " in command)]) == 0, command
import preshape.apps.ui.server
assert not {"torch", "huggingface_hub"} & set(sys.modules)
"""
    Image.open("photo.png").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save("edited.png")
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_everyday_options_come_first_in_help_and_the_papers_last(capsys):
    assert run(["generate", "--help"]) == 0
    everyday, papers = capsys.readouterr().out.split("The papers' networks")
    assert all(option in everyday for option in ("--variety", "--preset", "--out", "--jobs"))
    assert all(option in papers and option not in everyday for option in ("--alpha", "--steps", "--latent"))


def test_a_killed_command_and_two_at_once_end_with_the_same_files(tmp_path, monkeypatch):
    command = ["generate", "photo.png", "-n", "16", *DRAFT, "--carry", "labels.png"]
    assert run([*command, "-o", "calm"]) == 0
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path / "cache"))
    rng = np.random.default_rng(0)
    for moment in ("Samples", "Samples"):
        with start(*command) as process:
            assert any(moment in line for line in process.stderr)
            time.sleep(rng.uniform(0, 0.1))
            process.kill()
        assert files(tmp_path / "out").items() <= files(tmp_path / "calm").items()
    for process in [start(*command), start(*command)]:
        assert process.communicate() and process.returncode == 0
    assert files(tmp_path / "out") == files(tmp_path / "calm")


@pytest.mark.parametrize(
    ("command", "moment"),
    [
        ("learn photo.png --no-carry-detail --steps 12 --channels 4 -o {}/photo.safetensors", "Patch-GAN"),
        ("vary photo.png --box 30,50,70,90 --preset paper --channels 4 --steps 6 -n 3 -o {}", "scale 2"),
        ("animate photo.png --box 30,50,70,90 --frames 40 -o {}/loop.gif", "Frames"),
    ],
)
def test_other_long_commands_survive_a_kill(tmp_path, monkeypatch, command, moment):
    assert run([*command.format("calm").split(), "--no-cache"]) == 0
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path / "cache"))
    with start(*command.format("out").split()) as process:
        assert any(moment in line for line in process.stderr)
        time.sleep(np.random.default_rng(len(command)).uniform(0, 0.1))
        process.kill()
    assert files(tmp_path / "out").items() <= files(tmp_path / "calm").items()
    assert run(command.format("out").split()) == 0
    assert files(tmp_path / "out") == files(tmp_path / "calm")
