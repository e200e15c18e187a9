"""Pascal VOC: an XML file for each picture."""

from xml.etree import ElementTree

from globox import Annotation, BoundingBox
from globox.errors import ParsingError

from preshape.io.annotations.things import Annotations, Thing, check_size, within


def read(data: bytes, size: tuple[int, int]) -> Annotations:
    try:
        root = ElementTree.fromstring(data.strip())
    except ElementTree.ParseError as error:
        raise ValueError(f"it is not XML ({error})") from None
    if root.tag != "annotation":
        raise ValueError(f"it holds <{root.tag}>, where Pascal VOC has <annotation>")
    check_size(root.findtext("size/width"), root.findtext("size/height"), size)
    found = []
    for number, node in enumerate(root.findall("object"), 1):
        try:
            box = BoundingBox.from_xml(node)
        except ParsingError, AssertionError, ValueError:
            raise ValueError(f"object {number} needs a name, and a bndbox from xmin, ymin to xmax, ymax") from None
        details = {tag: node.findtext(tag, "0").strip() or "0" for tag in ("truncated", "difficult")}
        found.append((box.label.strip(), within(box.ltrb, size), details))
    names = sorted({name for name, *_ in found})
    things = (Thing(names.index(name), box, details=details) for name, box, details in found)
    return Annotations("voc", size, tuple(things), dict(enumerate(names)))


def written(annotations: Annotations, picture: str) -> list[bytes]:
    things, names = annotations.things, annotations.names
    boxes = [BoundingBox.create(label=names[each.category], coords=each.box) for each in things]
    root = Annotation(picture, annotations.size, boxes).to_xml()
    for node, thing in zip(root.findall("object"), things, strict=True):
        cut = {"truncated": "1"} if thing.visible < 0.85 else {}  # the format's own bound
        for tag, text in ({"pose": "Unspecified", **thing.details} | cut | {"visible": f"{thing.visible:g}"}).items():
            ElementTree.SubElement(node, tag).text = text
    ElementTree.indent(root)
    return [ElementTree.tostring(root, "utf-8")]
