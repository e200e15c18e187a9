"""Many pictures side by side on one page."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from preshape.errors import InputError
from preshape.io.picture import Picture

_GAP = 4


def contact_sheet(pictures: Iterable[Picture], columns: int = 4, cell: int = 320) -> Picture:
    """An 8-bit sRGB grid on white, each picture at most `cell` pixels on its longer side.

    Only thumbnails are held, so a generator of large pictures takes the memory of one.
    """
    if columns < 1 or cell < 1:
        raise InputError(f"columns and cell must be at least 1, not {columns} and {cell}")
    thumbnails = [_thumbnail(picture, cell) for picture in pictures]
    if not thumbnails:
        raise InputError("a contact sheet needs at least one picture")
    columns = min(columns, len(thumbnails))
    rows = -(-len(thumbnails) // columns)
    width = max(thumbnail.width for thumbnail in thumbnails) + _GAP
    height = max(thumbnail.height for thumbnail in thumbnails) + _GAP
    page = Image.new("RGB", (columns * width - _GAP, rows * height - _GAP), "white")
    for index, thumbnail in enumerate(thumbnails):
        row, column = divmod(index, columns)
        page.paste(thumbnail, (column * width, row * height), thumbnail if thumbnail.mode == "RGBA" else None)
    return Picture(np.array(page), name="sheet")


def repeated(picture: Picture, wrap: tuple[bool, bool], cell: int) -> Picture:
    """A small copy of a tile, three times along each axis that wraps."""
    if not any(wrap):
        return picture
    small = np.array(_thumbnail(picture, cell // 3))
    return Picture(np.tile(small, (*(3 if each else 1 for each in wrap), 1)), picture.alpha)


def _thumbnail(picture: Picture, cell: int) -> Image.Image:
    image = picture.to_pil()
    image.thumbnail((cell, cell), Image.Resampling.LANCZOS)
    return image
