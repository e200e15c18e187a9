"""Measure styles by words and by a picture.

    python benchmarks/styles.py words OUT street.jpg retargetme-57.jpg retargetme-20.jpg
    python benchmarks/styles.py picture OUT photo.jpg painting.jpg --width 1024

Results are kept in OUT, so a stopped run goes on. `words` needs `transformers`, `sentencepiece` and `protobuf`.
"""

import resource
import time
from pathlib import Path
from statistics import median

import cyclopts
import numpy as np
import torch
from PIL import Image

from preshape import Model, Picture, load_style
from preshape.io.reading import read_picture
from preshape.io.sheet import contact_sheet
from preshape.metrics import sifid
from preshape.papers.tensors import to_tensor

PROMPTS = (
    "anime style", "charcoal drawing", "paper collage", "comic book", "knitted wool", "low poly",
    "Chinese ink painting", "graffiti", "blueprint", "pointillism", "Gustav Klimt style", "cyberpunk",
)  # fmt: skip
JUDGE = "google/siglip-base-patch16-224"

app = cyclopts.App(help=__doc__)


@torch.no_grad()
def named(pictures: list[Picture]) -> list[str]:
    """The prompt that SigLIP, which takes no part in training, finds nearest to each."""
    from transformers import AutoModel, AutoProcessor

    model, processor = AutoModel.from_pretrained(JUDGE, use_kernels=False), AutoProcessor.from_pretrained(JUDGE)
    images = [each.to_pil() for each in pictures]
    inputs = processor(text=list(PROMPTS), images=images, padding="max_length", return_tensors="pt")
    return [PROMPTS[best] for best in model(**inputs).logits_per_image.argmax(1)]


@app.command
def words(out: Path, *photos: Path) -> None:
    """Learn each prompt on each photo, and also apply its file to the next photo."""
    out.mkdir(parents=True, exist_ok=True)
    results: dict[str, list[Picture]] = {"own": [], "next": []}
    seconds = []
    for photo, following in zip(photos, [*photos[1:], photos[0]], strict=True):
        for prompt in PROMPTS:
            if not (file := out / f"{photo.stem}, {prompt}.safetensors").exists():
                started = time.perf_counter()
                Model(photo, cache=False).learn_style(text=prompt).save(file)
                seconds.append(time.perf_counter() - started)
            for title, shown in (("own", photo), ("next", following)):
                if not (path := file.with_suffix(f".{title}.png")).exists():
                    load_style(file).apply(shown).save(path)
                results[title].append(read_picture(path))
    if seconds:
        print(f"Learning took {median(seconds):.0f} s, and at most {max(seconds):.0f} s")
    for title, pictures in results.items():
        contact_sheet(pictures, columns=6).save(out / f"{title}.png")
        picks = zip(np.repeat(photos, len(PROMPTS)), PROMPTS * len(photos), named(pictures), strict=True)
        wrong = [f"{photo.stem}: {prompt} as {pick}" for photo, prompt, pick in picks if pick != prompt]
        print(f"On the {title} photo: {len(pictures) - len(wrong)} of {len(pictures)} right", *wrong, sep="\n  ")


def with_width(picture: Picture, width: float) -> Picture:
    size = round(width), round(width * picture.size[1] / picture.size[0])
    return Picture(np.array(picture.to_pil().resize(size, Image.Resampling.LANCZOS)))


@app.command
def picture(out: Path, photo: Path, painting: Path, *, width: int = 1024) -> None:
    """The time, the memory, and SIFID to the painting at the result's area."""
    source, reference, started = with_width(read_picture(photo), width), read_picture(painting), time.perf_counter()
    (result,) = Model(source, "draft").stylize(like=reference)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{time.perf_counter() - started:.0f} s, {peak:.1f} GB")
    result.save(out / f"{photo.stem}, {painting.stem}, {width}.png")
    equal = with_width(reference, reference.size[0] * np.sqrt(np.prod(result.size) / np.prod(reference.size)))
    stem = sifid.inception_stem()
    with torch.no_grad():
        gaussians = [sifid.feature_gaussian(stem, to_tensor(each.colours())) for each in (equal, result)]
    print(f"SIFID {sifid.frechet_distance(*gaussians):.3f}")


if __name__ == "__main__":
    app()
