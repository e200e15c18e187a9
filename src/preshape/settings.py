"""How a picture is learned. This module stays light, since `--help` loads it."""

from dataclasses import dataclass
from typing import Literal, get_args

from preshape.errors import InputError

Preset = Literal["default", "draft", "paper"]
Part = Literal[
    "seam-search", "patch-search", "fags", "geodesic", "bending", "deformable", "attention", "injector", "gated"
]  # fmt: skip

MOST_SAMPLES, LARGEST_SEED = 1_000_000, 2**32 - 1
_LIMITS = {
    "working_size": (32, 8192),
    "steps": (1, 1_000_000),
    "channels": (4, 256),
    "latent": (4, 256),
    "alpha": (1, 64),
    "q": (0, 64),
}


def check_number(name: str, value: object, low: float, high: float, whole: bool = False) -> None:
    kinds = "__index__" if whole else "__float__"
    if isinstance(value, bool) or not hasattr(value, kinds) or not low <= value <= high:  # type: ignore[operator]
        raise InputError(f"{name} is {value!r}, but must be a {'whole ' * whole}number from {low:,} to {high:,}")


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}, but must be one of: {', '.join(map(str, choices))}")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a picture is learned. A value left as None comes from the preset.

    Parameters
    ----------
    preset
        The default has full resolution and mends seams; draft stops after the Patch-VAE; paper is as published.
    carry_detail
        Carry the source's own detail. Without it the generators paint every pixel, at the working size.
    working_size
        The long side at which the picture is studied. It comes from the picture; raise it if small things get cut.
    steps
        Training steps at each scale.
    channels
        Width of the networks.
    latent
        Channels of the Patch-VAE's latent (paper preset).
    alpha
        Columns in each Pre-Shape group (paper preset).
    q
        Groups that FAGS interpolates for each sample (paper preset).
    without
        Parts to switch off, for an ablation.
    """

    preset: Preset = "default"
    carry_detail: bool = True
    working_size: int | None = None
    steps: int | None = None
    channels: int | None = None
    latent: int | None = None
    alpha: int | None = None
    q: int | None = None
    without: tuple[Part, ...] = ()

    def __post_init__(self) -> None:
        check_choice("preset", self.preset, get_args(Preset))
        check_choice("carry_detail", self.carry_detail, (True, False))
        for name, (low, high) in _LIMITS.items():
            if (value := getattr(self, name)) is not None:
                check_number(name, value, low, high, whole=True)
                object.__setattr__(self, name, int(value))
        for part in self.without:
            check_choice("without", part, get_args(Part))
        object.__setattr__(self, "without", tuple(sorted(set(self.without))))
        if self.preset == "paper":
            object.__setattr__(self, "carry_detail", False)
            self.refuse(**{f"without {part}": part in self.without for part in get_args(Part)[:5]})
        else:
            self.refuse(latent=self.latent is not None, alpha=self.alpha is not None, q=self.q is not None)
        if self.preset == "draft" and not self.carry_detail:
            raise InputError("the draft preset has no generators to paint with, so it cannot serve no-carry-detail")

    def refuse(self, **asked: object) -> None:
        """Stop if any of these options was asked for, since these settings cannot serve it."""
        if names := [name for name, value in asked.items() if value]:
            subject = f"the {self.preset} preset" if self.carry_detail or self.preset == "paper" else "no-carry-detail"
            raise InputError(f"{subject} cannot serve {' or '.join(names)}")
