"""Time the commands and the API. Nothing is taken from the cache, and every time includes writing the files.

python benchmarks/speed.py cold PICTURE [--peer 'COMMAND {source} {n} {out}']
python benchmarks/speed.py tasks PICTURE [--only generate --only fill]

Run it on a quiet machine, after one command has compiled the inner loops.
"""

import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cyclopts
import numpy as np

import preshape
from preshape.output import Order
from preshape.tasks.edit import Edit
from preshape.tasks.fill import Fill
from preshape.tasks.generate import Generate
from preshape.tasks.outpaint import Outpaint
from preshape.tasks.paint import Paint
from preshape.tasks.task import Task

app = cyclopts.App(help=__doc__)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def gigabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


@app.command
def cold(
    picture: Path,
    *,
    counts: tuple[int, ...] = (1, 8, 20),
    presets: tuple[str, ...] = ("default", "draft"),
    peer: str | None = None,
    score: bool = False,
    lpips_weights: Path | None = None,
) -> None:
    """Whole commands, from the start of the process.

    Parameters
    ----------
    peer
        Any other command to time beside ours. {source}, {n} and {out} are filled in.
    score
        Also score each command's samples.
    """
    ours = [sys.executable, "-m", "preshape", "generate", "{source}", "-n", "{n}", "-o", "{out}", "--no-cache"]
    commands = {preset: [*ours, "--preset", preset] for preset in presets} | (
        {"peer": shlex.split(peer)} if peer else {}
    )
    for name, words in commands.items():
        for n in counts:
            with tempfile.TemporaryDirectory() as out:
                command = [word.format(source=picture.resolve(), n=n, out=out) for word in words]
                start = time.perf_counter()
                process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
                _, status, usage = os.wait4(process.pid, 0)
                if status:
                    sys.exit(f"{shlex.join(command)} failed")
                line = f"{name}, {n} samples: {time.perf_counter() - start:.1f} s, {gigabytes(usage):.2f} GB"
                if score:
                    scores = preshape.score(picture, out, lpips_weights=lpips_weights)
                    line += f", SIFID {scores.sifid:.3f}" + (f", LPIPS {scores.lpips:.3f}" if scores.lpips else "")
            print(line, flush=True)


def tasks_for(picture: preshape.Picture) -> dict[str, Task]:
    width, height = picture.size
    block = np.s_[height // 3 : height // 3 + round(height * 0.316), width // 3 : width // 3 + round(width * 0.316)]
    tenth = np.zeros((height, width), bool)
    tenth[block] = True
    pasted = picture.pixels.copy()
    pasted[block] = np.roll(picture.pixels, (height // 8, width // 4), (0, 1))[block]
    sketch = picture.to_pil().resize((200, 150)).quantize(5).convert("RGB")
    return {
        "generate": Generate(),
        "outpaint": Outpaint(left="50%", right="50%"),
        "fill": Fill(mask=tenth),
        "paint": Paint(np.asarray(sketch)[:, ::-1]),
        "edit": Edit(pasted),
        "ten-times": Generate(size="316%"),
        "tile-4096": Generate(size="4096x4096", tile="xy"),
    }


@app.command
def tasks(
    picture: Path, *, only: tuple[str, ...] = ("generate", "outpaint", "fill", "paint", "edit"), repeats: int = 5
) -> None:
    """Learning, and then one sample of each task with the model at hand: the median of `repeats` seeds.

    Parameters
    ----------
    only
        Also known: ten-times (the area) and tile-4096.
    """
    start = time.perf_counter()
    model = preshape.learn(picture, cache=False)
    print(f"{model.picture.size}: learning {time.perf_counter() - start:.1f} s on {model.learner.device}", flush=True)
    known = tasks_for(model.picture)
    with tempfile.TemporaryDirectory() as out:

        def one(task: Task, seed: int) -> None:
            Order(model, task).write(out, [seed])

        for name in only:
            taken = statistics.median(seconds(partial(one, known[name], seed)) for seed in range(repeats))
            print(
                f"{name}: {taken:.2f} s, peak so far {gigabytes(resource.getrusage(resource.RUSAGE_SELF)):.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    app()
