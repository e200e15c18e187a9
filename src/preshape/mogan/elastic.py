"""The default's augmentation: a pose that the object takes, while the ground round it stretches to meet the frame.

The paper turns the whole crop, corners and all, and leaves the generator to put the frame back. Here the crop is an
elastic sheet pinned at its edge. The sheet gives a field of velocities, and following a smooth field cannot fold or
tear, so the object stays in one piece and leaves no ghost.
"""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu
from torch import Tensor

from preshape.common.pyramid import resize, to_colours
from preshape.errors import InputError
from preshape.mogan.augmentation import velocity
from preshape.mogan.prominence import prominence, structure
from preshape.mogan.regions import Region

NODES = 48  # about the side of a square sheet
STEPS = 8
LEVELS = np.array([0.4, 0.25, 0.12, 0.1, 0.1, 0.15, 0.2, 0.2])  # the largest, for a box 2 wide
BEND, DRIFT = 0.08, (0.3, 0.06)  # the background drifts mostly sideways, which keeps horizons level
FLAT, EDGE, OBJECT = 0.05, 1.0, 4.0  # how stiff each kind of place is
PULL, ANCHOR = 0.02, 0.05  # springs: of the object toward its pose, and of other edges toward where they were
MOST_HARM, BOOST = 0.75, 1.2  # a pose that does less harm is made bolder, by at most that factor
ROOM = 0.7  # of the gap between the object and the frame
TRIES = 5


def free_nodes(region: Region) -> tuple[np.ndarray, np.ndarray]:
    """Which of the sheet's nodes lie wholly in the region, and which of those are not pinned on its frame."""
    height, width = region.shape
    spacing = max((height * width) ** 0.5 / NODES, max(height, width) / (4 * NODES), 1.0)
    shape = max(round(height / spacing), 8), max(round(width / spacing), 8)
    free = F.adaptive_avg_pool2d(torch.from_numpy(region.inside)[None].float(), shape)[0].numpy() > 0.999
    loose = ndimage.binary_erosion(region.with_rim(free))[1:-1, 1:-1]
    if not loose[1:-1, 1:-1].any():
        advice = "the regions leave too little of it" if region.background else "paint over the whole object"
        raise InputError(f"{region.title} is too thin to move: {advice}")
    return free, loose


class Sheet:
    """A field is (rows, columns, 2): right and down, in units of the nodes' spacing."""

    def __init__(self, crop: Tensor, region: Region) -> None:
        free, loose = free_nodes(region)
        self.shape = rows, columns = free.shape
        self.background = region.background
        colours = to_colours(resize(crop, self.shape))
        self.edges = structure(colours)
        self.object = self.edges * free if self.background else prominence(colours, free)
        self.nodes = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1).astype(float)
        self.radius = (rows * columns) ** 0.5 / 2
        self.pivot = np.average(self.nodes, (0, 1), self.object + 1e-3)

        # The sheet slides along the picture's top and bottom. Sliding up its sides would tip the horizon.
        across, down = loose.copy(), loose.copy()
        across[:, [0, -1]] = down[:, [0, -1]] = down[[0, -1]] = False
        self.loose = np.flatnonzero(across), np.flatnonzero(down)
        ground = _membrane(FLAT + EDGE * self.edges)
        if region.background:
            self.follow = sparse.diags_array(np.full(rows * columns, PULL))
            ground = ground + _membrane(OBJECT * self.edges)
        else:
            self.follow = _membrane(OBJECT * self.object) + sparse.diags_array(PULL * self.object.ravel())
            ground = ground + sparse.diags_array(
                ANCHOR * (self.edges * (1 - ndimage.grey_dilation(self.object, 7)) ** 2).ravel()
            )
        curvature = _membrane(np.ones(self.shape))
        stiffness = (ground + self.follow + FLAT * curvature @ curvature).tocsr()
        self.solvers = [splu(stiffness[each][:, each].tocsc()) for each in self.loose]

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """A random field that the picture can bear. Of a few, the one that moves most for the harm it does."""
        tries = []
        for _ in range(TRIES):
            field = self._settle(self._wish(rng))
            field *= min(BOOST, MOST_HARM / self._harm(field))
            moved = np.average(np.linalg.norm(field, axis=2), weights=self.object + 1e-3)
            tries.append((moved / (self._harm(field) + MOST_HARM / 2), field))
        return max(tries, key=lambda each: each[0])[1]

    def _wish(self, rng: np.random.Generator) -> np.ndarray:
        """What the object would do with no frame round it."""
        knots = torch.from_numpy(rng.uniform(-1, 1, (1, 2, 4, 4)))
        bends = F.interpolate(knots, self.shape, mode="bicubic", align_corners=True)[0].permute(1, 2, 0).numpy()
        if self.background:
            return self.radius * bends * DRIFT
        pose = rng.uniform(-LEVELS, LEVELS)
        return self._fitted(self.radius * (velocity(pose, (self.nodes - self.pivot) / self.radius) + BEND * bends))

    def _fitted(self, wish: np.ndarray) -> np.ndarray:
        """Shifted and narrowed as a whole where it would press the object flat against a side of the box."""
        core = self.object > 0.8
        if not core.any():
            return wish
        for axis, side in enumerate(self.shape[::-1]):
            places, moves = self.nodes[core][:, axis], wish[core][:, axis]
            under = min((moves + ROOM * places).min(), 0)
            over = max((moves - ROOM * (side - 1 - places)).max(), 0)
            wish[..., axis] -= np.interp(self.nodes[..., axis], (places.min(), places.max() + 1), (under, over))
        return wish

    def _settle(self, wish: np.ndarray) -> np.ndarray:
        """The field of least elastic energy."""
        forces = self.follow @ wish.reshape(-1, 2)
        field = np.zeros_like(forces)
        for axis, (loose, solver) in enumerate(zip(self.loose, self.solvers, strict=True)):
            field[loose, axis] = solver.solve(forces[loose, axis])
        return field.reshape(wish.shape)

    def _harm(self, field: np.ndarray) -> float:
        """How much the flow smears or squeezes detail, the worst places counting most, and resizes the object."""
        origins = self.nodes + flow(field)[0].permute(1, 2, 0).numpy() * (np.flip(self.shape) - 1) / 2
        shear, area = strains(origins)
        places = origins.transpose(2, 0, 1)[::-1]
        edges, weights = (ndimage.map_coordinates(each, places, order=1) for each in (self.edges, self.object))
        smear = np.average(np.hypot(shear, area) ** 4, weights=edges + FLAT) ** 0.25
        return float(smear + abs(np.log((weights.sum() + 1) / (self.object.sum() + 1))) + 1e-9)


def strains(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a map of (rows, columns, 2) places: the logs of the ratio and of the product of its two stretches.

    Both are zero where it only moves and turns.
    """
    (xy, yy), (xx, yx) = (each.transpose(2, 0, 1) for each in np.gradient(places, axis=(0, 1)))
    area = np.maximum(xx * yy - xy * yx, 1e-3)
    return np.arccosh(np.maximum((xx**2 + xy**2 + yx**2 + yy**2) / (2 * area), 1)), np.log(area)


def flow(field: np.ndarray) -> Tensor:
    """(1, 2, rows, columns): the way from each node back to where its content set out, for a crop 2 by 2."""
    rows, columns = field.shape[:2]
    speeds = torch.from_numpy(field * (2 / (columns - 1), 2 / (rows - 1))).float().permute(2, 0, 1)[None]
    nodes = F.affine_grid(torch.eye(2, 3)[None], [1, 1, rows, columns], align_corners=True)
    places = nodes
    for _ in range(STEPS):
        speed = F.grid_sample(speeds, places, padding_mode="border", align_corners=True)
        places = places - speed.permute(0, 2, 3, 1) / STEPS
    return (places - nodes).permute(0, 3, 1, 2)


def _membrane(stiffness: np.ndarray) -> sparse.csr_array:
    """The matrix of sum(stiffness * |gradient|^2) over a grid."""
    rows, columns = stiffness.shape
    steps = [sparse.eye_array(n - 1, n, k=1) - sparse.eye_array(n - 1, n) for n in (rows, columns)]
    gradient = sparse.vstack(
        [sparse.kron(steps[0], sparse.eye_array(columns)), sparse.kron(sparse.eye_array(rows), steps[1])]
    ).tocsr()
    return gradient.T @ sparse.diags_array(abs(gradient) @ stiffness.ravel() / 2) @ gradient
