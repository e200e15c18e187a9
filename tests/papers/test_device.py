"""With stand-ins for the hardware, since the tests run on the processor."""

import threading

import pytest
import torch

import preshape
from preshape.output import Output
from preshape.papers import device
from preshape.papers.device import choose_device
from preshape.parallel import each_seed
from preshape.tasks.generate import Generate


@pytest.fixture
def unusable_card(monkeypatch):
    def fail():
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "_lazy_init", fail)
    monkeypatch.setattr(torch, "conv2d", lambda *_: fail())


def test_auto_takes_the_processor_when_the_card_cannot_be_used(unusable_card, scene):
    assert str(choose_device("auto")) == "cpu"
    with pytest.raises(preshape.InputError, match="only: cpu"):
        preshape.Model(scene, device="cuda")


def test_mps_is_taken_only_by_name(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert str(choose_device("auto")) != "mps"
    assert choose_device("mps") == "mps"


def test_mps_is_used_from_one_thread():
    assert set(each_seed(lambda _: threading.get_ident(), range(8), 100, "mps")) == {threading.get_ident()}


def test_workers_take_the_working_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(device, "working_gpus", lambda: ["cuda:0", "cuda:2"])
    assert [choose_device("auto", rank) for rank in range(3)] == ["cuda:0", "cuda:2", "cuda:0"]
    assert [choose_device(named, 1) for named in ("cpu", "cuda:0")] == ["cpu", "cuda:0"]


def test_the_kind_of_device_is_in_the_mark_of_what_is_trained(scene, quick, monkeypatch):
    monkeypatch.setattr(device, "working_gpus", lambda: ["cuda:0", "cuda:1"])

    def marks(settings):
        return [
            Output(preshape.Model(scene, settings, device=name), Generate()).mark
            for name in ("cpu", "cuda:0", "cuda:1")
        ]

    cpu, first, second = marks(quick)
    assert cpu != first == second
    assert len(set(marks("draft"))) == 1


def test_weights_from_one_kind_of_device_are_not_cached_for_another(scene, tmp_path, monkeypatch):
    from preshape.io.cache import WeightCache
    from preshape.learner import Learner
    from preshape.papers.learning import Stage, learn

    trained = []
    for name in ("cpu", "meta", "cpu"):
        learner = Learner(preshape.Picture(scene), preshape.Settings(), name, WeightCache(tmp_path))
        learn(
            learner, "part", None, torch.nn.Identity(), [Stage("Stage", 1, lambda *_, name=name: trained.append(name))]
        )
    assert trained == ["cpu", "meta"]
