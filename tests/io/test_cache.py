import stat
import sys

import numpy as np
import pytest

from preshape.io.cache import WeightCache

WEIGHTS = {"w": np.arange(1000, dtype=np.float32)}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PRESHAPE_CACHE", str(tmp_path / "cache"))
    return WeightCache(max_bytes=14_000)


def test_an_entry_comes_back_from_the_chosen_folder(cache, tmp_path):
    assert (cache.get("../a"), cache.entries(), cache.clear()) == (None, [], 0)
    cache.put("../a", {"scale": 3}, WEIGHTS)
    header, arrays = WeightCache().get("../a")
    assert header == {"scale": 3}
    np.testing.assert_array_equal(arrays["w"], WEIGHTS["w"])
    [file], [entry] = (tmp_path / "cache").iterdir(), cache.entries()
    assert (entry.key, entry.bytes, entry.header) == ("../a", file.stat().st_size, header)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
def test_only_the_user_can_read_it(cache):
    cache.put("a", {}, WEIGHTS)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache.folder, *cache.folder.iterdir())] == [0o700, 0o600]


def test_the_least_recently_used_goes_first(cache):
    for key in "abc":
        cache.put(key, {}, WEIGHTS)
    cache.get("a")
    cache.put("d", {}, WEIGHTS)
    assert [entry.key for entry in cache.entries()] == ["d", "a", "c"]


def test_an_entry_past_the_bound_does_not_evict_the_rest(cache):
    cache.put("a", {}, WEIGHTS)
    with pytest.warns(UserWarning, match="not cached"):
        cache.put("huge", {}, {"w": np.zeros(10_000)})
    assert [entry.key for entry in cache.entries()] == ["a"]


def test_other_files_in_the_folder_are_left_alone(cache):
    cache.folder.mkdir()
    names = {"model.safetensors", "preshape-notes.weights"}
    for name in names:
        (cache.folder / name).write_bytes(bytes(50_000))
    cache.put("a", {}, WEIGHTS)
    assert cache.clear() == 1
    assert {path.name for path in cache.folder.iterdir()} == names


def test_a_damaged_entry_is_a_miss(cache):
    cache.put("a", {}, WEIGHTS)
    [file] = cache.folder.iterdir()
    file.write_bytes(file.read_bytes()[:-4] + bytes(4))
    assert cache.get("a") is None


def test_a_cache_that_cannot_be_written_only_warns(cache):
    cache.folder.touch()
    with pytest.warns(UserWarning, match="cannot be written"):
        cache.put("a", {}, WEIGHTS)
    assert (cache.get("a"), cache.entries()) == (None, [])
