"""Time a folder against single commands, and watch the client's memory. Needs the `dev` extra.

python benchmarks/batches.py speed PICTURES [-n 8] [options of `preshape generate`]
python benchmarks/batches.py peak PICTURE [options of `preshape generate`]
python benchmarks/batches.py memory [--count 500] [options of `preshape generate`]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from preshape import example_path
from preshape.io.reading import pictures_in, read_picture

TINY = 48


def generate(source: Path, work: Path, options: list[str]) -> list[str]:
    return [sys.executable, "-m", "preshape", "generate", str(source), "-o", str(work / "out"), *options]


def own_cache(work: Path) -> dict[str, str]:
    return os.environ | {"PRESHAPE_CACHE": str(work / "cache")}


def seconds_for(sources: list[Path], work: Path, options: list[str]) -> float:
    """One command after another, from an empty cache."""
    start = time.perf_counter()
    for source in sources:
        subprocess.run(generate(source, work, options), env=own_cache(work), check=True)
    return time.perf_counter() - start


def speed(folder: Path, root: Path, options: list[str]) -> None:
    pictures = pictures_in(folder)
    seconds_for(pictures[:1], root / "warm", ["-n", "1"])  # so that neither side compiles the kernels
    together = seconds_for([folder], root / "together", options)
    singly = seconds_for(pictures, root / "singly", options)
    one, other = (sorted(path.read_bytes() for path in root.glob(f"{way}/out/*")) for way in ("together", "singly"))
    print(f"{len(pictures)} pictures: {singly:.0f} s as single commands, {together:.0f} s as a folder")
    print(f"{singly / together:.2f} times as fast; the files are {'the same' if one == other else 'DIFFERENT'}")


def memory(count: int, root: Path, options: list[str]) -> None:
    source, rng = read_picture(example_path("rocket")), np.random.default_rng(0)
    for number in range(count):
        left, top = rng.integers(np.subtract(source.size, TINY))
        source.with_pixels(source.pixels[top : top + TINY, left : left + TINY]).save(root / f"pictures/{number}.png")
    command = generate(root / "pictures", root, ["-n", "1", "--preset", "draft", *options])
    readings = {f"{done}/{count}": done for done in (max(1, count * tenths // 10) for tenths in (1, 3, 5, 7, 9))}
    with psutil.Popen(command, env=own_cache(root), stderr=subprocess.PIPE, text=True) as client:
        for line in client.stderr:
            if done := readings.get(line.partition(" ")[0]):
                print(f"after {done:4} pictures the client holds {client.memory_info().rss / 1e6:.1f} MB")
    print(line.strip())


def peak(picture: Path, root: Path, options: list[str]) -> None:
    """The most memory that one process takes for one copy of a picture, and for sixteen."""
    for count in (1, 16):
        for number in range(count):
            (root / str(count)).mkdir(exist_ok=True)
            shutil.copy(picture, root / str(count) / f"{number}{picture.suffix}")
        command = generate(root / str(count), root / f"{count}-out", ["-n", "2", "--jobs", "1", *options])
        _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
        print(f"{count} pictures: {usage.ru_maxrss / 1e6:.2f} GB" if status == 0 else "failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    measures = parser.add_subparsers(dest="measure", required=True)
    measures.add_parser("speed").add_argument("pictures", type=Path)
    measures.add_parser("peak").add_argument("picture", type=Path)
    measures.add_parser("memory", allow_abbrev=False).add_argument("--count", type=int, default=500)
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as root:
        if arguments.measure == "speed":
            speed(arguments.pictures, Path(root), options)
        elif arguments.measure == "peak":
            peak(arguments.picture, Path(root), options)
        else:
            memory(arguments.count, Path(root), options)


if __name__ == "__main__":
    main()
