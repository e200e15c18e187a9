import shlex
import threading
from dataclasses import replace

import pytest

from preshape import InputError, Picture, Settings
from preshape.apps import pace
from preshape.apps.cli import app
from preshape.apps.ui import markup, work
from preshape.apps.ui.request import TaskRequest
from preshape.apps.ui.tab import Setup, TabState
from preshape.apps.ui.tabs import Tabs

VARIATIONS = TaskRequest("Variations", "generate", {})


@pytest.fixture
def opened(scene, tmp_path):
    Picture(scene).save(tmp_path / "scene.png")
    tabs = []

    def open_with(steps):
        tabs.append(
            TabState(tmp_path, Setup(Settings(carry_detail=False, steps=steps, channels=8), "cpu", cache=False))
        )
        tabs[-1].open(tmp_path / "scene.png", "scene.png")
        return tabs[-1]

    yield open_with
    for tab in tabs:
        tab.close()


def test_learning_outlives_a_refused_request_and_ends_on_stop(opened):
    tab = opened(1_000_000)
    tab.start(VARIATIONS, 1)
    with pytest.raises(InputError, match="size is"):
        tab.start(replace(VARIATIONS, options={"size": "big"}), 1)
    while not tab.work.pace.share:
        tab.work.wait(0.05)
        assert tab.work.running
    tab.stop()
    tab.work.wait(300)
    assert (tab.work.running, tab.work.error, tab.model.weights) == (False, None, {})


def test_the_time_left_follows_the_pace(monkeypatch):
    clock, reported, seen = [100.0], threading.Event(), threading.Event()
    monkeypatch.setattr(pace, "monotonic", lambda: clock[0])

    def do(job):
        job.report("Patch-GAN, scale 1 of 3", 0.1)
        clock[0] += 10
        job.report("Patch-GAN, scale 1 of 3", 0.3)
        reported.set()
        seen.wait()

    job = work.Work(do)
    reported.wait()
    status = markup.status(job, None, [])
    seen.set()
    assert "Learning to paint, about 35 s left" in status


@pytest.mark.parametrize(
    "settings",
    [Settings(preset="paper", q=0), Settings(carry_detail=False, working_size=64, without=("fags", "geodesic"))],
)
def test_a_command_states_the_settings(settings):
    _, arguments, _ = app.parse_args(shlex.split(VARIATIONS.command("a.png", settings, 3))[1:])
    assert arguments.arguments["opening"].settings == settings


def test_only_an_upload_is_opened(tmp_path):
    tabs = Tabs(tmp_path, Setup())
    with pytest.raises(InputError, match="not uploaded"):
        tabs.upload({"path": str(tabs.uploads / ".." / "scene.png")})
