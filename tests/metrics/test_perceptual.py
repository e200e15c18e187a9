from dataclasses import replace

import pytest
import torch
import torchvision
from safetensors.torch import load_file

from preshape.errors import InputError
from preshape.metrics.perceptual import load_lpips
from preshape.papers import pretrained
from preshape.papers.pretrained import torchvision_alexnet

CPU = torch.device("cpu")
A, B = torch.rand(2, 1, 3, 48, 70, generator=torch.Generator().manual_seed(0)) * 2 - 1


def distance(metric):
    return float((metric.embed(A) - metric.embed(B)).square().sum())


@pytest.mark.parametrize("origin", ["safetensors", "pth", "download"])
def test_alexnet_equals_the_lpips_package(origin, reference_lpips, alexnet_file, tmp_path, monkeypatch, capsys):
    def download(*_, **__):
        print("Downloading")
        return load_file(alexnet_file)

    monkeypatch.setattr(pretrained, "torchvision_alexnet", torchvision_alexnet)
    monkeypatch.setattr(torchvision.models.AlexNet_Weights, "get_state_dict", download)
    torch.save(load_file(alexnet_file), tmp_path / "alexnet.pth")
    metric = load_lpips({"safetensors": alexnet_file, "pth": tmp_path / "alexnet.pth"}.get(origin), CPU)
    assert (metric.backbone, capsys.readouterr().out) == ("alexnet", "")
    assert distance(metric) == pytest.approx(float(reference_lpips(A, B)), rel=1e-4)


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_vgg_stands_in_by_name_when_alexnet_cannot_be_downloaded(monkeypatch, package_lpips):
    def offline(*_, **__):
        raise OSError("no route")

    # The classifier, which LPIPS never runs, is nine tenths of the network.
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        features = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"])
    vgg = torch.nn.ModuleDict({"features": features})
    monkeypatch.setattr(torchvision.models, "vgg16", lambda **_: vgg)
    monkeypatch.setattr(pretrained, "hub_weights", lambda *_: vgg.state_dict())
    monkeypatch.setattr(pretrained, "torchvision_alexnet", torchvision_alexnet)
    monkeypatch.setattr(torchvision.models.AlexNet_Weights, "get_state_dict", offline)
    metric = load_lpips(None, CPU)
    expected = package_lpips("vgg")(A, B)
    assert (metric.backbone, distance(metric)) == ("vgg16", pytest.approx(float(expected), rel=1e-4))


def test_a_large_image_is_scaled_down_to_the_cap(alexnet_file):
    metric = replace(load_lpips(alexnet_file, CPU), max_pixels=48 * 70)
    doubled = A.repeat_interleave(2, 2).repeat_interleave(2, 3)
    torch.testing.assert_close(metric.embed(doubled), metric.embed(A))


def test_wrong_weights_files_are_refused(tmp_path):
    torch.save({"features.0.weight": torch.zeros(1)}, tmp_path / "other.pth")
    for name in ("text.pth", "text.safetensors"):
        (tmp_path / name).write_text("hello there")
    causes = {"other.pth": "AlexNet", "text.pth": "not a state", "text.safetensors": "not a state", "no.pth": "no such"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            load_lpips(tmp_path / name, CPU)
