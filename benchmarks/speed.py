"""Time the commands and the API. Every time includes writing the files.

python benchmarks/speed.py cold PICTURE [--peer 'COMMAND {source} {n} {out}']
python benchmarks/speed.py tasks PICTURE [--only generate --only fill]
python benchmarks/speed.py compiling PICTURE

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
from PIL import ImageOps

import preshape
from preshape.output import Output
from preshape.tasks.animate import Animate
from preshape.tasks.edit import Edit
from preshape.tasks.fill import Fill
from preshape.tasks.generate import Generate
from preshape.tasks.move import Move
from preshape.tasks.outpaint import Outpaint
from preshape.tasks.paint import Paint
from preshape.tasks.resize import Resize
from preshape.tasks.stylize import Styled
from preshape.tasks.task import Task
from preshape.tasks.vary import Vary

app = cyclopts.App(help=__doc__)

PRESHAPE = sys.executable, "-m", "preshape"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def gigabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def timed(command: list[str]) -> str:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{shlex.join(command)} failed")
    return f"{time.perf_counter() - start:.2f} s, {gigabytes(usage):.2f} GB"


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
    """Whole commands, from the start of the process, with nothing taken from the cache.

    Parameters
    ----------
    peer
        Any other command to time beside ours. {source}, {n} and {out} are filled in.
    score
        Also score each command's samples.
    """
    ours = [*PRESHAPE, "generate", "{source}", "-n", "{n}", "-o", "{out}", "--no-cache"]
    commands = {preset: [*ours, "--preset", preset] for preset in presets} | (
        {"peer": shlex.split(peer)} if peer else {}
    )
    for name, words in commands.items():
        for n in counts:
            with tempfile.TemporaryDirectory() as out:
                command = [word.format(source=picture.resolve(), n=n, out=out) for word in words]
                line = f"{name}, {n} samples: {timed(command)}"
                if score:
                    scores = preshape.score(picture, out, lpips_weights=lpips_weights)
                    line += f", SIFID {scores.sifid:.3f}" + (f", LPIPS {scores.lpips:.3f}" if scores.lpips else "")
            print(line, flush=True)


class Inputs:
    """For each verb, as files: a tenth of the picture as a mask and as a box, a sketch, and a rough paste."""

    def __init__(self, picture: preshape.Picture, folder: Path) -> None:
        width, height = picture.size
        self.box = left, top, right, bottom = width // 3, height // 3, round(width * 0.65), round(height * 0.65)
        self.mask, self.sketch, self.edited = (str(folder / f"{name}.png") for name in ("mask", "sketch", "edited"))
        block, tenth, pasted = np.s_[top:bottom, left:right], np.zeros((height, width), np.uint8), picture.pixels.copy()
        tenth[block], pasted[block] = 255, np.roll(picture.pixels, (height // 8, width // 4), (0, 1))[block]
        preshape.Picture(tenth).save(self.mask)
        picture.with_pixels(pasted).save(self.edited)
        ImageOps.mirror(picture.to_pil().resize((200, 150)).quantize(5).convert("RGB")).save(self.sketch)

    def verbs(self, style: Path | None) -> dict[str, tuple[Task, list[str]]]:
        """Each as a task of the API, and as a verb with its options."""
        box = "--box", ",".join(map(str, self.box))
        return {
            "generate": (Generate(), ["generate"]),
            "outpaint": (Outpaint(left="50%", right="50%"), ["outpaint", "--left", "50%", "--right", "50%"]),
            "fill": (Fill(mask=self.mask), ["fill", "--mask", self.mask]),
            "move": (Move(mask=self.mask, by="20%,5%"), ["move", "--mask", self.mask, "--by", "20%,5%"]),
            "resize": (Resize(size="60%x100%"), ["resize", "--size", "60%x100%"]),
            "paint": (Paint(self.sketch), ["paint", self.sketch]),
            "edit": (Edit(self.edited), ["edit", self.edited]),
            "vary": (Vary(boxes=[self.box]), ["vary", *box]),
            "animate": (Animate(boxes=[self.box]), ["animate", *box]),
            "ten-times": (Generate(size="316%"), ["generate", "--size", "316%"]),
            "tile-4096": (Generate(size="4096x4096", tile="xy"), ["generate", "--size", "4096x4096", "--tile", "xy"]),
        } | ({"styled": (Styled(Generate(), style), ["generate", "--style", str(style)])} if style else {})


@app.command
def tasks(
    picture: Path,
    *,
    only: tuple[str, ...] = ("generate", "outpaint", "resize", "fill", "move", "paint", "edit", "vary"),
    style: Path | None = None,
    repeats: int = 3,
) -> None:
    """One result of each task: in Python, and as a second command on the same picture.

    Parameters
    ----------
    only
        Also known: animate, ten-times (the area) and tile-4096.
    style
        A style file, to time a styled variation too.
    repeats
        In Python, the median of this many seeds is given.
    """
    model = preshape.Model(picture)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        verbs = Inputs(model.picture, folder).verbs(style)

        def one(task: Task, seed: int) -> None:
            Output(model, task).write(folder, [seed])

        for each in [*only, *["styled"] * bool(style)]:
            task, (verb, *options) = verbs[each]
            first, *later = (seconds(partial(one, task, seed)) for seed in range(repeats + 1))
            out = (
                ["-o", str(folder / "loop.webp")]
                if verb == "animate"
                else [*["-n", "1"] * (verb != "resize"), "-o", str(folder / "command")]
            )
            command = timed([*PRESHAPE, verb, str(picture), *options, *out])
            print(f"{each}: first {first:.2f} s, then {statistics.median(later):.2f} s; command {command}", flush=True)


@app.command
def compiling(picture: Path) -> None:
    """The first command after installing, and the same again."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        for run in ("first", "second"):
            print(
                run,
                timed([*PRESHAPE, "generate", str(picture), "-n", "1", "--preset", "draft", "-o", f"{folder}/{run}"]),
            )


if __name__ == "__main__":
    app()
