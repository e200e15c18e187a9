"""Animate chosen objects: the augmentation's level goes round a loop, and the noise stays the same."""

from collections.abc import Iterator
from dataclasses import dataclass

from preshape.common.device import one_thread
from preshape.common.learner import Learner
from preshape.common.parallel import each_seed
from preshape.files.animation import Animation
from preshape.files.picture import Picture, PictureLike
from preshape.mogan.parts import changed, learn_part
from preshape.mogan.regions import Region, read_regions
from preshape.settings import LARGEST_SEED, Settings, check_number
from preshape.tasks.objects import Boxes, check_options, check_room, stream

MOST_FRAMES = 1000


@dataclass(frozen=True, kw_only=True)
class Animate:
    """See `Model.animate`."""

    boxes: Boxes = ()
    mask: PictureLike | None = None
    frames: int = 48
    strength: float = 1.0

    def regions(self, picture: Picture, settings: Settings) -> list[Region]:
        """What will move. Raises InputError for whatever cannot be served."""
        check_options("animate", settings, self.strength)
        check_number("frames", self.frames, 2, MOST_FRAMES, whole=True)
        settings.refuse(**{"animate without injector": settings.preset == "paper" and "injector" in settings.without})
        regions = read_regions(self.boxes, self.mask, picture.size) or [Region.whole(picture.size)]
        check_room(regions)
        return regions

    def run(self, learner: Learner, seed: int = 0) -> Animation:
        check_number("seed", seed, 0, LARGEST_SEED, whole=True)
        picture = learner.picture
        parts = [learn_part(learner, region) for region in self.regions(picture, learner.settings)]
        motions = [(part.region, part.motion(stream(seed, part.region), float(self.strength))) for part in parts]

        def frame(number: int) -> Picture:
            with one_thread():
                return changed(picture, [(region, motion(number / self.frames)) for region, motion in motions])

        def frames() -> Iterator[Picture]:
            for count, made in enumerate(each_seed(frame, range(self.frames), picture.size[0] * picture.size[1]), 1):
                yield made
                if learner.progress:
                    learner.progress("Frames", count / self.frames)

        return Animation(frames())
