"""Switch off each term of the layout's energy in turn, and see what it did.

python benchmarks/energy.py PICTURES [--score --lpips-weights FILE]

Scores hardly see a cut object or a stepped horizon. So each row also gives the term's own cost, in the layouts
found with it and in those found without it. If that does not rise, the other terms already do its work.
"""

from dataclasses import fields, replace
from pathlib import Path

import cyclopts
import numpy as np

import preshape
from preshape.io.reading import pictures_in, read_picture
from preshape.synthesis.border import Border, BorderedMap
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.energy import COMMIT, change_costs
from preshape.synthesis.expansion import Window
from preshape.synthesis.rendering import rendered
from preshape.synthesis.seam_cost import seam_costs
from preshape.synthesis.solver import Solver
from preshape.synthesis.source import Source
from preshape.synthesis.source_map import SourceMap
from preshape.synthesis.state import SolverState
from preshape.synthesis.weights import Weights

OF_OTHER_TASKS = "guide", "edge", "repetition", "staying"  # these have no part in a plain variation


def energy(solver: Solver, layout: SourceMap) -> float:
    state = SolverState(
        solver.features,
        solver.energy,
        layout.wrap,
        solver.canvas.held_pieces(solver.level),
        solver.canvas.parts[solver.level],
    )
    state.add_moments(solver.weights.moments)
    total = solver.energy.terms[:, 0] ** 2 @ solver.energy.terms[:, 1] + seam_costs(solver.features, layout.seams).sum()
    for label in np.unique(layout.labels):
        places, _ = state.places(tuple(layout.pieces[label]), Window(0, 0, *layout.shape))
        total += change_costs(
            state.energy, places, np.pad(layout.labels == label, 1).ravel(), COMMIT, np.empty(len(places))
        )
    return float(total)


def main(
    pictures: Path,
    *,
    terms: tuple[str, ...] = (),
    samples: int = 8,
    score: bool = False,
    lpips_weights: Path | None = None,
) -> None:
    sources, seeds = [read_picture(path) for path in pictures_in(pictures)], range(samples)

    def solvers(weights: Weights) -> list[Solver]:
        return [Solver(Source(each.colours(), None, weights), Constraints(each.size[::-1])) for each in sources]

    def layouts(solvers: list[Solver]) -> list[list[SourceMap]]:
        return [[solver.layout(seed).source_map() for seed in seeds] for solver in solvers]

    def scores(solvers: list[Solver]) -> str:
        made = (
            [rendered(each, BorderedMap(solver.draw(seed), Border(), each.size[::-1])) for seed in seeds]
            for each, solver in zip(sources, solvers, strict=True)
        )
        rows = [
            preshape.score(each, some, lpips_weights=lpips_weights) for each, some in zip(sources, made, strict=True)
        ]
        return f"SIFID {np.mean([row.sifid for row in rows]):.4f}, LPIPS {np.mean([row.lpips for row in rows]):.3f}"

    full = solvers(Weights())
    usual = layouts(full)
    if score:
        print(f"all terms: {scores(full)}")
    for term in terms or [field.name for field in fields(Weights) if field.name not in OF_OTHER_TASKS]:
        less = solvers(replace(Weights(), **{term: 0.0}))
        on, off = (
            np.array(
                [
                    np.mean([energy(a, each) - energy(b, each) for each in some])
                    for a, b, some in zip(full, less, found, strict=True)
                ]
            )
            for found in (usual, layouts(less))
        )
        worst = (off - on).argmax()
        line = f"{term}: {on.mean():.1f} to {off.mean():.1f}; "
        line += f"most on {sources[worst].name}, {on[worst]:.1f} to {off[worst]:.1f}"
        print(line + (f"; {scores(less)}" if score else ""), flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
