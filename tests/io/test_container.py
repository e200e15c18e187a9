import numpy as np
import pytest
from safetensors.numpy import load_file, save

from preshape.errors import InputError
from preshape.io import container
from preshape.io.container import is_container, read_container, write_container
from preshape.io.metadata import Metadata, Resolution
from preshape.io.packing import pack_picture, unpack_picture
from preshape.io.picture import Picture

HEADER = {"steps": [1, 2], "rate": 0.1, "name": "照片"}
ARRAYS = {
    "transposed": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "scalar": np.array(7),
    "empty": np.zeros((0, 3), np.uint16),
}
METADATA = Metadata(
    profile=b"icc", cicp=bytes([9, 16, 0, 1]), palette=np.arange(8, dtype=np.uint8).reshape(2, 4), white=4095,
    resolution=Resolution(2.0, 3.0, "micron"), nodata=-9999.0, georeference={"ModelPixelScaleTag": [30.0, 30.0, 0.0]},
    band_units="<Item/>", credits={"Artist": "Zoë"},
)  # fmt: skip
LABELS = Picture(np.uint8([[0, 1], [1, 0]]), False, METADATA, "été [1]")


@pytest.fixture
def model(tmp_path):
    write_container(tmp_path / "model.bin", "model", HEADER, ARRAYS)
    return tmp_path / "model.bin"


def test_content_comes_back_and_is_plain_safetensors(model):
    header, arrays = read_container(model, "model")
    assert header == HEADER
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)
        np.testing.assert_array_equal(load_file(model)[name], array, strict=True)
        assert arrays[name].flags.writeable


def test_bytes_do_not_depend_on_order(model, tmp_path):
    write_container(tmp_path / "again", "model", dict(reversed(HEADER.items())), dict(reversed(ARRAYS.items())))
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


def test_every_truncation_is_refused(model):
    content = model.read_bytes()
    for length in range(len(content)):
        model.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"^.*model\.bin: [^\n]*$"):
            read_container(model, "model")


def test_every_flipped_byte_is_refused(model):
    content = model.read_bytes()
    for place in range(len(content)):
        model.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(InputError):
            read_container(model, "model")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (save({"weight": np.zeros(2)}), "not a Preshape model"),
        (b"PK\x03\x04 a zipped pickle", "not a Preshape model"),
        ((2**62).to_bytes(8, "little") + b'{"a":1}', "damaged"),
        (save({}, {"preshape": "[" * 100_000}), "damaged"),
        (save({}, {"preshape": "[]"}), "damaged"),
    ],
    ids=["safetensors", "zip", "huge header", "deep header", "list"],
)
def test_foreign_and_absurd_files_are_refused(model, content, cause):
    model.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_container(model, "model")


def test_another_kind_and_a_newer_version_are_named(model, monkeypatch):
    with pytest.raises(InputError, match="holds 'model', where a weights file is needed"):
        read_container(model, "weights")
    with monkeypatch.context() as future:
        future.setattr(container, "FORMAT_VERSION", 99)
        write_container(model, "model", {}, {})
    with pytest.raises(InputError, match="version 99 is newer"):
        read_container(model, "model")


def test_containers_are_told_by_content(model, tmp_path):
    LABELS.save(tmp_path / "a.png")
    disguised = (tmp_path / "a.png").rename(tmp_path / "a.safetensors")
    assert [is_container(path) for path in (model, disguised, tmp_path, tmp_path / "no")] == [True, False, False, False]


def test_a_picture_survives_packing(model):
    write_container(model, "model", *pack_picture(LABELS))
    back = unpack_picture(*read_container(model, "model"))
    np.testing.assert_equal(vars(back.metadata), vars(METADATA))
    assert (back.alpha, back.name) == (LABELS.alpha, LABELS.name)
    assert back.digest() == LABELS.digest()


@pytest.mark.parametrize(
    ("name", "safe"), [("../../up", "_.._up"), ("C:\\a\nb", "C__a_b"), ("..", "picture"), ("照" * 300, "照" * 50)]
)
def test_a_stored_name_is_made_safe(name, safe):
    header, arrays = pack_picture(LABELS)
    assert unpack_picture(header | {"name": name}, arrays).name == safe


@pytest.mark.parametrize(
    ("fields", "replaced"),
    [
        ({"name": 3}, {}),
        ({"alpha": True}, {}),
        ({"dpi": [1, "two"]}, {}),
        ({}, {"picture.palette": np.zeros(4, np.uint8)}),
        ({}, {"picture.pixels": np.zeros(4, np.uint8)}),
        ({}, {"picture.pixels": np.zeros((2, 2, 1), bool)}),
    ],
)
def test_a_nonsensical_picture_is_refused(fields, replaced):
    header, arrays = pack_picture(LABELS)
    with pytest.raises(InputError, match="damaged"):
        unpack_picture(header | fields, arrays | replaced)
