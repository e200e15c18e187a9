"""Small pictures that are free to use, for a first run."""

from pathlib import Path

from preshape.errors import InputError

EXAMPLES = {
    "rocket": "Falcon 9 with DSCOVR at Cape Canaveral, by SpaceX; public domain. From scikit-image, scaled down.",
    "gravel": "Gravel04 from CC0Textures; CC0. From scikit-image, cropped.",
    "coins": "Greek coins from Pompeii, Brooklyn Museum; no known copyright restrictions. From scikit-image.",
}
_FILES = {"rocket": "rocket.jpg", "gravel": "gravel.png", "coins": "coins.png"}


def example_path(name: str) -> Path:
    """The file of one of `EXAMPLES`."""
    if name not in EXAMPLES:
        raise InputError(f"example must be one of {', '.join(EXAMPLES)}, not {name!r}")
    return Path(__file__).with_name(_FILES[name])
