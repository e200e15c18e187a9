import io
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from preshape import load_style
from preshape.apps.cli import run
from preshape.io.picture import Picture
from preshape.io.reading import read_picture

ODD_NAME = "-a <i>'b' {{c}} ${d} é.png"


@pytest.fixture(autouse=True)
def folder(scene, tmp_path, monkeypatch):
    """The user's own, with the picture in it."""
    monkeypatch.chdir(tmp_path)
    Picture(scene).save("scene.png")


@pytest.fixture
def tab(new_tab):
    """With the scene open, and one result at a time."""
    opened(tab := new_tab(), "scene.png")
    tab.locator("#count").fill("1")
    return tab


def groups(tab):
    return tab.locator("#results section")


def finished(tab, act):
    """The new results, once the work that `act` starts has ended."""
    before = groups(tab).count()
    act()
    expect(groups(tab).nth(before).or_(tab.get_by_role("alert")).first).to_be_visible()
    expect(tab.locator("progress")).to_be_hidden()
    assert (tab.locator("#error").text_content(), tab.locator("#doing").inner_text()) == ("", "Done.")
    return groups(tab).first.locator("figure")


def opened(tab, files, box="#source"):
    return finished(tab, lambda: tab.locator(box).set_input_files(files))


def choose(tab, task):
    tab.locator(f"#tasks [value={task}]").check()


def control(tab, name):
    return tab.locator(f"form:visible [name={name}]")


def press(tab, button):
    return finished(tab, tab.get_by_role("button", name=button).click)


def refusal(tab, button):
    tab.get_by_role("button", name=button).click()
    expect(tab.locator("progress")).to_be_hidden()
    return tab.get_by_role("alert").inner_text()


def stroke(tab, *points, width=200, button="left"):
    """Through points of the scene. The default is over the ball."""
    tab.locator("#width").fill(str(width))
    tab.locator("#layer").scroll_into_view_if_needed()
    box = tab.locator("#layer").bounding_box()
    for number, (x, y) in enumerate(points or [(48, 68), (52, 68)]):
        tab.mouse.move(box["x"] + box["width"] * x / 128, box["y"] + box["height"] * y / 96)
        if not number:
            tab.mouse.down(button=button)
    tab.mouse.up(button=button)


def brushed(tab):
    """The share of the layer."""
    share = (
        "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter((v, k) => k % 4 == 3 && v).length"
    )
    return tab.locator("#layer").evaluate(f"{share} / c.width / c.height")


def download(link):
    with link.page.expect_download() as started:
        link.dispatch_event("click")
    return Path(shutil.copy(started.value.path(), started.value.suggested_filename))


def repeated(card):
    """The card's picture, once its command has been seen to give the same files."""
    for needed in card.locator("details a").all():
        download(needed)
    files = [download(link).read_bytes() for link in card.locator("> p a").all()]
    files.append((file := download(card.locator("figcaption a"))).read_bytes())
    program, *arguments = shlex.split(card.locator("code").text_content())
    shutil.rmtree("out", ignore_errors=True)
    assert (program, run([*arguments, *["--device", "cpu"] * (arguments[0] != "material")])) == ("preshape", 0)
    assert sorted(path.read_bytes() for path in [*Path().glob("out/**/*.*"), *Path().glob("loop-*")]) == sorted(files)
    return read_picture(file).pixels if file.suffix != ".webp" else Image.open(io.BytesIO(files[-1]))


def test_upload_generate_brush_and_download(new_tab, scene):
    tab, deep = new_tab(), scene.astype(np.uint16) * 256 + 7
    Picture(deep).save(ODD_NAME)
    cards = opened(tab, ODD_NAME)
    assert cards.locator("figcaption span").all_inner_texts() == [f"Seed {seed}, 128 \u00d7 96" for seed in range(4)]
    expect(groups(tab)).to_contain_text(f"of {ODD_NAME}")
    assert repeated(cards.nth(2)).dtype == np.uint16
    first = download(cards.first.locator("figcaption a")).read_bytes()

    choose(tab, "Brush")
    stroke(tab)
    removed = repeated(press(tab, "Remove it").first)
    assert removed[68, 50, 1] > removed[68, 50, 0], "grass where the red ball was"
    assert np.array_equal(removed[:50], deep[:50])
    assert np.array_equal(removed[:, 70:], deep[:, 70:])

    expect(tab.locator("#learned")).to_contain_text("no trained network")
    again = opened(tab, download(tab.get_by_role("link", name="Save the model")))
    assert download(again.first.locator("figcaption a")).read_bytes() == first


def test_shapes_show_their_size_and_their_commands_repeat_them(tab, scene):
    control(tab, "size").fill("96x100%")
    control(tab, "tile").select_option("x")
    expect(tab.locator("output:visible")).to_have_text("Gives 96 \u00d7 96")
    card = press(tab, "More variations")
    assert (card.locator("img").count(), repeated(card).shape) == (2, (96, 96, 3))
    for task, aspect, button, shape in (
        ("Resize", "1:1", "Resize it", (96, 96)),
        ("Outpaint", "2:1", "Extend", (96, 192)),
    ):
        choose(tab, task)
        control(tab, "aspect").fill(aspect)
        expect(tab.locator("output:visible")).to_have_text("Gives {1} \u00d7 {0}".format(*shape))
        assert repeated(press(tab, button)).shape[:2] == shape


def test_every_task_with_a_drawing_or_a_second_picture(tab, scene):
    choose(tab, "Paint")
    stroke(tab)
    repeated(press(tab, "Make it real"))

    choose(tab, "Edit")
    edited = scene.copy()
    edited[58:78, 90:110] = scene[58:78, 40:60]
    Picture(edited).save("edited.png")
    control(tab, "edited").set_input_files("edited.png")
    assert repeated(press(tab, "Blend it in"))[68, 100, 0] > 150

    choose(tab, "Brush")
    stroke(tab)
    assert np.array_equal(repeated(press(tab, "Keep it in place"))[68, 44:56], scene[68, 44:56])
    assert repeated(press(tab, "Vary without it"))[..., 0].max() < 200
    assert np.array_equal(repeated(press(tab, "Vary its shape"))[:40], scene[:40])

    choose(tab, "Move")
    stroke(tab)
    tab.get_by_label("Drag it").check()
    stroke(tab, (50, 68), (90, 72))
    assert control(tab, "by").input_value() == "40,4"
    moved = repeated(press(tab, "Move it"))
    assert moved[72, 90, 0] > 150 > moved[68, 50, 0]

    choose(tab, "Style")
    control(tab, "text").fill(words := "-<b>ink</b> 'wash'; $(x)")
    card = press(tab, "Restyle")
    assert tab.locator("#results h2").first.inner_text() == f"Style: {words}"
    assert "--mask" not in card.locator("code").text_content(), "other tasks' strokes are theirs"
    style = download(tab.get_by_role("link", name="Save the style"))
    assert load_style(style).name == words
    styled = read_picture(download(card.locator("figcaption a"))).pixels
    control(tab, "text").fill("")
    control(tab, "like").set_input_files(style)
    assert np.array_equal(repeated(press(tab, "Restyle")), styled)

    choose(tab, "Animate")
    control(tab, "frames").fill("4")
    assert repeated(press(tab, "Make it move")).size == (128, 96)


def test_maps_follow_and_a_set_of_them_is_a_material(tab, scene):
    Picture(np.uint8(scene[..., 0] > 200)).save("ball.png")
    tab.get_by_text("Textures, labels and styles").click()
    control(tab, "carry").set_input_files("ball.png")
    card = press(tab, "More variations")
    assert np.array_equal(repeated(card)[..., 0] > 150, np.array(Image.open(next(Path("out/ball").iterdir()))) > 0)

    for name in ("albedo", "roughness"):
        Picture(scene[48:]).save(f"material/grass_{name}.png")
    choose(tab, "Material")
    opened(tab, sorted(Path("material").iterdir()), "#maps")
    control(tab, "size").fill("64x64")
    card = press(tab, "Make a set")
    assert repeated(card).shape == (64, 64, 3)
    expect(card).to_contain_text("material_Roughness.png")


def test_brushed_subjects_are_kept_whole_and_outlast_a_reload(tab):
    choose(tab, "Subjects")
    stroke(tab)
    share, card = brushed(tab), press(tab, "Use these subjects")
    assert "--subjects subjects-" in card.locator("code").text_content()
    assert 100 < np.count_nonzero(repeated(card)[..., 0] > 200) < 220
    tab.reload()
    tab.locator("#layer").wait_for()
    for _ in range(1000):
        if brushed(tab):
            break
    assert brushed(tab) == pytest.approx(share, rel=0.3)


def test_the_canvas_is_large_and_works_as_in_a_paint_program(tab):
    choose(tab, "Brush")
    assert (before := tab.locator("#layer").bounding_box())["height"] > 500
    stroke(tab, button="right")
    assert not brushed(tab)
    stroke(tab)
    one = brushed(tab)
    stroke(tab, (100, 20), (110, 20))
    tab.keyboard.press("Control+z")
    assert brushed(tab) == pytest.approx(one, rel=0.01)
    tab.get_by_label("Erase").check()
    tab.get_by_role("button", name="Clear").click()
    assert (brushed(tab), tab.get_by_label("Erase").is_checked()) == (0, False)
    tab.get_by_role("button", name="Undo").click()
    assert brushed(tab) == pytest.approx(one, rel=0.01)
    tab.get_by_label("Zoom in").click()
    assert tab.locator("#layer").bounding_box()["width"] == pytest.approx(1.5 * before["width"], abs=2)


def test_a_dropped_picture_starts_clean_and_has_its_own_folder(tab, scene):
    choose(tab, "Edit")
    control(tab, "edited").set_input_files("scene.png")
    choose(tab, "Paint")
    tab.locator("#sketch").set_input_files("scene.png")
    expect(tab.get_by_role("button", name="Undo")).to_be_enabled()
    make = "b => { const d = new DataTransfer(); d.items.add(new File([new Uint8Array(b)], 'scene.png')); return d }"
    dropped = tab.evaluate_handle(make, [*Picture(scene[:, :64]).encode(".png")])
    finished(tab, lambda: tab.locator("#layer").dispatch_event("drop", {"dataTransfer": dropped}))
    expect(tab.locator("#caption")).to_have_text("64 \u00d7 96")
    assert (brushed(tab), tab.locator("[name=edited]").input_value()) == (0, "")
    with zipfile.ZipFile(download(tab.get_by_role("link", name="Download all"))) as archive:
        assert [name.split("/")[0] for name in archive.namelist()] == ["scene.png"] * 5 + ["scene.png (2)"] * 5


def test_a_result_opens_at_full_size_and_becomes_the_next_picture(tab):
    control(tab, "size").fill("1200x48")
    control(tab, "tile").select_option("x")
    press(tab, "More variations").locator(".view").click()
    expect(tab.locator("#view")).to_have_css("background-repeat", "repeat-x")
    tab.get_by_label("Repeat it").uncheck()
    expect(tab.locator("#view img")).to_have_css("width", "1200px")
    tab.keyboard.press("f")
    expect(tab.locator("#view img")).to_have_css("width", "128px")
    press(tab, "Work on this")
    expect(tab.locator("#caption")).to_have_text("1200 \u00d7 48")


def test_a_repeat_gets_the_next_seeds(tab):
    expect(press(tab, "More variations")).to_contain_text("Seed 4,")
    tab.locator("#seed").fill("20")
    for seed in (20, 21):
        expect(press(tab, "More variations")).to_contain_text(f"Seed {seed},")


def test_errors_are_in_the_pages_words_and_in_view_on_a_phone(tab):
    choose(tab, "Brush")
    assert refusal(tab, "Remove it") == "Brush over a part of the picture first."
    stroke(tab, (50, 50), (51, 50), width=10)
    assert "what you brushed is under 16 pixels a side" in refusal(tab, "Vary its shape")
    stroke(tab, *((x, y) for y in range(1, 105, 8) for x in (1, 127)))
    assert "you brushed the whole picture" in refusal(tab, "Remove it")
    tab.set_viewport_size({"width": 360, "height": 640})
    tab.locator("#results figure").last.scroll_into_view_if_needed()
    Path("notes.png").write_text("not a picture")
    tab.locator("#source").set_input_files("notes.png")
    expect(tab.get_by_role("alert")).to_contain_text("That did not work: notes.png: not a picture in a known format")
    expect(tab.get_by_role("alert")).to_be_in_viewport(ratio=1)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_results_outlast_a_reload_and_eight_tabs_can_stop_and_download(tab, new_tab):
    tab.reload()
    expect(groups(tab).locator("figure")).to_have_count(4)
    tab.close()
    tabs = [new_tab() for _ in range(8)]
    for each in tabs:
        expect(each.locator("#caption")).to_have_text("128 \u00d7 96")
    last = tabs[-1]
    last.locator("#preset").select_option("paper")
    last.get_by_role("button", name="More variations").click()
    expect(last.locator("#doing")).to_contain_text("Studying your picture")
    tabs[0].get_by_role("button", name="Stop").click()
    expect(last.locator("#doing")).to_contain_text("Stopped")
    expect(last.locator("#learned")).to_contain_text("no trained network")
    assert read_picture(download(last.locator("figcaption a").first)).size == (128, 96)


def test_a_lost_connection_and_a_restart_are_told(new_tab, serve):
    with serve() as server:
        opened(tab := new_tab(server.address), "scene.png")
        tab.context.set_offline(True)
        expect(tab.get_by_role("alert")).to_contain_text("cannot reach Preshape")
        tab.context.set_offline(False)
        expect(tab.get_by_role("alert")).to_be_hidden()
        assert groups(tab).count() == 1
    with serve(server.port):
        expect(tab.get_by_role("alert")).to_contain_text("was restarted")
        assert groups(tab).count() == 0
        finished(tab, lambda: [tab.locator("#source").set_input_files("scene.png"), groups(tab).wait_for()])


def test_a_slow_download_shows_progress_and_holds_up_neither_stop_nor_exit(new_tab, serve, stalling_hub, tmp_path):
    hub = {"HF_ENDPOINT": stalling_hub.address, "HF_HUB_CACHE": str(tmp_path / "hub")}
    with serve(**hub) as server:
        opened(tab := new_tab(server.address), "scene.png")
        Picture(np.zeros((30, 30), np.uint8)).save("painting.png")

        def start_downloading():
            choose(tab, "Style")
            control(tab, "like").set_input_files("painting.png")
            tab.get_by_role("button", name="Restyle").click()
            expect(tab.locator("#doing")).to_contain_text("Downloading a network")

        start_downloading()
        expect(tab.locator("progress")).to_have_attribute("value", "0.5")
        tab.get_by_role("button", name="Stop").click()
        expect(tab.locator("#doing")).to_contain_text("Stopped")
        choose(tab, "Variations")
        press(tab, "More variations")
        start_downloading()
    assert not stalling_hub.rest.is_set()
