"""The ways of painting that a style may start from."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.clip_sspe.clip import Clip


class Manner(NamedTuple):
    words: tuple[str, ...]  # what people call it
    redrawings: tuple[str, ...]
    patterns: dict[str, tuple[float, float, float]]  # each one's lightness and two hues


MANNERS = (
    Manner(("a photograph", "cinematic colour grading", "vintage film photo", "night photo", "winter photo"), (), {}),
    Manner(
        ("swirling brush strokes", "thick impasto oil painting", "expressionism", "post-impressionism"),
        ("flat",),
        {"stroke": (0.12, 0, 0), "stroke hue": (0, 0.08, 0), "broad stroke": (0.08, 0, 0)},
    ),
    Manner(
        ("impressionism", "soft dabs of paint", "pointillism", "watercolour painting"),
        ("dabs",),
        {"dab": (0.08, 0.06, 0), "dab hue": (0, -0.06, 0.2)},
    ),
    Manner(
        ("cartoon", "cel shaded animation", "comic book with ink outlines", "woodblock print", "pencil drawing"),
        ("flat", "cels"),
        {"ink": (0.15, 0, 0)},
    ),
    Manner(
        ("cubism", "geometric planes with bold outlines", "stained glass", "abstract modern art"),
        ("flat", "facets"),
        {
            "dab": (0.03, 0, 0), "shade": (0.25, 0, 0), "facet": (0.15, 0, 0.4), "facet hue": (0, 0.45, 0),
            "rule": (0.4, 0, 0),
        },
    ),
)  # fmt: skip


class ClipSimilarity:
    """How a prompt or a reference, as CLIP embeds it, stands to the manners' names."""

    def __init__(self, clip: Clip, target: Tensor, is_text: bool) -> None:
        phrases = clip.embed_texts([f"{words} style" for manner in MANNERS for words in manner.words])
        shared = phrases.mean(0)  # all of them say "style", which tells none apart
        self.target = target - shared * is_text
        self.phrases = (phrases - shared).split([len(manner.words) for manner in MANNERS])

    def to(self, manner: Manner) -> float:
        return float(F.cosine_similarity(self.phrases[MANNERS.index(manner)], self.target).max())

    def apart_from_others(self, manner: Manner) -> Tensor:
        """The direction from the nearest phrases of the other manners to the prompt."""
        others = torch.cat([phrases for each, phrases in zip(MANNERS, self.phrases, strict=True) if each != manner])
        return self.target - (8 * F.cosine_similarity(others, self.target)).softmax(0) @ others
