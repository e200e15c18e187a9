import re
import subprocess
from contextlib import suppress

import psutil


def workers_of(client):
    with suppress(psutil.NoSuchProcess):
        return [child for child in psutil.Process(client.pid).children() if "spawn_main" in " ".join(child.cmdline())]
    return []


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_killed_process_costs_one_picture(data, command, reference, contents, start, until, tmp_path):
    arguments = [*command, "-o", tmp_path, "--jobs", "2", "--no-cache"]
    client = start("preshape", *arguments, cwd=data, stderr=subprocess.PIPE, text=True)
    until(lambda: len(workers_of(client)) == 2)
    workers_of(client)[0].kill()
    report = client.communicate()[1]
    assert client.returncode == 1
    (lost,) = re.findall(r"Error: pictures/(=1\+1 é|a.jpg).*: its process was killed", report)
    assert "5 done, 1 failed" in report
    assert "Traceback" not in report
    assert contents(tmp_path) == {name: data for name, data in contents(reference).items() if lost not in name}


def test_workers_end_with_a_killed_client(data, start, until, tmp_path):
    client = start(
        "preshape",
        "learn",
        "pictures",
        "-o",
        tmp_path,
        "--jobs",
        "2",
        "--no-carry-detail",
        "--steps",
        "1000000",
        cwd=data,
    )
    until(lambda: len(workers_of(client)) == 2)
    workers = workers_of(client)
    client.kill()
    until(lambda: all(map(has_ended, workers)))
