"""Give it one picture, and it makes more."""

from importlib import import_module
from typing import TYPE_CHECKING

from preshape.errors import InputError, MissingExtraError, OutputError, PreshapeError, TrainingError
from preshape.settings import Settings

if TYPE_CHECKING:
    from preshape.dataset import SampleDataset
    from preshape.examples import example_path
    from preshape.io.picture import Picture
    from preshape.material import read_material
    from preshape.metrics import Scores, score
    from preshape.model import Model, learn, load
    from preshape.style.style import Style, load_style
    from preshape.tasks.carrying import Carry
    from preshape.tasks.others import Also
    from preshape.tasks.stylize import Stylize
    from preshape.tasks.task import Sample

# Imported on first use, so that the command line prints its help at once, and torch loads only for networks.
_HOMES = {
    "example_path": "examples",
    "Picture": "io.picture",
    "Scores": "metrics",
    "score": "metrics",
    "Model": "model",
    "learn": "model",
    "load": "model",
    "Also": "tasks.others",
    "Carry": "tasks.carrying",
    "SampleDataset": "dataset",
    "read_material": "material",
    "Sample": "tasks.task",
    "Style": "style.style",
    "Stylize": "tasks.stylize",
    "load_style": "style.style",
}

__all__ = [
    "Also", "Carry", "InputError", "MissingExtraError", "Model", "OutputError", "Picture", "PreshapeError", "Sample",
    "SampleDataset", "Scores", "Settings", "Style", "Stylize", "TrainingError", "example_path", "learn", "load",
    "load_style", "read_material", "score",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'preshape' has no attribute {name!r}")
    return getattr(import_module(f"preshape.{_HOMES[name]}"), name)
