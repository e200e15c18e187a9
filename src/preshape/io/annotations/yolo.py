"""YOLO: a line for each box, with its class and then its middle and size as shares of the picture."""

from globox import BoundingBox
from globox.errors import ParsingError

from preshape.io.annotations.things import Annotations, Thing, within


def read(data: bytes, size: tuple[int, int], names: list[str]) -> Annotations:
    things = []
    for number, line in enumerate(data.decode("utf-8-sig").splitlines(), 1):
        if line.strip():
            try:
                box = BoundingBox.from_yolo(line, image_size=size, conf_last=True)
                category = float(box.label)
            except ParsingError, AssertionError, ValueError:
                raise ValueError(f"line {number} is not a class's number, x, y, width and height") from None
            if not category.is_integer() or category < 0 or box.width > 2 * size[0] or box.height > 2 * size[1]:
                raise ValueError(f"line {number} must have a whole class number, and then shares from 0 to 1")
            things.append(Thing(int(category), within(box.ltrb, size)))
    return Annotations("yolo", size, tuple(things), dict(enumerate(names)))


def written(annotations: Annotations, _: str) -> list[bytes]:
    """The boxes, and apart from them each one's visible share, for which the format has no place."""
    boxes = (BoundingBox.create(label=str(each.category), coords=each.box) for each in annotations.things)
    lines = [box.to_yolo_v5(image_size=annotations.size) for box in boxes]
    shares = [f"{thing.visible:g}" for thing in annotations.things]
    return ["".join(f"{line}\n" for line in each).encode() for each in (lines, shares)]
