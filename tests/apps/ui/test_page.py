import io
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from preshape.apps.cli import run
from preshape.io.picture import Picture
from preshape.io.reading import read_picture

ODD_NAME = "-a <i>'b' {{c}} ${d} é.png"


@pytest.fixture(autouse=True)
def folder(scene, tmp_path, monkeypatch):
    """The user's own, with the picture in it."""
    monkeypatch.chdir(tmp_path)
    Picture(scene).save("scene.png")


def drop(tab, path, box="#source"):
    tab.locator(f"{box} input[type=file]").set_input_files(path)


def finished(tab, groups):
    """The newest results, once there are that many groups and the work has ended."""
    expect(tab.locator("#results section").nth(groups - 1).or_(tab.get_by_role("alert"))).to_be_visible()
    expect(tab.get_by_role("button", name="Stop")).to_be_hidden()
    assert tab.locator("#status").inner_text() == "Done."
    return tab.locator("#results section").first.locator("figure")


def choose(tab, task):
    tab.get_by_role("radio", name=task, exact=True).check()


def press(tab, button):
    groups = tab.locator("#results section").count()
    tab.get_by_role("button", name=button).click()
    return finished(tab, groups + 1)


def brush_the_ball(tab, layer="marks"):
    canvas = tab.locator(f"canvas.{layer}")
    canvas.wait_for()
    tab.locator("[name=width]").fill("200")
    box = canvas.bounding_box()
    canvas.hover(position={"x": box["width"] * 48 / 128, "y": box["height"] * 68 / 96})
    tab.mouse.down()
    canvas.hover(position={"x": box["width"] * 52 / 128, "y": box["height"] * 68 / 96})
    tab.mouse.up()


def download(link):
    with link.page.expect_download() as started:
        link.dispatch_event("click")
    return Path(shutil.copy(started.value.path(), started.value.suggested_filename))


def repeated(card):
    """The card's file, once its command has been seen to give the same bytes."""
    for needed in card.locator("details a").all():
        download(needed)
    file, (program, *arguments) = (
        download(card.locator("figcaption a")),
        shlex.split(card.locator("code").text_content()),
    )
    shutil.rmtree("out", ignore_errors=True)
    assert (program, run([*arguments, "--device", "cpu"])) == ("preshape", 0)
    (again,) = [*Path().glob("out/*"), *Path().glob("loop-*")]
    assert again.read_bytes() == file.read_bytes()
    return file


def test_upload_generate_brush_and_download(new_tab, scene):
    tab, deep = new_tab(), scene.astype(np.uint16) * 256 + 7
    Picture(deep).save(ODD_NAME)
    drop(tab, ODD_NAME)
    cards = finished(tab, 1)
    assert [text.split(",")[0] for text in cards.locator("figcaption span").all_inner_texts()] == [
        f"Seed {seed}" for seed in range(4)
    ]
    assert tab.locator(".caption").inner_text() == f"{ODD_NAME}, 128 \u00d7 96"
    assert read_picture(repeated(cards.nth(2))).pixels.dtype == np.uint16

    choose(tab, "Brush")
    brush_the_ball(tab)
    removed = read_picture(file := repeated(press(tab, "Remove it").first)).pixels
    assert removed[68, 50, 1] > removed[68, 50, 0], "grass where the red ball was"
    assert np.array_equal(removed[:50], deep[:50])
    assert np.array_equal(removed[:, 70:], deep[:, 70:])

    with zipfile.ZipFile(download(tab.get_by_role("link", name="Download all"))) as archive:
        assert len(archive.namelist()) == 8 + len(["mask", "commands"])
        assert next(archive.read(n) for n in archive.namelist() if n[-17:] == file.name[-17:]) == file.read_bytes()

    first = download(tab.locator("#results section").last.locator("figcaption a").first).read_bytes()
    drop(tab, download(tab.get_by_role("link", name="Save the model")))
    assert repeated(finished(tab, 3).first).read_bytes() == first


def test_every_other_task_and_its_command(new_tab, scene):
    tab = new_tab()
    drop(tab, "scene.png")
    finished(tab, 1)
    tab.get_by_label("number input for Pictures at a time").fill("1")
    expect(press(tab, "More variations")).to_contain_text("Seed 4")

    tab.get_by_label("number input for Variety").fill("1")
    tab.get_by_label("Width").fill("96")
    tab.get_by_label("Across").check()
    card = press(tab, "More variations")
    assert "--variety 1 --size 96x100% --tile x" in card.locator("code").text_content()
    assert (card.locator("img").count(), read_picture(repeated(card)).size) == (2, (96, 96))

    choose(tab, "Outpaint")
    assert np.array_equal(read_picture(repeated(press(tab, "Extend the picture"))).pixels[:, 32:160], scene)

    choose(tab, "Paint")
    brush_the_ball(tab, "sketch")
    repeated(press(tab, "Make it real"))

    choose(tab, "Edit")
    edited = scene.copy()
    edited[58:78, 90:110] = scene[58:78, 40:60]
    Picture(edited).save("edited.png")
    drop(tab, "edited.png", ".file-box:has-text('edited copy')")
    expect(tab.locator(".file-box .file-preview")).to_contain_text("edited")
    assert read_picture(repeated(press(tab, "Blend it in"))).pixels[68, 100, 0] > 150

    choose(tab, "Brush")
    brush_the_ball(tab)
    assert np.array_equal(read_picture(repeated(press(tab, "Keep it in place"))).pixels[68, 44:56], scene[68, 44:56])
    assert np.array_equal(read_picture(repeated(press(tab, "Vary its shape"))).pixels[:40], scene[:40])

    choose(tab, "Style")
    tab.get_by_label("Style in words").fill(words := "-<b>ink</b> 'wash'; $(x)")
    card = press(tab, "Restyle")
    assert tab.locator("#results h3").first.inner_text() == f"Style: {words}"
    repeated(card)

    choose(tab, "Animate")
    tab.get_by_label("Frames, at 25 a second").fill("4")
    assert Image.open(io.BytesIO(repeated(press(tab, "Make it move")).read_bytes())).size == (128, 96)


def test_two_tabs_errors_and_stopping(new_tab, server, scene):
    one, other = new_tab(), new_tab()
    Path("notes.png").write_text("not a picture")
    drop(one, "notes.png")
    expect(one.get_by_role("alert")).to_contain_text("That did not work: notes.png: not a picture in a known format")

    drop(one, "scene.png")
    Picture(scene[24:72, :64]).save("corner.png")
    drop(other, "corner.png")
    expect(one.get_by_role("alert")).to_be_hidden()
    for tab, name in ((one, "scene"), (other, "corner")):
        finished(tab, 1)
        with zipfile.ZipFile(download(tab.get_by_role("link", name="Download all"))) as archive:
            assert [each.split("-")[0] for each in archive.namelist()] == [name] * 4 + ["commands.txt"]

    choose(one, "Brush")
    one.get_by_role("button", name="Remove it").click()
    expect(one.get_by_role("alert")).to_contain_text("brush over a part of the picture first")
    assert other.get_by_role("alert").count() == 0

    choose(other, "Animate")
    other.get_by_label("Frames, at 25 a second").fill("1000")
    other.get_by_role("button", name="Make it move").click()
    other.get_by_role("button", name="Stop").click()
    expect(other.locator("#status")).to_contain_text("Stopped")
    assert other.locator("#results section").count() == 1

    other.get_by_role("button", name="Gravel").click()
    expect(other.locator(".caption")).to_contain_text("gravel")
    assert list(server.temporary.rglob("corner-*"))
    other.close()
    for _ in range(3000):
        if not list(server.temporary.rglob("corner-*")):
            break
        one.wait_for_timeout(100)
    else:
        pytest.fail("a closed tab's results are still on the disk")
