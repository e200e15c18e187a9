"""The options that the tasks which rearrange a picture have in common, checked."""

from collections.abc import Mapping
from typing import get_args

from preshape.io.masks import read_mask
from preshape.io.picture import Picture, PictureLike
from preshape.settings import USUAL_VARIETY, Kind, Tile, check_choice, check_number
from preshape.synthesis.constraints import Constraints


def constraints_for(
    picture: Picture,
    size: tuple[int, int],
    variety: float | None = None,
    kind: Kind = "auto",
    tile: Tile | None = None,
    avoid: PictureLike | None = None,
) -> Constraints:
    variety = USUAL_VARIETY if variety is None else variety
    check_number("variety", variety, 0, 1)
    check_choice("kind", kind, get_args(Kind))
    if tile is not None:
        check_choice("tile", tile, get_args(Tile))
    wrap = "y" in (tile or ""), "x" in (tile or "")
    avoided = None if avoid is None else read_mask(avoid, picture.size, "avoid")
    return Constraints((size[1], size[0]), wrap, float(variety), kind, avoid=avoided)


def given(task: object) -> dict[str, bool]:
    """Of each option of a task, whether it was set to other than its default."""

    def differs(value: object, default: object) -> bool:
        if isinstance(value, list | tuple | Mapping):
            return len(value) > 0
        return value != default if isinstance(value, str | float | int | None) else True

    return {name: differs(value, getattr(type(task), name, None)) for name, value in vars(task).items()}
