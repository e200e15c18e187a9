"""The target of guidance: a prompt or a reference picture, as a direction in CLIP's space."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from torch import Tensor

from preshape.io.picture import Picture
from preshape.papers.clip_sspe.clip import NATIVE_SIDE, Clip
from preshape.papers.clip_sspe.losses import direction
from preshape.papers.tensors import resize, to_tensor
from preshape.settings import SOURCE_PROMPT, LossWeights


@dataclass(frozen=True, kw_only=True)
class Target:
    goal: str | Picture
    source_prompt: str = SOURCE_PROMPT
    content: bool = False  # whether things may form, where a style keeps the scene
    weights: LossWeights = field(default_factory=LossWeights)
    clip_weights: Path | None = None

    @property
    def name(self) -> str:
        return self.goal if isinstance(self.goal, str) else f"like {self.goal.name}"

    def identity(self) -> list[object]:
        """As JSON. A weights file is told by its place, size and time, since hashing 600 MB takes seconds."""
        target = [self.goal, self.source_prompt] if isinstance(self.goal, str) else self.goal.digest()
        file = self.clip_weights
        stamp = file and [str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns]
        return [target, self.content, asdict(self.weights), stamp]

    def part(self, kind: str, *more: object) -> str:
        """A name for weights learned toward this target. A model may hold those of many."""
        return f"{kind}-{hashlib.sha256(json.dumps([self.identity(), *more]).encode()).hexdigest()[:16]}"

    def embedded(self, clip: Clip) -> Tensor:
        if isinstance(self.goal, str):
            return clip.embed_texts([self.goal])
        return _embedded_square(clip, to_tensor(self.goal.colours()))

    def direction(self, clip: Clip, source: Tensor) -> Tensor:
        """Delta T of Eq. 14, or for a reference Delta I_style of Eq. 23."""
        return direction(self.embedded(clip), self.start(clip, source))

    def start(self, clip: Clip, source: Tensor) -> Tensor:
        return clip.embed_texts([self.source_prompt]) if isinstance(self.goal, str) else _embedded_square(clip, source)


def _embedded_square(clip: Clip, picture: Tensor) -> Tensor:
    return clip.embed_pictures(resize(picture, (NATIVE_SIDE, NATIVE_SIDE)).expand(1, 3, -1, -1).to(clip.device))
