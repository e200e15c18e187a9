import shlex
import threading
from dataclasses import replace

import pytest

from preshape import InputError, Picture, Settings
from preshape.cli import app
from preshape.ui import markup, work
from preshape.ui.album import Album
from preshape.ui.desk import Desk, Setup
from preshape.ui.desks import Desks
from preshape.ui.wish import Wish

VARIATIONS = Wish("Variations", "generate", {})


@pytest.fixture
def opened(scene, tmp_path):
    Picture(scene).save(tmp_path / "scene.png")
    desks = []

    def open_with(steps):
        desks.append(Desk(tmp_path, Setup(Settings(steps=steps, channels=8), "cpu", cache=False)))
        desks[-1].open(tmp_path / "scene.png", "scene.png")
        return desks[-1]

    yield open_with
    for desk in desks:
        desk.close()


def test_drafts_come_first_and_are_then_replaced(opened, monkeypatch):
    desk, make, stages = opened(2), Album.make, []

    def noting(album, model, *rest, **options):
        stages.append(([*model.learner.weights], [result.command for result in album.results.values()]))
        make(album, model, *rest, **options)

    monkeypatch.setattr(Album, "make", noting)
    desk.start(VARIATIONS, 1)
    desk.work.wait()
    command = "preshape generate scene.png -n 1 --seed 0 {}--steps 2 --channels 8"
    assert stages == [([], []), (["patch-vae"], [command.format("--preset draft ")])]
    assert [(each.is_draft, each.command) for each in desk.albums[0].results.values()] == [(False, command.format(""))]


def test_learning_outlives_a_refused_wish_and_ends_on_stop(opened):
    desk = opened(1_000_000)
    desk.start(VARIATIONS, 1)
    with pytest.raises(InputError, match="size is"):
        desk.start(replace(VARIATIONS, options={"size": "big"}), 1)
    while not desk.work.share:
        desk.work.wait(0.05)
        assert desk.work.running
    desk.stop()
    desk.work.wait(300)
    assert (desk.work.running, desk.work.error, desk.model.learner.weights) == (False, None, {})


def test_the_time_left_follows_the_pace(monkeypatch):
    clock, reported, seen = [100.0], threading.Event(), threading.Event()
    monkeypatch.setattr(work, "monotonic", lambda: clock[0])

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
    assert "Learning to hide the joins, about 35 s left" in status


@pytest.mark.parametrize(
    "settings",
    [Settings(preset="paper", q=0), Settings(carry_detail=False, working_size=64, without=("fags", "geodesic"))],
)
def test_a_command_states_the_settings(settings):
    _, arguments, _ = app.parse_args(shlex.split(VARIATIONS.command("a.png", settings, 3))[1:])
    assert arguments.arguments["settings"] == settings


def test_only_an_upload_is_opened(tmp_path):
    desks = Desks(tmp_path, Setup())
    with pytest.raises(InputError, match="not uploaded"):
        desks.upload({"path": str(desks.uploads / ".." / "scene.png")})
