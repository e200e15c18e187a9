"""A learned style: it lives in a file of its own, and applies to any picture without CLIP."""

import hashlib
import os
from dataclasses import dataclass

import numpy as np
import torch

from preshape.errors import InputError
from preshape.io.container import read_container, write_container
from preshape.io.destination import signature
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import read_picture
from preshape.settings import STRONGEST, check_number
from preshape.style.adapter import Adapter
from preshape.style.applying import restyle


@dataclass(frozen=True, eq=False)
class Style:
    name: str
    adapter: Adapter
    mark: str = ""  # of the task that learned it, so that a rerun knows its file

    def __repr__(self) -> str:
        return f"<Style {self.name!r}>"

    def apply(self, picture: PictureLike, strength: float = 1.0, seed: int = 0) -> Picture:
        """The picture in this style. `seed` decides where the strokes fall."""
        check_number("strength", strength, 0, STRONGEST)
        return restyle(self.adapter, read_picture(picture), strength, seed)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.adapter.state_dict().items()}

    def identity(self) -> str:
        return hashlib.sha256(b"".join(values.tobytes() for values in self.arrays().values())).hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file. It holds the style's name and weights, and none of the picture's pixels."""
        header = {"name": self.name, "canvas": self.adapter.canvas_shape, "mark": signature(self.mark)}
        write_container(path, "style", header, self.arrays())


def load_style(path: str | os.PathLike[str]) -> Style:
    """A style that `Style.save` wrote."""
    header, arrays = read_container(path, "style")
    try:
        with torch.device("meta"):  # so that no size in the header is allocated before it is checked
            adapter = Adapter(header["canvas"] and tuple(header["canvas"]))
        adapter.load_state_dict(
            {name: torch.from_numpy(values).float() for name, values in arrays.items()}, assign=True
        )
    except RuntimeError, LookupError, TypeError, ValueError:
        raise InputError(f"{path}: the style file is damaged: its weights do not fit a style") from None
    if not all(np.isfinite(values).all() for values in arrays.values()):
        raise InputError(f"{path}: the style file is damaged: its weights are not finite")
    adapter.to(memory_format=torch.channels_last)
    return Style(str(header.get("name")), adapter.eval().requires_grad_(False))
