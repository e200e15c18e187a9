"""Vary chosen objects in shape and pose, and the background too if asked."""

from dataclasses import dataclass
from typing import Literal, get_args

from preshape.common.device import one_thread
from preshape.common.learner import Learner
from preshape.errors import InputError
from preshape.files.picture import Picture, PictureLike
from preshape.mogan.parts import changed, learn_part
from preshape.mogan.regions import background_of, read_regions
from preshape.settings import Settings, check_choice
from preshape.tasks.objects import Boxes, check_options, check_room, stream
from preshape.tasks.task import Plan, Sample, Sampler

Background = Literal["keep", "vary"]


@dataclass(frozen=True, kw_only=True)
class Vary:
    """See `Model.vary`."""

    boxes: Boxes = ()
    mask: PictureLike | None = None
    background: Background = "keep"
    strength: float = 1.0

    def plan(self, picture: Picture, settings: Settings) -> Plan:
        check_options("vary", settings, self.strength)
        check_choice("background", self.background, get_args(Background))
        regions, strength = read_regions(self.boxes, self.mask, picture.size), float(self.strength)
        if not regions:
            width, height = picture.size
            raise InputError(f"vary needs a box or a mask round the object; the picture is {width}x{height}")
        if self.background == "vary":
            regions.insert(0, background_of(regions))
        check_room(regions)

        def start(learner: Learner) -> Sampler:
            parts = [learn_part(learner, region) for region in regions]

            def sample(seed: int) -> Sample:
                with one_thread():
                    changes = [(part.region, part.variation(stream(seed, part.region), strength)) for part in parts]
                    return Sample.of(changed(picture, changes), seed)

            return sample

        return Plan(["vary", [region.name for region in regions], strength], start)
