import shlex
import threading
from pathlib import Path

import pytest

from preshape import InputError, Model, Settings
from preshape.apps import pace
from preshape.apps.cli import app
from preshape.apps.ui.request import TaskRequest
from preshape.apps.ui.source import Setup
from preshape.apps.ui.store import plain_name
from preshape.apps.ui.wording import sentence
from preshape.apps.ui.work import Work
from preshape.apps.ui.workspace import Workspace


def test_learning_outlives_a_refused_request_and_ends_on_stop(tmp_path):
    workspace = Workspace(
        tmp_path, Setup(Settings(carry_detail=False, steps=1_000_000, channels=8), "cpu", cache=False)
    )
    source = workspace.open_example("coins")
    with pytest.raises(InputError, match="size is"):
        workspace.start(source, "", TaskRequest("generate", {"size": "big"}), "", 1, None)
    while not source.work.pace.share:
        source.work.wait(0.05)
        assert source.work.running
    source.work.stop()
    source.work.wait(300)
    assert (source.work.running, source.work.error, source.trained) == (False, None, 0)


@pytest.mark.parametrize(
    "task", [lambda model: model.generate(2), lambda model: model.fill(model.picture.pixels[..., 0] > 200)]
)
def test_a_stop_takes_effect_within_a_picture(scene, task):
    made = []

    def do(work):
        work.stopped = True
        made.extend(task(Model(scene, "draft")))

    (work := Work(do)).wait()
    assert (made, work.error) == ([], None)


def test_the_time_left_follows_the_pace(monkeypatch):
    clock, reported = [100.0], threading.Event()
    monkeypatch.setattr(pace, "monotonic", lambda: clock[0])

    def do(job):
        job.report("Patch-GAN, scale 1 of 3", 0.1)
        clock[0] += 10
        job.report("Patch-GAN, scale 1 of 3", 0.3)
        reported.set()

    job = Work(do)
    reported.wait()
    assert job.pace.seconds_left == pytest.approx(35)


@pytest.mark.parametrize(
    "settings",
    [Settings(preset="paper", q=0), Settings(carry_detail=False, working_size=64, without=("fags", "geodesic"))],
)
def test_a_command_states_the_settings(settings):
    _, arguments, _ = app.parse_args(shlex.split(TaskRequest("generate", {}).command("a.png", settings, 3))[1:])
    assert arguments.arguments["opening"].settings == settings


@pytest.mark.parametrize(
    ("name", "plain"),
    [("../a.png", ".._a.png"), ("..", "file"), ("a\\b\0.tif", "a_b_.tif"), ("é" * 300 + ".png", "é" * 110 + ".png")],
)
def test_an_uploads_name_stays_in_its_folder(name, plain):
    assert plain_name(name) == plain


def test_a_prompt_that_changes_nothing_is_refused_in_the_pages_words(model):
    with pytest.raises(InputError) as refused:
        model.stylize(text="A photo")
    assert sentence(str(refused.value), Path("folder")) == "it is 'A photo' already."
