"""A pose that an object takes, while the ground round it stretches to meet the region's frame.

MOGAN turns the whole crop, corners and all, and leaves a generator to put the frame back. Here the crop is an elastic
mesh pinned at its edge. The mesh gives a field of velocities, and following a smooth field cannot fold or tear, so the
object stays in one piece and leaves no ghost.
"""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu

from preshape.io.picture import Picture
from preshape.synthesis.pose import velocity
from preshape.synthesis.prominence import prominence, structure
from preshape.synthesis.pyramid import resized
from preshape.synthesis.regions import Region

STEPS = 8
LEVELS = np.array([0.28, 0.32, 0.16, 0.06, 0.1, 0.15, 0.2, 0.2])  # the largest, for a box 2 wide
BEND, DRIFT = 0.08, (0.3, 0.06)  # the background drifts mostly sideways, which keeps horizons level
FLAT, EDGE, OBJECT = 0.05, 1.0, 4.0  # how stiff each kind of place is
PULL, ANCHOR = 0.02, 0.05  # springs: of the object toward its pose, and of other edges toward where they were
MOST_DISTORTION, BOOST = 0.75, 1.2  # a pose that distorts less is made bolder, by at most that factor
ROOM = 0.7  # of the gap between the object and the frame
TRIES = 5


class ElasticMesh:
    """A field is (rows, columns, 2): right and down, in units of the nodes' spacing."""

    def __init__(self, picture: Picture, region: Region) -> None:
        free, loose = region.free_nodes()
        self.shape = rows, columns = free.shape
        self.background = region.background
        colours = resized(region.crop(picture).colours(picture.value_range), self.shape)
        self.edges = structure(colours)
        self.object = self.edges * free if self.background else prominence(colours, free)
        self.nodes = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1).astype(float)
        self.radius = (rows * columns) ** 0.5 / 2
        self.pivot = np.average(self.nodes, (0, 1), self.object + 1e-3)

        # The mesh slides along the picture's top and bottom. Sliding up its sides would tip the horizon.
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
        """A random field that the picture can bear. Of a few, the one that moves most for its distortion."""
        tries = []
        for _ in range(TRIES):
            field = self._settle(self._unconstrained(rng))
            field *= min(BOOST, MOST_DISTORTION / self._distortion(field))
            moved = np.average(np.linalg.norm(field, axis=2), weights=self.object + 1e-3)
            tries.append((moved / (self._distortion(field) + MOST_DISTORTION / 2), field))
        return max(tries, key=lambda each: each[0])[1]

    def _unconstrained(self, rng: np.random.Generator) -> np.ndarray:
        """What the object would do with no frame round it."""
        bends = ndimage.zoom(rng.uniform(-1, 1, (4, 4, 2)), (self.shape[0] / 4, self.shape[1] / 4, 1), mode="nearest")
        if self.background:
            return self.radius * bends * DRIFT
        pose = rng.uniform(-LEVELS, LEVELS)
        return self._fitted(self.radius * (velocity(pose, (self.nodes - self.pivot) / self.radius) + BEND * bends))

    def _fitted(self, field: np.ndarray) -> np.ndarray:
        """Shifted and narrowed as a whole where it would press the object flat against a side of the box."""
        core = self.object > 0.8
        if not core.any():
            return field
        for axis, side in enumerate(self.shape[::-1]):
            places, moves = self.nodes[core][:, axis], field[core][:, axis]
            under = min((moves + ROOM * places).min(), 0)
            over = max((moves - ROOM * (side - 1 - places)).max(), 0)
            field[..., axis] -= np.interp(self.nodes[..., axis], (places.min(), places.max() + 1), (under, over))
        return field

    def _settle(self, field: np.ndarray) -> np.ndarray:
        """The field of least elastic energy."""
        forces = self.follow @ field.reshape(-1, 2)
        settled = np.zeros_like(forces)
        for axis, (loose, solver) in enumerate(zip(self.loose, self.solvers, strict=True)):
            settled[loose, axis] = solver.solve(forces[loose, axis])
        return settled.reshape(field.shape)

    def _distortion(self, field: np.ndarray) -> float:
        """How much the flow smears or squeezes detail, the worst places counting most, and resizes the object."""
        origins = self.nodes + flow(field)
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


def flow(field: np.ndarray) -> np.ndarray:
    """The way from each node back to where its content set out, as a field."""
    nodes = places = np.indices(field.shape[:2], float)
    speeds = field[..., 1] + 1j * field[..., 0]  # so that one call reads both
    for _ in range(STEPS):
        speed = ndimage.map_coordinates(speeds, places, order=1, mode="nearest")
        places = places - np.array([speed.real, speed.imag]) / STEPS
    return np.dstack([*(places - nodes)[::-1]])


def _membrane(stiffness: np.ndarray) -> sparse.csr_array:
    """The matrix of sum(stiffness * |gradient|^2) over a grid."""
    rows, columns = stiffness.shape
    steps = [sparse.eye_array(n - 1, n, k=1) - sparse.eye_array(n - 1, n) for n in (rows, columns)]
    gradient = sparse.vstack(
        [sparse.kron(steps[0], sparse.eye_array(columns)), sparse.kron(sparse.eye_array(rows), steps[1])]
    ).tocsr()
    return gradient.T @ sparse.diags_array(abs(gradient) @ stiffness.ravel() / 2) @ gradient
