"""A learned style: it lives in a file of its own, and applies to any picture without CLIP."""

import hashlib
import json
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
from preshape.style.applying import restyle
from preshape.style.format1.stylizer import MarksStylizer
from preshape.style.prompted import PromptStylizer
from preshape.style.reference import PaintingStylizer
from preshape.style.stylizer import Stylizer

KINDS: dict[str, type[Stylizer]] = {each.kind: each for each in (PaintingStylizer, PromptStylizer, MarksStylizer)}


@dataclass(frozen=True, eq=False)
class Style:
    name: str
    stylizer: Stylizer
    mark: str = ""  # of the task that learned it, so that a rerun knows its file

    def __repr__(self) -> str:
        return f"<Style {self.name!r}>"

    @property
    def holds_painting(self) -> bool:
        """Whether it is a style by a picture, whose file contains that picture."""
        return isinstance(self.stylizer, PaintingStylizer)

    def apply(self, picture: PictureLike, strength: float = 1.0, seed: int = 0) -> Picture:
        """The picture in this style. `seed` decides where the strokes fall."""
        check_number("strength", strength, 0, STRONGEST)
        return restyle(self.stylizer, read_picture(picture), strength, seed)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.stylizer.state_dict().items()}

    def identity(self) -> str:
        digest = hashlib.sha256(json.dumps(self.stylizer.options, sort_keys=True).encode())
        for values in self.arrays().values():
            digest.update(values.tobytes())
        return digest.hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file. It holds none of the photo's pixels. A style by a picture holds that picture."""
        header = {"name": self.name, "mark": signature(self.mark), "kind": self.stylizer.kind}
        write_container(path, "style", header | self.stylizer.options, self.arrays())


def load_style(path: str | os.PathLike[str]) -> Style:
    """A style that `Style.save` wrote."""
    header, arrays = read_container(path, "style")
    options = {name: value for name, value in header.items() if name not in ("name", "mark", "kind")}
    try:
        with torch.device("meta"):  # so that no size in the header is allocated before it is checked
            stylizer = KINDS[header.get("kind", MarksStylizer.kind)](**options)
        types = {name: value.dtype for name, value in stylizer.state_dict().items()}
        stylizer.load_state_dict({name: torch.from_numpy(arrays[name]).to(types[name]) for name in arrays}, assign=True)
    except RuntimeError, LookupError, TypeError, ValueError, InputError:
        raise InputError(f"{path}: the style file is damaged: its weights do not fit a style") from None
    if not all(np.isfinite(values).all() for values in arrays.values()):
        raise InputError(f"{path}: the style file is damaged: its weights are not finite")
    stylizer.to(memory_format=torch.channels_last)
    return Style(str(header.get("name")), stylizer.eval().requires_grad_(False))
