"""How a picture is learned. This module stays light, since `--help` loads it."""

from dataclasses import dataclass
from typing import Literal, get_args

from preshape.errors import InputError

Preset = Literal["default", "draft", "paper"]
Kind = Literal["auto", "scene", "texture"]
Tile = Literal["x", "y", "xy"]
Background = Literal["keep", "vary"]
Part = Literal[
    "seam-search", "patch-search", "fags", "geodesic", "bending", "deformable", "attention", "injector", "gated",
    "patch-distance",
]  # fmt: skip

USUAL_VARIETY, STRONGEST, SOURCE_PROMPT = 0.7, 2, "a photo"
STROKE_SIZES, MOST_STEPS = (0.25, 4), 1_000_000
MOST_SAMPLES, LARGEST_SEED = 1_000_000, 2**32 - 1
_LIMITS = {
    "working_size": (32, 8192),
    "steps": (1, MOST_STEPS),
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


@dataclass(frozen=True)
class LossWeights:
    """The lambdas of FRPSS Eq. 22."""

    whole: float = 3.0
    patch: float = 5.0
    variation: float = 0.02


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a picture is learned. A value left as None comes from the preset. `preshape generate --help` has each."""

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
            foreign = [f"without {part}" for part in get_args(Part)[:5] if part in self.without]
        else:
            foreign = [name for name in ("alpha", "q") if getattr(self, name) is not None]
        if self.preset == "draft" and not self.carry_detail:
            foreign.append("no-carry-detail")
        if foreign:
            raise InputError(f"the {self.preset} preset cannot serve {' or '.join(foreign)}")
