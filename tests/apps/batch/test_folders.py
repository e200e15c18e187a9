import pickle
import shutil
from concurrent.futures import Future

import numpy as np
import pytest
from PIL import Image

import preshape
from preshape.apps.batch import client, local
from preshape.apps.batch.dispatch import dispatch
from preshape.apps.batch.sources import sources_in
from preshape.apps.cli import run
from preshape.papers import learning
from preshape.style.prompted import PromptStylizer
from preshape.style.style import Style


@pytest.fixture
def here(data, tmp_path, monkeypatch):
    for folder in ("pictures", "labels"):
        shutil.copytree(data / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def jobs(monkeypatch):
    """Those that were run in this process."""
    seen, run_job = [], local.run_job
    monkeypatch.setattr(local, "run_job", lambda job, *rest: seen.append(job) or run_job(job, *rest))
    return seen


def test_a_folder_gives_the_files_of_single_commands(here, reference, draft, contents):
    shutil.copy("labels/b.png", "labels.png")
    assert run(["generate", "pictures/b.png", "-n", "2", "--carry-labels", "labels.png", *draft]) == 0
    single = contents("out")
    assert len(single) == 4
    assert single.items() <= contents(reference).items()


def test_masks_and_styles_travel_with_their_jobs(here, draft, contents, jobs):
    (here / "masks").mkdir()
    for index, name in enumerate(["a", "b", "=1+1 é", "d", "e"]):
        mask = np.zeros((48, 64), np.uint8)
        mask[30:40, 10 + index : 20 + index] = 255
        Image.fromarray(mask).save(here / "masks" / f"{name}.png")
    Style("plain", PromptStylizer("", (16, 16), (0, 0, 16, 16), content=True)).save("plain.style")
    options = ["-n", "1", "--style", "plain.style", *draft]
    assert run(["generate", "pictures", "--keep", "masks", "--jobs", "1", *options]) == 0
    assert run(["generate", "pictures/d.bmp", "--keep", "masks/d.png", "-o", "single", *options]) == 0
    assert contents("single").items() < contents("out").items()
    assert not any(b"pathlib" in pickle.dumps(job) for job in jobs)


def test_samples_and_maps_pair_up_and_namesakes_do_not_collide(reference):
    samples = sorted(path.name for path in reference.glob("*.png"))
    assert samples == sorted(path.name for path in (reference / "labels").iterdir())
    assert [name.split("-")[0] for name in samples[::2]] == ["=1+1 é", "a.jpg", "a.png", "b", "d", "e"]
    for name, label in {"a.jpg": 1, "b": 2, "e": 5}.items():
        assert set(np.unique(Image.open(next(reference.glob(f"labels/{name}-*"))))) == {0, label}


def test_names_differ_even_on_a_disk_without_case(tmp_path):
    for name in ("a.jpg", "A.png", "a.jpg.png", "b.png", ".hidden.png", "notes.txt"):
        (tmp_path / name).touch()
    assert [source.name for source in sources_in(tmp_path)] == ["A.png", "a.jpg", "a.jpg.png", "b"]


def test_a_rerun_makes_only_what_is_missing(here, reference, command, contents, jobs, capsys):
    shutil.copytree(reference, "out")
    next(here.glob("out/labels/d-*-0001.png")).unlink()
    assert run([*command, "--jobs", "1"]) == 0
    assert [(job.model.picture.name, job.seeds) for job in jobs] == [("d", [1])]
    assert contents("out") == contents(reference)
    assert "5 already there, 1 done" in capsys.readouterr().err


def test_bad_files_are_named_and_the_rest_go_on(here, reference, command, contents, capsys):
    (here / "pictures/0 empty.png").touch()
    (here / "labels/d.png").unlink()
    shutil.copy("labels/e.png", "labels/b.tif")  # b.png has its picture's whole name, so it wins
    assert run([*command, "--jobs", "1"]) == 1
    assert [line for line in capsys.readouterr().err.splitlines() if line.startswith("Error")] == [
        "Error: pictures/0 empty.png: the file is empty",
        "Error: pictures/d.bmp: labels has no picture named d",
    ]
    assert contents("out") == {name: data for name, data in contents(reference).items() if "/d-" not in f"/{name}"}


def test_a_long_order_is_split_and_learned_once(here, reference, command, contents, jobs, monkeypatch):
    monkeypatch.setattr(client, "PIXELS_IN_A_JOB", 1)
    assert run([*command, "--jobs", "1", "--no-cache"]) == 0
    assert [job.seeds for job in jobs] == [[0], [1]] * 6
    assert contents("out") == contents(reference)
    for name in ("a.jpg", "a.png", "d.bmp", "e.png", "=1+1 é.png"):
        (here / "pictures" / name).unlink()
    trained, train = [], learning._train
    monkeypatch.setattr(learning, "_train", lambda *given: trained.append(given[1]) or train(*given))
    assert (
        run(
            [
                "generate",
                "pictures",
                "-n",
                "2",
                "-o",
                "painted",
                "--no-carry-detail",
                "--steps",
                "1",
                "--channels",
                "4",
                "--no-cache",
            ]
        )
        == 0
    )
    assert (trained, len(contents("painted"))) == (["frpss"], 2)


def test_a_picture_is_read_only_when_there_is_room_for_it():
    opened = []

    def jobs_for(source):
        opened.append(source)
        yield source
        return True

    class Echo(local.ThisProcess):
        def submit(self, job):
            future = Future()
            future.set_result(job)
            return future

    for finished, _ in enumerate(dispatch(range(50), jobs_for, Echo("cpu", False)), 1):
        assert len(opened) == finished


def test_models_are_learned_once_and_stand_for_their_pictures(here, reference, command, draft, contents, jobs):
    learn = ["learn", "pictures", "-o", "models", "--jobs", "1", *draft]
    assert run(learn) == 0
    assert run(["learn", "pictures/b.png", *draft]) == 0
    assert (here / "b.safetensors").read_bytes() == (here / "models/b.safetensors").read_bytes()

    jobs.clear()
    shutil.copy("pictures/a.png", "pictures/e.png")
    assert run(learn) == 0
    assert [job.model.picture.name for job in jobs] == ["e"]
    (newer,) = here.glob("models/e-*.safetensors")
    assert np.array_equal(preshape.load(newer).picture, Image.open("pictures/a.png"))

    newer.unlink()
    (here / "models/e.safetensors").unlink()
    assert run(["generate", "models", "-n", "2", "--carry-labels", "labels", "--jobs", "1", "--device", "cpu"]) == 0
    assert len(contents("out")) == 20
    assert contents("out").items() <= contents(reference).items()


def test_a_model_replaces_no_other_file(here, draft):
    (here / "b.safetensors").write_text("precious")
    assert run(["learn", "pictures", "--jobs", "1", *draft]) == 0
    assert len(list(here.glob("b-*.safetensors"))) == 1
    assert (here / "b.safetensors").read_text() == "precious"
    assert (here / "e.safetensors").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("generate pictures/b.png --jobs 2", "only a folder"),
        ("learn pictures/b.png --scheduler tcp://127.0.0.1:1", "only a folder"),
        ("generate pictures --jobs 2 --scheduler tcp://127.0.0.1:1", "not both"),
        ("generate pictures --jobs 0", "jobs is 0"),
        ("generate pictures --sheet sheet.png", "--sheet"),
        ("generate pictures -o labels/../pictures", "another --out"),
        ("generate pictures --variety 5", "variety is 5"),
        ("generate pictures --device abacus", "abacus"),
        ("generate .", "no pictures"),
        ("learn pictures -o one.safetensors", "must be a folder"),
    ],
)
def test_what_cannot_be_served_is_refused_in_one_line(here, arguments, cause, contents, capsys):
    before = contents(here)
    assert run(arguments.split()) == 1
    (line,) = [line for line in capsys.readouterr().err.splitlines() if line != "Pictures"]
    assert cause in line
    assert contents(here) == before
