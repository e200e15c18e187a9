"""Pretrained weights, from the hub or from a file."""

import contextlib
import importlib.util
import pickle
import sys
from pathlib import Path

import safetensors.torch
import torch

from preshape.errors import InputError, MissingExtraError
from preshape.io.hub import Report, downloaded

Weights = dict[str, torch.Tensor]


def hub_weights(
    repository: str, prefixes: tuple[str, ...], advice: str = "", progress: Report | None = None
) -> Weights:
    """The tensors of a Hugging Face model whose names start with one of the prefixes."""
    with safetensors.safe_open(downloaded(repository, advice=advice, progress=progress), "pt") as file:
        return {name: file.get_tensor(name) for name in file.keys() if name.startswith(prefixes)}  # noqa: SIM118


def torchvision_alexnet() -> Weights | None:
    """torchvision's ImageNet AlexNet, or None if it cannot be had."""
    try:
        from torchvision.models import AlexNet_Weights

        # torch announces a download on stdout, where the caller may be printing JSON.
        with contextlib.redirect_stdout(sys.stderr):
            return dict(AlexNet_Weights.IMAGENET1K_V1.get_state_dict(progress=False, check_hash=True))
    except ImportError, OSError, RuntimeError:
        return None


def local_weights(path: Path) -> Weights:
    """A state dict from a safetensors or PyTorch file, loaded without running code."""
    if not path.is_file():
        raise InputError(f"{path}: no such weights file")
    try:
        weights = (
            safetensors.torch.load_file(path)
            if path.suffix == ".safetensors"
            else torch.load(path, "cpu", weights_only=True)
        )
    except safetensors.SafetensorError, pickle.UnpicklingError, OSError, RuntimeError, EOFError, LookupError:
        weights = None
    if not isinstance(weights, dict):
        raise InputError(f"{path}: not a state dict in a .safetensors file, or in a .pth file of PyTorch 1.6 or later")
    return weights


def lpips_heads(name: str) -> list[torch.Tensor]:
    """The per-channel weights of LPIPS v0.1 for "alex" or "vgg", each (1, channels, 1, 1)."""
    # Found and not imported, since importing the package loads all of torchvision.
    package = importlib.util.find_spec("lpips")
    if package is None or package.origin is None:
        raise MissingExtraError("scoring needs the `score` extra: pip install '.[score]' in a clone")
    # Their format is too old for torch's safe loader. They are part of the package, and as trusted as its code.
    heads = torch.load(Path(package.origin).parent / "weights" / "v0.1" / f"{name}.pth", "cpu", weights_only=False)
    return [heads[f"lin{layer}.model.1.weight"] for layer in range(5)]
