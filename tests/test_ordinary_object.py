"""A model is an ordinary Python object: it travels, is freed when dropped, and leaves its host's state alone."""

import gc
import pickle
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image

import preshape

TINY_PAPER = preshape.Settings(preset="paper", steps=1, channels=4, latent=4, working_size=48)
LOADING = """
import sys, torch, preshape

class Samples:
    def __init__(self, model):
        self.model = model
    def __len__(self):
        return 2
    def __getitem__(self, seed):
        preshape.Model("photo.png", "draft").picture.save(f"{seed}.png")
        return self.model.generate(2, seed)[0].pixels

if __name__ == "__main__":
    samples = Samples(preshape.learn("photo.png", preshape.Settings(preset="draft", without=("seam-search",))))
    expected = [samples[seed] for seed in range(2)]
    loader = torch.utils.data.DataLoader(samples, None, num_workers=1, multiprocessing_context=sys.argv[1], timeout=60)
    assert all((got.numpy() == each).all() for got, each in zip(loader, expected, strict=True))
"""


def test_a_model_and_its_samples_pickle_with_what_was_learned(scene, quick):
    for settings in ("draft", quick):
        model = preshape.learn(scene, settings, device="cpu", cache=False, progress=lambda *_: None)
        (sample,) = model.generate()
        copy = pickle.loads(pickle.dumps(model))
        copy.progress = lambda stage, _: pytest.fail(f"{stage} was learned again")
        assert np.array_equal(copy.generate()[0], pickle.loads(pickle.dumps(sample)))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loaders_workers_read_files_and_make_samples(scene, tmp_path, start):
    Image.fromarray(np.tile(scene, (4, 4, 1))).save(tmp_path / "photo.png")
    (tmp_path / "train.py").write_text(LOADING)
    result = subprocess.run([sys.executable, "train.py", start], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.usefixtures("short_search")
@pytest.mark.parametrize(
    "task",
    [
        lambda model, mask: model.generate(2, carry=[mask]),
        lambda model, mask: model.fill(mask),
        lambda model, mask: model.outpaint(left=20),
        lambda model, mask: model.paint(mask),
        lambda model, mask: model.edit(np.roll(model.picture.pixels, 30, 1)),
        lambda model, mask: model.vary([(30, 50, 70, 90)]),
        lambda model, mask: model.animate(frames=2),
    ],
    ids=["generate", "fill", "outpaint", "paint", "edit", "vary", "animate"],
)
def test_a_dropped_model_leaves_no_array_for_the_garbage_collector(scene, task):
    mask = scene[..., 0] > 200
    task(preshape.Model(scene, "draft"), mask)  # compiling makes garbage of its own
    gc.freeze()  # so that only what the task makes is searched
    gc.disable()
    try:
        model = preshape.Model(scene, "draft")
        pixels = weakref.ref(model.picture.pixels)
        task(model, mask)
        del model
        assert pixels() is None
        gc.set_debug(gc.DEBUG_SAVEALL)
        gc.collect()
        assert [each.shape for each in gc.get_referents(*gc.garbage) if isinstance(each, np.ndarray)] == []
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
        gc.enable()
        gc.unfreeze()


def test_learning_leaves_torchs_generator_and_threads_alone(scene, quick):
    def threads_of_a_new_thread():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(torch.get_num_threads).result()

    def watch(*_):
        if threading.current_thread() is threading.main_thread():
            seen.add(threads_of_a_new_thread())

    before, seen = torch.get_num_threads(), set()
    torch.set_num_threads(3)
    try:
        state = torch.get_rng_state()
        preshape.Model(scene, quick, device="cpu", cache=False, progress=watch).generate(4)
        preshape.Model(scene, TINY_PAPER, device="cpu", cache=False, progress=watch).vary([(30, 50, 70, 90)], 4)
        assert torch.equal(torch.get_rng_state(), state)
        assert {*seen, torch.get_num_threads(), threads_of_a_new_thread()} == {3}
    finally:
        torch.set_num_threads(before)
