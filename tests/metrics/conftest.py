from functools import partial
from unittest import mock

import pytest
import torch
from safetensors.torch import save_file

from preshape.papers import pretrained


@pytest.fixture(autouse=True)
def no_alexnet_download(monkeypatch):
    monkeypatch.setattr(pretrained, "torchvision_alexnet", lambda: None)


@pytest.fixture(scope="session")
def package_lpips():
    import lpips

    def make(net):
        with mock.patch("torch.load", partial(torch.load, weights_only=False)):  # for the package's own, old files
            return lpips.LPIPS(net=net, pnet_rand=True, verbose=False).requires_grad_(False)

    return make


@pytest.fixture(scope="session")
def reference_lpips(package_lpips):
    """The `lpips` package's own AlexNet metric, with its trained heads over a seeded random backbone."""
    with torch.random.fork_rng(devices=[]), pytest.warns(UserWarning, match="deprecated"):
        torch.manual_seed(0)
        return package_lpips("alex")


@pytest.fixture(scope="session")
def alexnet_file(reference_lpips, tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "alexnet.safetensors"
    save_file({f"features.{k.partition('.')[2]}": v for k, v in reference_lpips.net.state_dict().items()}, path)
    return path
