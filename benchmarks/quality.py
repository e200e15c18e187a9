"""The FRPSS paper's tables for any folder of pictures, and what each part of the default adds.

python benchmarks/quality.py table1 PICTURES OUT
python benchmarks/quality.py ablation PICTURES OUT
python benchmarks/quality.py paper PICTURES OUT
python benchmarks/quality.py table2 PICTURES OUT

Samples are kept under OUT/<row>/<picture>/, with a contact sheet beside each folder, so a stopped run goes on.
"""

import statistics
import time
from dataclasses import dataclass, replace
from pathlib import Path

import cyclopts
import numpy as np

import preshape
from preshape.io.reading import pictures_in, read_picture
from preshape.io.sheet import contact_sheet
from preshape.output import Output
from preshape.papers.frpss.paper import PaperModel
from preshape.papers.tensors import to_colours
from preshape.settings import Part
from preshape.tasks.generate import Generate

app = cyclopts.App(help=__doc__)

ABLATIONS = {
    "default": preshape.Settings(),
    **{f"without-{part}": preshape.Settings(without=(part,)) for part in ("seam-search", "patch-search", "bending")},
    "no-carry-detail": preshape.Settings(carry_detail=False),
}
PAPER = preshape.Settings(preset="paper")


@cyclopts.Parameter(name="*")
@dataclass
class Run:
    pictures: Path
    out: Path
    samples: int = 20
    only: tuple[str, ...] = ()
    """File names, to take only some of the pictures."""
    lpips_weights: Path | None = None

    def row(self, name: str, settings: preshape.Settings, full_size: bool = False) -> None:
        results = []
        for path in pictures_in(self.pictures):
            if not self.only or path.name in self.only:
                results.append(self.measure(path, self.out / name / path.stem, settings, full_size))
                print(f"  {path.name}: {_text(results[-1])}", flush=True)
        print(f"{name}: {_text({key: statistics.mean(r[key] for r in results) for key in results[0]})}", flush=True)

    def measure(self, path: Path, folder: Path, settings: preshape.Settings, full_size: bool) -> dict[str, float]:
        model, started = preshape.Model(path, settings), time.perf_counter()
        Output(model, Generate(full_size=full_size)).write(folder, range(self.samples))
        source, more = model.picture, {"seconds": time.perf_counter() - started}
        if (
            settings.preset == "paper" and not full_size
        ):  # its samples are smaller, so they are held against the source at their size
            painter = model.learner.once(PaperModel).painter
            real, rebuilt = to_colours(painter.reals[-1]), to_colours(painter.reconstruct())
            source, more = source.from_colours(real), more | {"dB": -10 * np.log10(np.mean((real - rebuilt) ** 2))}
        contact_sheet([source, *map(read_picture, pictures_in(folder))], 7, 250).save(folder.with_suffix(".png"))
        scores = preshape.score(source, folder, lpips_weights=self.lpips_weights)
        return {"SIFID": scores.sifid, f"LPIPS ({scores.lpips_backbone})": scores.lpips, **more}


def _text(values: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in values.items())


@app.command
def table1(run: Run) -> None:
    """SIFID and LPIPS at the default settings."""
    run.row("default", preshape.Settings())


@app.command
def ablation(run: Run, *, rows: tuple[str, ...] = tuple(ABLATIONS)) -> None:
    """The default, and the same with one part taken out."""
    for name in rows:
        run.row(name, ABLATIONS[name])


@app.command
def paper(run: Run, *, steps: int | None = None, without: tuple[Part, ...] = ()) -> None:
    """Table 1 for the paper's preset, as painted and with --full-size."""
    name = "-".join(["paper", *([str(steps)] if steps else []), *(f"without-{part}" for part in without)])
    run.row(name, replace(PAPER, steps=steps, without=without))
    run.row(f"{name}-full-size", replace(PAPER, steps=steps, without=without), full_size=True)


@app.command
def table2(
    run: Run, *, alpha: tuple[int, ...] = (2, 4, 8, 16), q: tuple[int, ...] = (0, 4, 8), steps: int | None = None
) -> None:
    """The paper's preset at each alpha with Q = 2, then each Q with alpha = 16."""
    for columns, groups in [*((each, 2) for each in alpha), *((16, each) for each in q)]:
        run.row(f"alpha-{columns}-q-{groups}", replace(PAPER, steps=steps, alpha=columns, q=groups))


if __name__ == "__main__":
    app()
