"""A form for each kind of task. Each lays out its controls, and says what its buttons request."""

from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import gradio as gr
from gradio.components import Component

from preshape.apps.ui.request import File, TaskRequest
from preshape.apps.ui.tab import TabState
from preshape.errors import InputError
from preshape.settings import USUAL_VARIETY


class Asked(NamedTuple):
    """What every button is given, beside its own controls."""

    tab: TabState
    drawn: str
    """The layer that shows over the picture, as a data URL. Empty if nothing is drawn."""

    def drawing(self, role: str) -> File | None:
        return self.tab.drawing(self.drawn, role) if self.drawn else None

    def mask(self) -> File:
        return _required(self.drawing("mask"), "brush over a part of the picture first")


class Action(NamedTuple):
    button: gr.Button
    request: Callable[..., TaskRequest]
    """From an `Asked` and the value of each control."""
    controls: Sequence[Component] = ()


def variations() -> Iterator[Action]:
    variety = gr.Slider(0, 1, USUAL_VARIETY, step=0.05, label="Variety", info="From near your picture to freely mixed")
    with gr.Row():
        width = gr.Textbox("100%", label="Width", info="Pixels or a percentage", min_width=120)
        height = gr.Textbox("100%", label="Height", info="Things keep their own size", min_width=120)
    tile = gr.Radio([("No", ""), ("Across", "x"), ("Down", "y"), ("Both", "xy")], value="", label="Make it tile")

    def request(_: Asked, variety: float, width: str, height: str, tile: str) -> TaskRequest:
        size = f"{width.strip() or '100%'}x{height.strip() or '100%'}"
        options = {"variety": _unless(variety, USUAL_VARIETY), "size": _unless(size, "100%x100%"), "tile": tile or None}
        return TaskRequest("Tiles" if tile else "Variations", "generate", options)

    yield Action(_button("More variations"), request, [variety, width, height, tile])


def outpainting() -> Iterator[Action]:
    _hint("Your picture stays as it is, and more of it appears around. Give pixels or a percentage.")
    sides = {"left": "25%", "right": "25%", "top": "0", "bottom": "0"}
    with gr.Row():
        margins = [gr.Textbox(usual, label=side.capitalize(), min_width=70) for side, usual in sides.items()]

    def request(_: Asked, *margins: str) -> TaskRequest:
        options = {side: _unless(margin.strip() or "0", "0") for side, margin in zip(sides, margins, strict=True)}
        return TaskRequest("Outpainted", "outpaint", options)

    yield Action(_button("Extend the picture"), request, margins)


def brushing() -> Iterator[Action]:
    _hint("Brush loosely over something in the picture, then choose.")
    with gr.Row():
        keep, remove, vary = _button("Keep it in place"), _button("Remove it"), _button("Vary its shape")
    strength = _strength("How much its shape varies")
    yield Action(keep, lambda asked: TaskRequest("With a part kept", "generate", {"keep": asked.mask()}))
    yield Action(remove, lambda asked: TaskRequest("With a part removed", "fill", {"mask": asked.mask()}))

    def varied(asked: Asked, strength: float) -> TaskRequest:
        return TaskRequest("With a part varied", "vary", {"mask": asked.mask(), "strength": _unless(strength, 1)})

    yield Action(vary, varied, [strength])


def painting() -> Iterator[Action]:
    _hint("Paint rough shapes over the picture, in colours that it has. Tick Pick to take a colour from it.")
    sketch = file_box("Or drop a sketch of your own")

    def request(asked: Asked, sketch: File | None) -> TaskRequest:
        sketch = _required(sketch or asked.drawing("sketch"), "paint over the picture first, or drop a sketch")
        return TaskRequest("From a sketch", "paint", {"sketch": sketch})

    yield Action(_button("Make it real"), request, [sketch])


def editing() -> Iterator[Action]:
    _hint("Cut and paste roughly in any picture editor, and the changes are blended in.")
    edited = file_box("Drop the edited copy")

    def request(_: Asked, edited: File | None) -> TaskRequest:
        return TaskRequest(
            "Blended edit", "edit", {"edited": _required(edited, "drop an edited copy of the picture first")}
        )

    yield Action(_button("Blend it in"), request, [edited])


def styling() -> Iterator[Action]:
    _hint(
        "You get your picture restyled, then variations of it. Brush a part to change only that. "
        "The first style by words, and the first by a picture, each download a model of 600 MB."
    )
    words = gr.Textbox(label="Style in words", placeholder="Van Gogh style", max_length=300)
    forms = gr.Checkbox(label="The words name something that should appear, such as Oasis")
    like = file_box("Or drop a picture in the style")
    strength = _strength("Strength")

    def request(asked: Asked, words: str, forms: bool, like: File | None, strength: float) -> TaskRequest:
        if bool(words := words.strip()) == bool(like):
            raise InputError("either type a style or drop a picture in the style")
        options = {"content" if forms else "text": words or None, "like": like, "mask": asked.drawing("mask")}
        options |= {"strength": _unless(strength, 1), **asked.tab.setup.style_options}
        return TaskRequest(f"Style: {like.name if like else words}", "stylize", options)

    yield Action(_button("Restyle"), request, [words, forms, like, strength])


def animating() -> Iterator[Action]:
    _hint("Brush over what should move. With nothing brushed, the whole picture moves.")
    strength = _strength("How far it moves")
    formats = [("WebP", ".webp"), ("GIF", ".gif"), *([("MP4", ".mp4")] if find_spec("av") else [])]
    with gr.Row():
        frames = gr.Number(48, label="Frames, at 25 a second", precision=0, min_width=120)
        format = gr.Radio(formats, value=".webp", label="File", scale=2)

    def request(asked: Asked, strength: float, frames: int, format: str) -> TaskRequest:
        options = {"mask": asked.drawing("mask"), "strength": _unless(strength, 1), "frames": _unless(frames, 48)}
        return TaskRequest("Animation", "animate", options, format)

    yield Action(_button("Make it move"), request, [strength, frames, format])


# Each task's form, and the layer that it draws on.
FORMS = {
    "Variations": (variations, ""),
    "Outpaint": (outpainting, ""),
    "Brush": (brushing, "marks"),
    "Paint": (painting, "sketch"),
    "Edit": (editing, ""),
    "Style": (styling, "marks"),
    "Animate": (animating, "marks"),
}


def file_box(label: str, **options: Any) -> gr.File:
    """Not an image box, which would decode with Pillow and lose depth."""
    return gr.File(label=label, elem_classes="file-box", height=96, **options)


def _button(label: str) -> gr.Button:
    return gr.Button(label, variant="primary", size="md", min_width=110)


def _strength(label: str) -> gr.Slider:
    return gr.Slider(0, 2, 1, step=0.05, label=label)


def _hint(text: str) -> None:
    gr.HTML(f'<p class="hint">{text}</p>', js_on_load=None)


def _unless(value: object, usual: object) -> Any:
    """None for a control left alone, which keeps commands short and suits the presets that lack the option."""
    return None if value == usual else value


def _required(file: File | None, otherwise: str) -> File:
    if file is None:
        raise InputError(otherwise)
    return file
