"""Pictures of few colours: pixel art, diagrams and indexed files."""

import numpy as np

MOST_COLOURS = 256
MOST_FLAT_COLOURS = 64  # a picture of so few is a drawing, in which any mixing would show as a contour
MOST_GREYS = 16  # any 8-bit grey photo has 256 or fewer


def few_colours(pixels: np.ndarray) -> np.ndarray | None:
    """(n, bands): the distinct colours of an 8-bit picture, if it has so few that they were chosen."""
    if pixels.dtype != np.uint8 or pixels.shape[2] > 4:
        return None
    for some in (pixels.reshape(-1, 1, pixels.shape[2])[:: pixels.size // 9973 + 1], pixels):  # a photo fails early
        colours = np.unique(_codes(some)).view(np.uint8).reshape(-1, 4)[:, : pixels.shape[2]]
        grey = colours.shape[1] < 3 or (colours[:, :3] == colours[:, :1]).all()
        if len(colours) > (MOST_GREYS if grey else MOST_COLOURS):
            return None
    return colours


def is_drawing(swatches: np.ndarray | None) -> bool:
    return swatches is not None and len(swatches) <= MOST_FLAT_COLOURS


def indices_in(palette: np.ndarray, pixels: np.ndarray) -> np.ndarray | None:
    """(H, W, 1), or None if a pixel's colour is not in the palette."""
    if palette.dtype != pixels.dtype or pixels.shape[2] not in (3, 4):
        return None
    known, first = np.unique(_codes(palette[:, : pixels.shape[2]]), return_index=True)
    codes = _codes(pixels)
    found = np.searchsorted(known, codes).clip(max=len(known) - 1)
    return first.astype(np.uint8)[found][..., None] if (known[found] == codes).all() else None


def _codes(colours: np.ndarray) -> np.ndarray:
    """One integer for each colour of up to four bands."""
    padded = np.zeros((*colours.shape[:-1], 4), colours.dtype)
    padded[..., : colours.shape[-1]] = colours
    return padded.view(f"u{4 * colours.itemsize}")[..., 0]
