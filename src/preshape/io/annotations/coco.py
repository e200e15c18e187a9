"""COCO: one JSON file for many pictures, with boxes, and outlines as polygons or run lengths."""

import json
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Any

import contourpy
import numpy as np
from pycocotools import mask as masks

from preshape.io.annotations.things import Annotations, Thing, check_size, within
from preshape.io.destination import signature

MARK = "samples"


def read(data: bytes, size: tuple[int, int], picture: str) -> Annotations:
    whole = json.loads(data)
    if not isinstance(whole, dict) or not {"images", "annotations", "categories"} <= whole.keys():
        raise ValueError("it is not COCO's JSON, which has images, annotations and categories")
    paths = [PureWindowsPath(each["file_name"]) for each in whole["images"]]  # which takes either slash
    images = [each for each, path in zip(whole["images"], paths, strict=True) if picture in (path.name, path.stem)]
    if len(images := images or whole["images"] * (len(paths) == 1)) != 1:
        raise ValueError(f"it has {len(images) or 'no'} images named {picture}")
    check_size(images[0].get("width"), images[0].get("height"), size)
    things = (_thing(each, size) for each in whole["annotations"] if str(each["image_id"]) == str(images[0]["id"]))
    return Annotations(
        "coco", size, tuple(things), {int(each["id"]): str(each["name"] or each["id"]) for each in whole["categories"]}
    )


def _thing(entry: dict[str, Any], size: tuple[int, int]) -> Thing:
    outline = entry.get("segmentation")
    details = {"iscrowd": int(entry.get("iscrowd") or 0), "run_lengths": isinstance(outline, dict)}
    corner, mask = (0, 0), None
    if isinstance(outline, dict):
        check_size(outline["size"][1], outline["size"][0], size)
        mask = masks.decode(outline if isinstance(outline["counts"], str) else masks.frPyObjects(outline, *size[::-1]))
    elif polygons := [np.array(each, float).reshape(-1, 2) for each in outline or () if len(each) >= 6]:
        points = np.vstack(polygons)
        left, top, right, bottom = within((*points.min(0), *points.max(0)), size)
        corner = int(left), int(top)
        shape = int(np.ceil(bottom)) - corner[1], int(np.ceil(right)) - corner[0]
        mask = masks.decode(masks.merge(masks.frPyObjects([[*(each - corner).flat] for each in polygons], *shape)))
    if mask is None or not mask.any():
        left, top, width, height = map(float, entry["bbox"])
        return Thing(int(entry["category_id"]), within((left, top, left + width, top + height), size), details=details)
    (top, bottom), (left, right) = (np.flatnonzero(mask.any(1 - axis))[[0, -1]] + (0, 1) for axis in (0, 1))
    box = np.add((left, top, right, bottom), corner * 2).tolist()
    return Thing(int(entry["category_id"]), tuple(box), mask[top:bottom, left:right] > 0, details=details)


def written(annotations: Annotations, picture: str) -> list[bytes]:
    width, height = annotations.size
    whole = {
        "images": [{"id": 1, "file_name": picture, "width": width, "height": height}],
        "annotations": [_entry(each, (height, width)) | {"id": k} for k, each in enumerate(annotations.things, 1)],
        "categories": [{"id": number, "name": name} for number, name in annotations.names.items()],
    }
    return [json.dumps(whole).encode()]


def _entry(thing: Thing, shape: tuple[int, int]) -> dict[str, Any]:
    left, top, right, bottom = thing.box
    entry = {"image_id": 1, "category_id": thing.category, "bbox": [left, top, right - left, bottom - top]}
    entry |= {"iscrowd": thing.details["iscrowd"], "visible": thing.visible}
    if thing.mask is None:
        return entry | {"area": (right - left) * (bottom - top), "segmentation": []}
    if thing.details["run_lengths"]:
        (whole := np.zeros(shape, np.uint8, order="F"))[thing.window] = thing.mask
        outline: Any = {"size": shape, "counts": masks.encode(whole)["counts"].decode()}
    else:
        outline = [(each + np.array([left, top])).ravel().tolist() for each in _polygons(thing.mask)]
    return entry | {"area": int(thing.mask.sum()), "segmentation": outline}


def _polygons(mask: np.ndarray) -> Iterable[np.ndarray]:
    """The outer outline of each part, by its corners. The format has no holes."""
    contours: Any = contourpy.contour_generator(z=np.pad(mask, 1), fill_type="OuterOffset").filled(0.5, 2)
    for points, starts in zip(*contours, strict=True):
        ring = points[: starts[1] - 1] - 0.5
        yield ring[(np.roll(ring, 1, 0) + np.roll(ring, -1, 0) != 2 * ring).any(1)]


def merged(files: Iterable[bytes]) -> bytes:
    """One file of many. Categories of one name are one, and keep their number unless another has it."""
    images: list[dict[str, Any]] = []
    entries: list[dict[str, Any]] = []
    numbers: dict[str, int] = {}
    for each in map(json.loads, files):
        renumbered = {}
        for category in each["categories"]:
            free = category["id"] if category["id"] not in numbers.values() else max(numbers.values()) + 1
            renumbered[category["id"]] = numbers.setdefault(category["name"], free)
        images.append(each["images"][0] | {"id": len(images) + 1})
        for entry in each["annotations"]:
            category = renumbered.get(entry["category_id"], entry["category_id"])
            entries.append(entry | {"id": len(entries) + 1, "image_id": len(images), "category_id": category})
    categories = [{"id": number, "name": name} for name, number in numbers.items()]
    info = {"description": signature(MARK)}
    return json.dumps({"info": info, "images": images, "annotations": entries, "categories": categories}).encode()
