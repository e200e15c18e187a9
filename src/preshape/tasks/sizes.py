"""Sizes as people type them: pixels, or a percentage of the source."""

import re

import numpy as np

from preshape.errors import InputError
from preshape.io.metadata import MAX_PIXELS

SMALLEST_SIDE, LONGEST_SIDE = 24, 65_500

Length = int | str
Aspect = str | float | tuple[float, float]
Size = str | tuple[Length, Length]


def pixels_of(name: str, length: Length, whole: int) -> int:
    """`300`, `"300px"` or `"50%"` of `whole`."""
    text = str(length).strip().lower()
    if share := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]*)?) ?%", text):
        return round(float(share[1]) * whole / 100)
    if count := re.fullmatch(r"([0-9]{1,12}) ?(?:px)?", text):
        return int(count[1])
    raise InputError(f"{name} is {length!r}, but must be whole pixels or a percentage, such as 300 or 50%")


def size_of(size: Size, source: tuple[int, int]) -> tuple[int, int]:
    """(width, height) from `"1024x256"`, `"200%x100%"`, `"150%"` or a pair."""
    parts = re.split(r"(?<!p)[x\u00d7]", size.lower()) if isinstance(size, str) else size
    if isinstance(size, str) and len(parts) == 1 and size.strip().endswith("%"):
        parts = [size, size]
    if not isinstance(parts, list | tuple) or len(parts) != 2:
        raise InputError(f"size is {size!r}, but must be WIDTHxHEIGHT or a percentage, such as 1024x256 or 200%")
    return checked_output(pixels_of("size", parts[0], source[0]), pixels_of("size", parts[1], source[1]))


def shift_of(by: Size, source: tuple[int, int]) -> tuple[int, int]:
    """(right, down) from `"300,-20"`, `"10%,0"` or a pair."""
    parts = by.split(",") if isinstance(by, str) else by
    try:
        right, down = (
            pixels_of("by", text.removeprefix("-").removeprefix("+"), side) * (-1 if text.startswith("-") else 1)
            for text, side in zip((str(part).strip() for part in parts), source, strict=True)
        )
    except TypeError, ValueError:
        raise InputError(
            f"by is {by!r}, but must be RIGHT,DOWN in whole pixels or percentages, such as 300,-20"
        ) from None
    return right, down


def aspect_of(aspect: Aspect) -> float:
    """Width over height, from `"16:9"`, a pair or a number."""
    try:
        parts = [float(part) for part in (re.split("[:/x]", aspect) if isinstance(aspect, str) else np.ravel(aspect))]
        width, height = parts if len(parts) > 1 else (*parts, 1)
        if min(width, height) > 0 and 1e-4 < width / height < 1e4:
            return width / height
    except TypeError, ValueError:
        pass
    raise InputError(f"aspect is {aspect!r}, but must be WIDTH:HEIGHT, such as 16:9")


def checked_output(width: int, height: int) -> tuple[int, int]:
    if min(width, height) < SMALLEST_SIDE:
        raise InputError(
            f"the output would be {width}x{height} pixels, and the least is {SMALLEST_SIDE} a side; "
            "for a factor, give a percentage such as 200%"
        )
    if width * height > MAX_PIXELS or max(width, height) > LONGEST_SIDE:
        raise InputError(
            f"the output would be {width}x{height} pixels, past the limit of {MAX_PIXELS // 10**6} megapixels "
            f"and {LONGEST_SIDE:,} a side"
        )
    return width, height
