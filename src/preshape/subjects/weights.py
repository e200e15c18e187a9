"""The two networks' weights: from files that the user names, or from the Hugging Face hub."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import safetensors
import safetensors.numpy

from preshape.errors import InputError, MissingExtraError
from preshape.io.hub import downloaded
from preshape.subjects.layers import Layer

# Both are under the Apache licence 2.0. Each is known by a tensor that only it has.
NETWORKS = {
    "facebook/detr-resnet-50": "model.query_position_embeddings.weight",
    "timm/vit_small_patch14_reg4_dinov2.lvd142m": "reg_token",
}
FILE = "model.safetensors"


def weight_files(given: Sequence[str | os.PathLike[str]] = ()) -> list[Path]:
    """In the order of NETWORKS. Those that are not given are downloaded once. MissingExtraError if that fails."""
    local = {_repository_of(Path(path)): Path(path) for path in given}
    return [local.get(repository) or _downloaded(repository) for repository in NETWORKS]


def load_networks(files: Sequence[Path]) -> list[Layer]:
    return [Layer(safetensors.numpy.load_file(file)) for file in files]


def _repository_of(path: Path) -> str:
    try:
        with safetensors.safe_open(path, "np") as file:
            names = set(file.keys())
        return next(repository for repository, tensor in NETWORKS.items() if tensor in names)
    except OSError, safetensors.SafetensorError, StopIteration:
        raise InputError(f"{path}: is not the {FILE} of {' or of '.join(NETWORKS)}") from None


def _downloaded(repository: str) -> Path:
    if isinstance(found := _fetched(repository), Path):
        return found
    raise MissingExtraError(found)


@cache
def _fetched(repository: str) -> Path | str:
    """The file, or why it cannot be had. A folder of pictures then waits for the network only once."""
    try:
        return downloaded(repository, FILE)
    except MissingExtraError as error:
        return str(error)
