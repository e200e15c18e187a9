"""The two networks' weights: from files that the user names, or from the Hugging Face hub."""

import os
from collections.abc import Sequence
from pathlib import Path

import safetensors
import safetensors.numpy

from preshape.errors import InputError, MissingExtraError
from preshape.io.hub import Report, downloaded
from preshape.subjects.layers import Layer

# Both are under the Apache licence 2.0. Each is known by a tensor that only it has.
NETWORKS = {
    "facebook/detr-resnet-50": "model.query_position_embeddings.weight",
    "timm/vit_small_patch14_reg4_dinov2.lvd142m": "reg_token",
}
FILE = "model.safetensors"
_failures: dict[str, str] = {}  # by repository, so that a folder of pictures waits for the network only once


def weight_files(given: Sequence[str | os.PathLike[str]] = (), progress: Report | None = None) -> list[Path]:
    """In the order of NETWORKS. Those that are not given are downloaded once. MissingExtraError if that fails."""
    local = {_repository_of(Path(path)): Path(path) for path in given}
    return [local.get(repository) or _downloaded(repository, progress) for repository in NETWORKS]


def load_networks(files: Sequence[Path]) -> list[Layer]:
    return [Layer(safetensors.numpy.load_file(file)) for file in files]


def _repository_of(path: Path) -> str:
    try:
        with safetensors.safe_open(path, "np") as file:
            names = set(file.keys())
        return next(repository for repository, tensor in NETWORKS.items() if tensor in names)
    except OSError, safetensors.SafetensorError, StopIteration:
        raise InputError(f"{path}: is not the {FILE} of {' or of '.join(NETWORKS)}") from None


def _downloaded(repository: str, progress: Report | None) -> Path:
    if repository not in _failures:
        try:
            return downloaded(repository, FILE, progress=progress)
        except MissingExtraError as error:
            _failures[repository] = str(error)
    raise MissingExtraError(_failures[repository])
