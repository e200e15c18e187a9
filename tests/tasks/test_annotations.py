"""Annotations follow the picture. Each is checked against what the sample's pixels show."""

import json
import pickle
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from scipy import ndimage
from skimage import measure
from torch.utils.data import DataLoader

from preshape import Carry, InputError, Model, Picture, SampleDataset
from preshape.apps.cli import run
from preshape.io.annotations.files import read_annotations

WIDTH, HEIGHT, SIDE = 160, 128, 14
CORNERS = [(8 + 25 * i + 5 * (j % 2), 6 + 24 * j + 3 * (i % 3)) for i in range(6) for j in range(5)]
NAMES = "red <one>", "bleu é"


@pytest.fixture(scope="module")
def field():
    """Crowded squares on a green ground: red ones, and every second blue."""
    pixels = np.random.default_rng(0).normal((60, 130, 60), 8, (HEIGHT, WIDTH, 3))
    for number, (x, y) in enumerate(CORNERS):
        pixels[y : y + SIDE, x : x + SIDE] = (30, 30, 230) if number % 2 else (230, 30, 30)
    return pixels.astype(np.uint8)


def coco(outlined=False):
    entries = [
        {"id": k, "image_id": 7, "category_id": 5 + k % 2, "bbox": [x, y, SIDE, SIDE]}
        | ({"segmentation": [[x, y, x + SIDE, y, x + SIDE, y + SIDE, x, y + SIDE]]} if outlined else {})
        for k, (x, y) in enumerate(CORNERS)
    ]
    images = [{"id": 7, "file_name": "a\\field.png", "width": WIDTH, "height": HEIGHT}, {"id": 8, "file_name": "b.png"}]
    categories = [{"id": 5 + k, "name": name} for k, name in enumerate(NAMES)]
    return json.dumps({"images": images, "annotations": entries, "categories": categories})


def yolo():
    rows = [(k % 2, (x + 7) / WIDTH, (y + 7) / HEIGHT, SIDE / WIDTH, SIDE / HEIGHT) for k, (x, y) in enumerate(CORNERS)]
    return "".join("{} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(*row) for row in rows)


def voc():
    objects = "".join(
        f"<object><name>{NAMES[k % 2].replace('<', '&lt;')}</name><difficult>{k % 2}</difficult><bndbox>"
        f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + SIDE}</xmax><ymax>{y + SIDE}</ymax></bndbox></object>\n"
        for k, (x, y) in enumerate(CORNERS)
    )
    return f"<annotation><size><width>{WIDTH}</width><height>{HEIGHT}</height></size>\n{objects}</annotation>"


@pytest.fixture
def here(field, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Picture(field).save("field.png")
    files = {"field.json": coco(), "outlines.json": coco(True), "field.txt": yolo(), "field.xml": voc()}
    for name, text in (files | {"classes.txt": "\n".join(NAMES)}).items():
        Path(name).write_text(text)
    return tmp_path


def classes_shown(pixels):
    """1 for red and 2 for blue."""
    return (pixels[..., 0] > 150) + 2 * (pixels[..., 2] > 150)


def assert_fit(pixels, things):
    """`things` are (class from 0, box, visible share)."""
    shown, covered = classes_shown(np.asarray(pixels)), np.zeros(np.shape(pixels)[:2], bool)
    for category, box, visible in things:
        left, top, right, bottom = np.rint(box).astype(int)
        assert np.mean(shown[top:bottom, left:right] == category + 1) > 0.9
        assert visible == pytest.approx((right - left) * (bottom - top) / SIDE**2, abs=0.03)
        assert visible > 0.97 or min(left, top) == 0 or right == shown.shape[1] or bottom == len(shown)
        covered[top:bottom, left:right] = True
    assert not ((shown > 0) & ~covered)[SIDE // 2 : -SIDE // 2, SIDE // 2 : -SIDE // 2].any()
    assert sum(visible for *_, visible in things) / shown.size == pytest.approx(len(CORNERS) / WIDTH / HEIGHT, rel=0.15)


@pytest.mark.parametrize("options", [{}, {"size": (220, 100)}, {"tile": "xy", "flip": True, "rotate": True}])
def test_things_are_whole_and_as_dense_as_in_the_source(here, options):
    for sample in Model("field.png", "draft").generate(3, annotations="field.txt", **options):
        assert_fit(sample, [(each.category, each.box, each.visible) for each in sample.annotations.things])
        assert {each.box[:2] for each in sample.annotations.things} - {*CORNERS}


def made(annotations, *more):
    assert run(["generate", "field.png", "--annotations", annotations, "-n", "2", "--preset", "draft", *more]) == 0
    return sorted(Path("out").glob("*.png"))


def test_coco_gives_one_file_that_grows_with_the_folder(here):
    made("outlines.json")
    samples, found = made("outlines.json", "--seed", "2"), COCO("out/annotations.json")
    assert [each["file_name"] for each in found.imgs.values()] == [path.name for path in samples]
    assert {each["id"]: each["name"] for each in found.cats.values()} == dict(zip((5, 6), NAMES, strict=True))
    for number, path in enumerate(samples, 1):
        entries, things = found.imgToAnns[number], []
        for each in entries:
            x, y, width, height = each["bbox"]
            things.append((each["category_id"] - 5, (x, y, x + width, y + height), each["visible"]))
            assert np.mean(classes_shown(np.array(Image.open(path)))[found.annToMask(each) > 0] > 0) > 0.9
            assert found.annToMask(each).sum() == pytest.approx(each["area"], abs=4)
        assert_fit(Image.open(path), things)


def test_yolo_gives_a_file_beside_each_sample(here):
    for path in made("field.txt"):
        rows, shares = np.loadtxt(path.with_suffix(".txt")), np.loadtxt(f"out/visible/{path.stem}.txt")
        boxes = np.hstack([rows[:, 1:3] - rows[:, 3:] / 2, rows[:, 1:3] + rows[:, 3:] / 2]) * ((WIDTH, HEIGHT) * 2)
        assert_fit(Image.open(path), [*zip(rows[:, 0], boxes, shares, strict=True)])
    assert Path("out/classes.txt").read_text().splitlines() == [*NAMES]


def test_voc_keeps_names_and_flags(here):
    for path in made("field.xml"):
        root, things = ElementTree.parse(path.with_suffix(".xml")).getroot(), []
        assert root.findtext("filename") == path.name
        for each in root.iter("object"):
            box = [int(each.findtext(f"bndbox/{tag}")) for tag in ("xmin", "ymin", "xmax", "ymax")]
            things.append((NAMES.index(each.findtext("name")), box, visible := float(each.findtext("visible"))))
            assert (int(each.findtext("difficult")), int(each.findtext("truncated"))) == (things[-1][0], visible < 0.85)
        assert_fit(Image.open(path), things)


def test_a_folder_of_pictures_takes_a_folder_of_annotations(here, field):
    for name in "ab":
        Picture(field).save(f"pictures/{name}.png")
        Path("labels").mkdir(exist_ok=True)
        Path(f"labels/{name}.json").write_text(coco().replace("b.png", "c.png").replace("field", name))
    assert run(["generate", "pictures", "--annotations", "labels", "-n", "1", "--preset", "draft", "--jobs", "1"]) == 0
    assert [each["file_name"][0] for each in COCO("out/annotations.json").imgs.values()] == ["a", "b"]


@pytest.mark.parametrize(("name", "text"), [("annotations.json", "field.json"), ("classes.txt", "field.txt")])
def test_another_file_of_the_shared_name_is_left_alone(here, name, text, capsys):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    assert run(["generate", "field.png", "--annotations", text, "--preset", "draft"]) == 1
    assert "left alone" in capsys.readouterr().err
    assert [path.read_text() for path in Path("out").rglob("*.*")] == ["mine"]


@pytest.mark.parametrize("name", ["field.json", "field.txt", "field.xml"])
def test_files_from_windows_give_the_same_things(here, name):
    Path(name).write_bytes(b"\xef\xbb\xbf" + (Path(name).read_text() + "\n\n").replace("\n", " \r\n").encode())
    found = read_annotations(name, "field", (WIDTH, HEIGHT))
    np.testing.assert_allclose(found.boxes[:, :2], CORNERS, atol=0.01)
    assert [found.names[each] for each in found.categories[:2]] == [*NAMES]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "0 20 30 14 14", "line 1 must have .* shares from 0 to 1"),
        ("a.txt", "0 .5 .5 .1 .1\n0 .1 .1 .2 .1 .2 .2 .1 .2", "line 2 is not"),
        ("a.txt", "0 nan .5 .1 .1", "line 1"),
        ("a.xml", voc().replace(str(WIDTH), "999", 1), "for a picture of 999x128, but this one is 160x128"),
        ("a.xml", voc()[:-9], "not XML"),
        ("a.json", coco().replace("field", "other"), "no images named field"),
        ("a.json", coco().replace("bbox", "box"), "lacks 'bbox'"),
        ("a.json", coco().replace("[8, 6,", "[800, 6,"), "lies outside the picture"),
        ("a.json", '{"shapes": []}', "not COCO's JSON"),
        ("a.csv", "", "must be COCO's .json"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(here, name, text, message):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_annotations(name, "field", (WIDTH, HEIGHT))


def test_a_thing_in_a_scene_is_a_subject(scene, tmp_path):
    (tmp_path / "ball.txt").write_text(f"3 {50.5 / 128} {68.5 / 96} {13 / 128} {13 / 96}")
    for sample in Model(scene, "draft").generate(4, annotations=tmp_path / "ball.txt"):
        (thing,), red = sample.annotations.things, sample.pixels[..., 0] - sample.pixels[..., 1].astype(int) > 90
        ((rows, columns),) = ndimage.find_objects(red.astype(int))
        assert thing.box == pytest.approx((columns.start, rows.start, columns.stop, rows.stop), abs=2)
        assert thing.visible > 0.9


def test_vary_carries_maps_and_annotations(scene, tmp_path):
    (tmp_path / "ball.txt").write_text(f"3 {50.5 / 128} {68.5 / 96} {13 / 128} {13 / 96}")
    carry = {"ball": scene[..., 0] > 200, "red": Carry(scene[..., 0] / 255, "values")}
    for sample in Model(scene, "draft").vary([(30, 50, 70, 88)], 3, carry=carry, annotations=tmp_path / "ball.txt"):
        red, ball = (
            sample.pixels[..., 0] - sample.pixels[..., 1].astype(int) > 60,
            sample.maps["ball"].pixels[..., 0] > 0,
        )
        assert (red & ball).sum() / (red | ball).sum() > 0.8 > (red & carry["ball"]).sum() / (red | carry["ball"]).sum()
        assert sample.maps["red"].pixels[red].mean() > 0.7
        (thing,) = sample.annotations.things
        assert red[thing.window].sum() > 0.95 * red.sum()


@pytest.mark.parametrize(("ignored", "dtype"), [(255, np.uint8), (65535, np.uint16), (-1, np.int16)])
def test_an_ignore_value_stays_itself(field, ignored, dtype):
    numbers = measure.label(classes_shown(field))
    numbers = np.where(numbers % 3 == 1, ignored, numbers).astype(dtype)
    (sample,) = Model(field, "draft").generate(size="200%", carry={"things": Carry(numbers, "instances")})
    carried, origins = sample.maps["things"].pixels[..., 0], sample.source_map.fetch(numbers)
    np.testing.assert_array_equal(carried == ignored, origins == ignored)
    assert len(np.unique(carried)) > 2 * len(np.unique(numbers))


def test_a_datasets_item_is_its_seeds_sample_in_any_worker(here, field):
    options = {"carry": {"mask": classes_shown(field)}, "annotations": "field.json"}
    dataset = SampleDataset("field.png", 3, seed=5, **options)
    samples = Model("field.png", "draft").generate(3, 5, **options)
    loaded = [*DataLoader(dataset, None, num_workers=1, multiprocessing_context="fork")]
    for item, sample in zip([*loaded, pickle.loads(pickle.dumps(dataset))[-1]], [*samples, samples[-1]], strict=True):
        np.testing.assert_array_equal(item["image"], sample)
        np.testing.assert_array_equal(item["mask"], sample.maps["mask"].pixels[..., 0])
        assert_fit(
            item["image"],
            [*zip(np.asarray(item["labels"]) - 5, *(np.asarray(item[k]) for k in ("bboxes", "visible")), strict=True)],
        )
    assert len([*dataset]) == 3
