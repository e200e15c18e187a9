"""Make every labelled thing in a layout whole, or take it out.

Among crowded things no seam can go round them all, since it would need a gap on both of its sides at once. So the
things that a layout shows are completed where there is room, others are added where too few are left, and what
remains of the rest gives way to background.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage, sparse

from preshape.synthesis.kernel import Array
from preshape.synthesis.patch_synthesis import pieces_of
from preshape.synthesis.source_map import SourceMap

LINKED = 0.15  # of a thing. If another covers more of it, the two move together
COVERED = 0.02  # of a thing: so much may lie under others
FRAGMENT = 0.1  # of a thing. Where a layout shows less, it is not completed
TRIES, DARTS = 4, 96  # for each thing that is missing; and the places that each try looks at
MOST_PROBES = 100_000  # places at which a layout is looked at
BLENDING = 16  # see `SourceMap`


class Group(NamedTuple):
    """Things that overlap."""

    corner: Array
    members: Array  # (h, w, K): the layers within its box, with all other things left out
    things: int

    @property
    def mask(self) -> Array:
        return self.members.any(2)


class Mender:
    """`layers` (h, w, K) number the things from 1. `background` gives for each source position one with no thing."""

    def __init__(self, layers: Array, usable: Array, background: Array) -> None:
        self.background, self.marked = background, layers.any(2)
        areas = np.bincount(layers.ravel())
        layers = layers * usable[..., None]
        # What the source's frame cuts would be cut in the middle of a sample too.
        edge = ~ndimage.binary_erosion(usable)
        self.density = np.count_nonzero(np.unique(layers)) / usable.sum()
        groups = _linked(layers, areas)
        groups[np.isin(groups, groups[layers[edge]])] = 0
        self.numbers, self.groups = groups[layers].max(2), dict[int, Group]()
        boxes = [ndimage.find_objects(groups[layer], groups.max()) for layer in np.moveaxis(layers, 2, 0)]
        for number, found in enumerate(zip(*boxes, strict=True), 1):
            if ends := [[(each.start, each.stop) for each in box] for box in found if box]:
                (top, left), (bottom, right) = np.min(ends, 0)[:, 0], np.max(ends, 0)[:, 1]
                members = layers[top:bottom, left:right]
                members = members * (groups[members] == number)
                self.groups[number] = Group(np.array([top, left]), members, int((groups == number).sum()))

    def mended(self, layout: SourceMap, rng: np.random.Generator) -> SourceMap:
        index, canvas = layout.index, _Canvas(layout)
        wanted = self.density * index.size
        for number, place in self._shown(index):
            if canvas.count < wanted:
                canvas.put(self.groups[number], place)
        groups = list(self.groups.values())
        for _ in range(round(TRIES * (wanted - canvas.count)) if groups else 0):
            if canvas.count < wanted:
                group = groups[rng.integers(len(groups))]
                canvas.put(group, canvas.emptiest(group, rng))
        stray = self.marked.ravel()[index] & ~canvas.taken & ~layout.frozen
        field = np.dstack(np.divmod(self.background.ravel()[index], self.marked.shape[1])).astype(np.int32)
        numbers, pieces = pieces_of(field, stray)
        labels = np.where(stray, numbers + len(canvas.pieces), canvas.labels)
        return replace(layout, labels=labels, pieces=np.vstack([*canvas.pieces, pieces]), warp=None, blending=BLENDING)

    def _shown(self, index: Array) -> list[tuple[int, Array]]:
        """Each group that the layout shows some of, with the place of its corner. The most whole come first."""
        step = max(round((index.size / MOST_PROBES) ** 0.5), 1)
        numbers = self.numbers.ravel()[index := index[::step, ::step]]
        places = step * np.argwhere(numbers)
        shifts = places - np.column_stack(np.divmod(index[numbers > 0], self.marked.shape[1]))
        codes = (shifts + (1 << 19)) @ (1 << 20, 1) + (numbers[numbers > 0].astype(np.int64) << 40)
        codes, first, counts = np.unique(codes, return_index=True, return_counts=True)
        found = [(int(code >> 40), shift) for code, shift in zip(codes, shifts[first], strict=True)]
        shares = step**2 * counts / np.bincount(self.numbers.ravel())[codes >> 40]
        order = [k for k in np.argsort(-shares, kind="stable") if shares[k] > FRAGMENT]
        return [(found[k][0], self.groups[found[k][0]].corner + found[k][1]) for k in order]


class _Canvas:
    """A layout, as whole groups are put on it."""

    def __init__(self, layout: SourceMap) -> None:
        self.labels, self.pieces, self.wrap = layout.labels.copy(), list(layout.pieces), layout.wrap
        self.taken, self.count = layout.frozen.copy(), 0.0

    def put(self, group: Group, place: Array) -> None:
        """Unless too much of one of its things would lie under those that are there."""
        lines = [start + np.arange(side) for start, side in zip(place, group.members.shape, strict=False)]
        (rows, inner_rows), (columns, inner_columns) = map(_on_canvas, lines, self.taken.shape, self.wrap, strict=True)
        window = (rows, columns) if isinstance(rows, slice) or isinstance(columns, slice) else np.ix_(rows, columns)
        members, taken = group.members[inner_rows, inner_columns], self.taken[window]
        if not members.any():
            return
        if taken.any():
            areas = np.bincount(members.ravel())
            if (np.bincount(members[taken].ravel(), minlength=len(areas)) > COVERED * areas)[1:].any():
                return
        mask, middle = members.any(2), np.array(group.members.shape[:2]) // 2
        self.labels[window] = np.where(mask & ~taken, len(self.pieces), self.labels[window])
        self.taken[window] = taken | mask
        anchor = np.where(self.wrap, (place + middle) % self.taken.shape, place + middle)
        self.pieces.append(np.concatenate([anchor, group.corner + middle]))
        self.count += group.things * mask.sum() / group.mask.sum()

    def emptiest(self, group: Group, rng: np.random.Generator) -> Array:
        """Of some random places, by a few of its pixels."""
        shape, size = np.array(self.taken.shape), np.array(group.members.shape[:2])
        probes = np.argwhere(group.mask[:: size[0] // 7 + 1, :: size[1] // 7 + 1]) * (size // 7 + 1)
        places = rng.integers(np.where(self.wrap, shape, np.maximum(shape - size, 0) + 1), size=(DARTS, 2))
        return places[self.taken[*((places[:, None] + probes) % shape).T].sum(0).argmin()]


def _on_canvas(line: Array, size: int, wraps: bool) -> tuple[Any, slice]:
    """The index on the canvas of some rows or columns, and which of them are on it."""
    if wraps and not 0 <= line[0] <= line[-1] < size:
        return line[:size] % size, slice(size)
    first, last = line.searchsorted((0, size))
    return slice(line[0] + first, line[0] + last), slice(first, last)


def _linked(layers: Array, areas: Array) -> Array:
    """For each thing's number, that of its group. 0 stays 0."""
    crowded = layers[np.count_nonzero(layers, axis=2) > 1]
    places, depths = crowded.nonzero()
    members = sparse.csr_array((np.ones(len(places)), (places, crowded[places, depths])), (len(crowded), len(areas)))
    shared = sparse.diags_array(1 / areas.clip(1)) @ (members.T @ members)
    return sparse.csgraph.connected_components(shared > LINKED, directed=False)[1]
