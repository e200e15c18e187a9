"""The commands that change a masked part of a picture."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preshape.apps.cli.options import CARRIED, OPENING, WRITING, Carried, Count, Flag, Opening, Source, Writing
from preshape.apps.cli.sampling import write_samples
from preshape.settings import Kind, Tile


def fill(
    source: Source,
    /,
    *,
    mask: Path | None = None,
    n: Count = 1,
    kind: Kind = "auto",
    tile: Tile | None = None,
    avoid: Path | None = None,
    writing: Writing = WRITING,
    carried: Carried = CARRIED,
    opening: Opening = OPENING,
) -> int:
    """Remove what is under a mask. Every other pixel stays as it is.

    Parameters
    ----------
    mask
        What to remove: white on black, or strokes on transparency. By default what is transparent or holds no data.
    kind
        A scene fills from the same height; a texture from anywhere.
    tile
        The edges that meet, as a panorama's do. A hole may then lie across them.
    avoid
        A mask of what is not copied into the hole.
    """
    from preshape.tasks.fill import Fill

    task = Fill(mask=mask, kind=kind, tile=tile, avoid=avoid, carry=carried.maps())
    return write_samples(source, task, n, writing, opening)


def move(
    source: Source,
    /,
    *,
    mask: Path,
    by: Annotated[str, Parameter(allow_leading_hyphen=True)] = "0,0",
    scale: float = 1.0,
    copy: Flag = False,
    n: Count = 1,
    writing: Writing = WRITING,
    carried: Carried = CARRIED,
    opening: Opening = OPENING,
) -> int:
    """Move a thing to another place, and fill its old one.

    Parameters
    ----------
    mask
        The thing: white on black, or strokes on transparency. It may be loose.
    by
        RIGHT,DOWN in pixels or percentages, such as 300,-20.
    scale
        Its new size, as a factor.
    copy
        Leave it at its old place too.
    """
    from preshape.tasks.move import Move

    return write_samples(
        source, Move(mask=mask, by=by, scale=scale, copy=copy, carry=carried.maps()), n, writing, opening
    )
