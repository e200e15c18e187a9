import json
import os
import pickle
import socket
from concurrent.futures import wait

import dask
import distributed

from preshape.apps.batch import dispatch
from preshape.apps.batch.cluster import run_on_worker
from preshape.apps.cli import run

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def test_nothing_is_lost_when_a_worker_and_then_the_client_die(
    data, command, reference, contents, start, until, tmp_path, monkeypatch
):
    away, meeting = tmp_path / "away", tmp_path / "scheduler.json"
    away.mkdir()
    own = dict.fromkeys(("HOME", "TMPDIR", "PRESHAPE_CACHE"), str(away))
    remote = {"cwd": away, "env": os.environ | own | {"OMP_NUM_THREADS": "1"}}
    start("dask", "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", meeting, **remote)
    options = [*LOOPBACK, "--scheduler-file", meeting, "--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
    workers = {name: start("dask", "worker", *options, "--name", name, **remote) for name in ("one", "two")}
    expected = contents(reference)
    monkeypatch.chdir(data)

    def arguments(out):
        return [*command, "-o", str(tmp_path / out), "--scheduler", address]

    def kill_a_busy_worker_and_wait(*jobs):
        if len(workers) == 2:
            busy = until(lambda: [worker for worker, work in watcher.call_stack().items() if work])
            workers.pop(known[busy[0]]["name"]).kill()
        return wait(*jobs)

    with distributed.Client(scheduler_file=meeting, timeout=300, set_as_default=False) as watcher:
        watcher.wait_for_workers(2, timeout=300)
        address, known = watcher.scheduler.address, watcher.scheduler_info()["workers"]

        monkeypatch.setattr(dispatch, "wait", kill_a_busy_worker_and_wait)
        assert run(arguments("first")) == 0
        assert len(workers) == 1
        assert contents(tmp_path / "first") == expected

        client = start("preshape", *arguments("second"))
        until(lambda: list(tmp_path.glob("second/*.png")))
        client.kill()
        client.wait()
        written = {name: data for name, data in contents(tmp_path / "second").items() if ".preshape-" not in name}
        assert written.items() <= expected.items()
        assert run(arguments("second")) == 0
        assert contents(tmp_path / "second").items() >= expected.items()

        until(lambda: not any(watcher.has_what().values()))
        assert [name for name, data in contents(away).items() if data] == []


def test_a_lost_scheduler_ends_the_run(data, start, until, tmp_path, monkeypatch, capsys):
    meeting = tmp_path / "scheduler.json"
    scheduler = start("dask", "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", meeting)
    address = json.loads(until(lambda: meeting.exists() and meeting.read_text()))["address"]
    monkeypatch.setattr(dispatch, "wait", lambda *jobs: scheduler.kill() or wait(*jobs))
    with dask.config.set({"distributed.comm.timeouts.connect": "4s"}):  # also how long the client tries to reconnect
        assert run(["learn", str(data / "pictures"), "-o", str(tmp_path), "--scheduler", address]) == 1
    report = capsys.readouterr().err
    assert "has no workers yet" in report
    assert report.count("Error") == 1
    assert "was lost" in report


def test_a_scheduler_that_does_not_answer_is_named(data, tmp_path, capsys):
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert run(["learn", str(data / "pictures"), "-o", str(tmp_path), "--scheduler", address]) == 1
    assert f"no Dask scheduler answers at {address}" in capsys.readouterr().err


def test_a_worker_of_another_version_refuses_the_job():
    assert "but this machine has 0.0.1" in pickle.loads(run_on_worker("0.0.1", "cpu", b""))
