"""What guidance aims at: a prompt or a reference picture, as a direction in CLIP's space."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from torch import Tensor

from preshape.common.pyramid import resize, to_tensor
from preshape.files.picture import Picture
from preshape.style.clip import NATIVE_SIDE, Clip
from preshape.style.losses import LossWeights, direction


@dataclass(frozen=True, kw_only=True)
class Aim:
    target: str | Picture
    source_prompt: str = "a photo"
    content: bool = False  # whether things may form, where a style keeps the scene
    weights: LossWeights = field(default_factory=LossWeights)
    clip_weights: Path | None = None

    @property
    def name(self) -> str:
        return self.target if isinstance(self.target, str) else f"like {self.target.name}"

    def identity(self) -> list[object]:
        """As JSON. A weights file is told by its place, size and time, since hashing 600 MB takes seconds."""
        target = [self.target, self.source_prompt] if isinstance(self.target, str) else self.target.digest()
        file = self.clip_weights
        stamp = file and [str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns]
        return [target, self.content, asdict(self.weights), stamp]

    def part(self, kind: str, *more: object) -> str:
        """A name for weights learned toward this aim. A model may hold those of many aims."""
        return f"{kind}-{hashlib.sha256(json.dumps([self.identity(), *more]).encode()).hexdigest()[:16]}"

    def embedded(self, clip: Clip) -> Tensor:
        if isinstance(self.target, str):
            return clip.embed_texts([self.target])
        return _embedded_square(clip, to_tensor(self.target.colours()))

    def direction(self, clip: Clip, source: Tensor) -> Tensor:
        """Delta T of Eq. 14, or for a reference Delta I_style of Eq. 23."""
        is_text = isinstance(self.target, str)
        start = clip.embed_texts([self.source_prompt]) if is_text else _embedded_square(clip, source)
        return direction(self.embedded(clip), start)


def _embedded_square(clip: Clip, picture: Tensor) -> Tensor:
    return clip.embed_pictures(resize(picture, (NATIVE_SIDE, NATIVE_SIDE)).expand(1, 3, -1, -1).to(clip.device))
