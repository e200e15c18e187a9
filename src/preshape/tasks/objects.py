"""What the tasks on chosen objects share."""

from collections.abc import Sequence

import numpy as np

from preshape.mogan.elastic import free_nodes
from preshape.mogan.recipe import BACKGROUND_PARTS, REGION_PARTS
from preshape.mogan.regions import Region
from preshape.settings import Settings, check_number

Boxes = Sequence[Sequence[int]]
MOST_STRENGTH = 2


def check_options(task: str, settings: Settings, strength: float) -> None:
    check_number("strength", strength, 0, MOST_STRENGTH)
    settings.refuse(**{task: settings.preset != "paper" and not settings.carry_detail})
    if settings.preset == "draft":
        settings.refuse(**{f"without {part}": part in settings.without for part in REGION_PARTS + BACKGROUND_PARTS})


def check_room(regions: Sequence[Region]) -> None:
    for region in regions:
        free_nodes(region)


def stream(seed: int, region: Region) -> np.random.Generator:
    """A region's own, so that it varies the same way whatever other regions there are."""
    return np.random.default_rng([seed, region.background, *region.box])
