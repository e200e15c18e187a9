"""The parts of the page that change, as HTML. All outside text goes through `_text`."""

import html
import re

from preshape.apps.ui.results import Result, Results
from preshape.apps.ui.store import PREVIEW_SIDE
from preshape.apps.ui.tab import ALL_RESULTS, MODEL_FILE, TabState
from preshape.apps.ui.work import Work

NOTHING_YET = '<p class="empty">Your new pictures will appear here.</p>'
_STAGES = {
    "Starting": "Getting ready",
    "Patch-VAE": "Studying your picture",
    "Patch-GAN": "Learning to paint",
    "Samples": "Making pictures",
    "Learning": "Learning how it can change",
    "Style": "Learning the style",
    "Frames": "Making the frames",
}
_TEMPLATE_SIGNS = str.maketrans({sign: f"&#{ord(sign)};" for sign in "{}$`@"})  # Gradio's HTML is a template


def drawing_area(preview: str, name: str, size: tuple[int, int]) -> str:
    """The picture under two layers to draw on, and their tools."""
    width, height = size
    scale = PREVIEW_SIDE / max(width, height)
    canvas = f'width="{max(1, round(width * scale))}" height="{max(1, round(height * scale))}"'
    return f"""
        <div class="drawing-area" style="--aspect: {width / height:.4f}"><img src="{_text(preview)}" alt="Your picture">
        <canvas class="marks" {canvas}></canvas><canvas class="sketch" {canvas}></canvas></div>
        <p class="caption">{_text(name)}, {width} &times; {height}</p>
        <div class="tools">
        <label>Brush <input name="width" type="range" min="10" max="250" value="80"></label>
        <label class="colour">Colour <input name="colour" type="color" value="#3d7a3a"></label>
        <label class="colour"><input name="pick" type="checkbox"> Pick</label>
        <label><input name="erase" type="checkbox"> Erase</label>
        <button name="clear" type="button">Clear</button></div>"""


def status(work: Work | None, error: str | None, notes: list[str]) -> str:
    parts = [f'<p class="note">{_text(note)}</p>' for note in notes]
    if error:
        parts.append(f'<p class="error" role="alert">That did not work: {_text(error)}.</p>')
    if work and work.running:
        doing = "Stopping" if work.stopped else _STAGES.get(re.split("[ ,]", work.stage)[0], work.stage)
        share = f'value="{work.pace.share:.3f}"' if 0 < work.pace.share < 1 else ""
        parts.append(f"<p>{_text(doing)}{_time_left(work.pace.seconds_left)}</p><progress {share}></progress>")
        if work.preview:
            parts.append(f'<img src="{_text(work.preview)}" alt="The style so far" height="200">')
    elif work and not error:
        parts.append("<p>Stopped. What was made is below.</p>" if work.stopped else "<p>Done.</p>")
    return f'<div role="status">{"".join(parts)}</div>'


def results(tab: TabState) -> str:
    groups = [_group(group) for group in reversed(tab.groups) if group.made]
    if not groups:
        return NOTHING_YET
    links = _link(tab.store.address(ALL_RESULTS), "Download all")
    if tab.model and not (tab.work and tab.work.running):
        links += _link(tab.store.address(MODEL_FILE), "Save the model")
        links += "<span>A model holds your picture. Drop it here later, and nothing is learned twice.</span>"
    return f'<div class="downloads">{links}</div>{"".join(groups)}'


def _group(group: Results) -> str:
    cards = "".join(_card(group, result) for result in [*group.made])
    return f'<section><h3>{_text(group.request.title)}</h3><div class="cards">{cards}</div></section>'


def _card(group: Results, result: Result) -> str:
    store, tile = group.store, group.request.options.get("tile") or ""
    preview = _text(store.address(result.preview.name))
    if result.preview.suffix == ".mp4":
        shown = f'<video src="{preview}" autoplay loop muted playsinline></video>'
    else:
        across, down = (2 if axis in tile else 1 for axis in "xy")
        pictures = f'<img src="{preview}" alt="Result of seed {result.seed}">' * (across * down)
        shown = f'<a class="view" style="--across: {across}" href="{preview}" target="_blank">{pictures}</a>'
    drawings = [file.name for file in group.request.files if file.path.parent == store.folder]
    needs = "".join(f"<p>It needs {_link(store.address(name), name)}</p>" for name in drawings)
    tags = " <em>shown tiled</em>" * bool(tile)
    return f"""
        <figure>{shown}<figcaption>
        <span>Seed {result.seed}, {result.size[0]} &times; {result.size[1]}{tags}</span>
        {_link(store.address(result.file.name), "Download")}</figcaption>
        <details><summary>Command that repeats it</summary><code>{_text(result.command)}</code>{needs}</details>
        </figure>"""


def _time_left(seconds: float | None) -> str:
    if seconds is None or seconds < 1:
        return "&hellip;"
    return f", about {seconds:.0f} s left" if seconds < 90 else f", about {seconds / 60:.0f} min left"


def _link(address: str, label: str) -> str:
    return f'<a href="{_text(address)}" download>{_text(label)}</a>'


def _text(text: str) -> str:
    return html.escape(text).translate(_TEMPLATE_SIGNS)
