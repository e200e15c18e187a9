"""Learn the paper's nine prompts and some references, and have SigLIP, which takes no part in training, name them.

    python benchmarks/styles.py OUT --scenes a.png b.png c.png --references FOLDER

Learned styles are kept in OUT, so a second run goes on where the first stopped. The check needs `transformers`,
`sentencepiece` and `protobuf`.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from preshape import Model, Picture, Style, Stylize, load_style
from preshape.io.reading import pictures_in, read_picture
from preshape.io.sheet import contact_sheet

STYLES = "anime style", "Monet style", "Picasso style", "Van Gogh style"
CONTENTS = "Matterhorn mountain", "Sunset", "A fire in the forest", "Grand canyon", "Oasis"
PROMPTS = (*STYLES, *CONTENTS)
JUDGE = "google/siglip-base-patch16-224"

Results = dict[tuple[str, str], Picture]  # by scene and aim


def learned(path: Path, scene: Picture, task: Stylize) -> tuple[Style, float]:
    """The style, and the processor seconds that it took."""
    seconds = path.with_suffix(".seconds")
    if not seconds.exists():
        start = time.process_time()
        task.learn(Model(scene, cache=False).learner).save(path)
        seconds.write_text(f"{time.process_time() - start:.1f}")
        load_style(path).apply(scene).save(path.with_suffix(".png"))
    return load_style(path), float(seconds.read_text())


def structure(result: Picture, scene: Picture) -> float:
    """The correlation of grey levels at 32 px wide, by Pillow and NumPy and not by the code that trains."""
    size = 32, round(32 * scene.size[1] / scene.size[0])
    greys = [
        np.array(each.to_pil().convert("L").resize(size, Image.Resampling.BOX)).ravel() for each in (result, scene)
    ]
    return float(np.corrcoef(*greys)[0, 1])


def siglip() -> tuple[Callable[[Picture], torch.Tensor], torch.Tensor]:
    """A picture's unit embedding, and those of the nine prompts as they stand."""
    from transformers import AutoModel, AutoProcessor

    model, processor = AutoModel.from_pretrained(JUDGE).requires_grad_(False), AutoProcessor.from_pretrained(JUDGE)

    def embed(picture: Picture) -> torch.Tensor:
        vector = model.vision_model(**processor(images=picture.to_pil(), return_tensors="pt")).pooler_output[0]
        return vector / vector.norm()

    words = processor(text=list(PROMPTS), padding="max_length", return_tensors="pt")
    return embed, torch.nn.functional.normalize(model.text_model(input_ids=words["input_ids"]).pooler_output)


def judged(scenes: dict[str, Picture], references: list[Picture], sets: dict[str, Results]) -> dict[str, object]:
    embed, prompts = siglip()
    likenesses = torch.stack([embed(reference) for reference in references])

    def named(picture: Picture, by_prompt: bool) -> str:
        if by_prompt:
            return PROMPTS[int((prompts @ embed(picture)).argmax())]
        return references[int((likenesses @ embed(picture)).argmax())].name

    report: dict[str, object] = {
        "unstyled": {name: [named(scene, True), named(scene, False)] for name, scene in scenes.items()}
    }
    for title, results in sets.items():
        picks = {key: named(picture, key[1] in PROMPTS) for key, picture in results.items()}
        for group, aims in (("styles", STYLES), ("contents", CONTENTS), ("references", [r.name for r in references])):
            keys = [key for key in results if key[1] in aims]
            correlations = [structure(results[key], scenes[key[0]]) for key in keys]
            report[f"{title}, {group}"] = {
                "right": f"{sum(picks[key] == key[1] for key in keys)} of {len(keys)}",
                "wrong": {", ".join(key): picks[key] for key in keys if picks[key] != key[1]},
                "structure, least and median": [round(pick(correlations), 2) for pick in (min, statistics.median)],
            }
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scenes", type=Path, nargs="+", required=True)
    parser.add_argument("--references", type=Path, required=True, help="a folder; each is learned on one scene")
    parser.add_argument("--learned-only", action="store_true", help="judge what is in OUT, and learn no more")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    scenes = [read_picture(path) for path in arguments.scenes]
    references = [read_picture(path) for path in pictures_in(arguments.references)]
    own: Results = {}
    moved: Results = {}
    seconds: dict[str, list[float]] = {"text": [], "like": [], "content": [], "applying": []}
    for number, scene in enumerate(scenes):
        aims = [
            *(("text", prompt, Stylize(text=prompt)) for prompt in STYLES),
            *(("like", each.name, Stylize(like=each)) for each in references[number :: len(scenes)]),
            *(("content", prompt, Stylize(content=prompt)) for prompt in CONTENTS),
        ]
        other = scenes[(number + 1) % len(scenes)]
        for kind, name, task in aims:
            path = arguments.out / f"{scene.name}, {name}.safetensors"
            if arguments.learned_only and not path.exists():
                continue
            style, spent = learned(path, scene, task)
            seconds[kind].append(spent)
            start = time.process_time()
            own[scene.name, name] = style.apply(scene)
            if kind != "content":  # which is quicker, as it draws no marks
                seconds["applying"].append(time.process_time() - start)
            moved[other.name, name] = style.apply(other)
    sets = {"own picture": own, "next picture": moved}
    for title, results in sets.items():
        contact_sheet(results.values(), columns=5).save(arguments.out / f"{title}.png")
    report = judged({scene.name: scene for scene in scenes}, references, sets)
    report["processor seconds, median and most"] = {
        kind: [round(pick(values), 3) for pick in (statistics.median, max)] for kind, values in seconds.items()
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
