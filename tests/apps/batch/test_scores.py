import csv
import json
import shutil
from statistics import fmean

import pytest

import preshape
from preshape.apps.cli import run


@pytest.fixture
def samples(reference, tmp_path):
    """One for each picture but the last, so that no LPIPS network is needed."""
    (tmp_path / "samples").mkdir()
    for path in reference.glob("[!de]*-0001.png"):
        shutil.copy(path, tmp_path / "samples")
    shutil.copy(next(reference.glob("d-*")), tmp_path / "samples/d.png")
    return tmp_path / "samples"


def test_each_picture_is_scored_against_its_own_samples(data, samples, tmp_path, capsys):
    table = tmp_path / "scores.csv"
    assert run(["score", str(data / "pictures"), str(samples), "--csv", str(table), "--device", "cpu"]) == 1
    printed = capsys.readouterr()
    assert "e.png: has no samples" in printed.err

    *rows, mean = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [row["picture"] for row in rows] == ["'=1+1 é.png", "a.jpg", "a.png", "b.png", "d.bmp"]
    alone = preshape.score(data / "pictures/a.png", next(samples.glob("a.png-*")))
    assert (rows[2]["n"], float(rows[2]["sifid"]), rows[2]["lpips"]) == ("1", pytest.approx(alone.sifid), "")
    assert float(mean["sifid"]) == pytest.approx(fmean(float(row["sifid"]) for row in rows))
    assert printed.out.splitlines()[-1].split()[:3] == ["mean", "-", f"{float(mean['sifid']):.4f}"]


def test_json_holds_the_pictures_and_the_mean(data, samples, capsys):
    run(["score", str(data / "pictures"), str(samples), "--json", "--device", "cpu"])
    scores = json.loads(capsys.readouterr().out)
    assert scores["pictures"][0]["picture"] == "=1+1 é.png"
    assert scores["mean"]["sifid"] == pytest.approx(fmean(each["sifid"] for each in scores["pictures"]))


def test_the_table_overwrites_no_picture(data, samples):
    before = (samples / "d.png").read_bytes()
    assert run(["score", str(data / "pictures"), str(samples), "--csv", str(samples / "d.png")]) == 1
    assert (samples / "d.png").read_bytes() == before
