"""The page's layout, and what its events do."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr

from preshape.apps.failures import cause_of
from preshape.apps.ui import markup
from preshape.apps.ui.forms import FORMS, Action, Asked, file_box
from preshape.apps.ui.request import File, TaskRequest, shell_word
from preshape.apps.ui.tab import MOST_AT_ONCE, TabState
from preshape.apps.ui.tabs import Tabs
from preshape.examples import EXAMPLES, example_path

FIRST_VARIATIONS = 4
REFRESH = 0.4  # seconds
_TITLE = "<h1>Preshape</h1><p>Give it one picture, and it makes more. Your pictures stay on this computer.</p>"
# Values come as the browser sent them, so that Gradio neither opens a file nor fetches an address.
_EVENT: dict[str, Any] = {"preprocess": False, "show_progress": "hidden", "api_visibility": "private"}
_ANY_NUMBER_AT_ONCE: dict[str, Any] = {"trigger_mode": "multiple", "concurrency_limit": None}


class Page:
    def __init__(self, tabs: Tabs) -> None:
        self.tabs = tabs
        with gr.Blocks(title="Preshape", analytics_enabled=False, fill_width=True) as self.blocks:
            gr.HTML(_TITLE, elem_id="title", js_on_load=None)
            with gr.Row(elem_id="columns"):
                with gr.Column(scale=5, min_width=300):
                    self._lay_out_picture()
                    actions = self._lay_out_tasks()
                with gr.Column(scale=6, min_width=300, elem_id="outcome"):
                    self._lay_out_results()
            self._wire(actions)

    def _lay_out_picture(self) -> None:
        self.source = file_box("Your picture, or a saved model", elem_id="source")
        with gr.Row(elem_id="examples"):
            gr.HTML("Or try one:", js_on_load=None, min_width=0)
            self.examples = {name: gr.Button(name.capitalize(), size="sm", min_width=0) for name in EXAMPLES}
        self.drawing_area = gr.HTML(
            js_on_load=Path(__file__).with_name("canvas.js").read_text(), elem_id="drawing-area"
        )

    def _lay_out_tasks(self) -> list[Action]:
        actions: list[Action] = []
        with gr.Column(visible=False) as self.tasks:
            # Not Gradio's tabs, which hide most of their number on a phone.
            self.task = gr.Radio([*FORMS], value="Variations", label="Task", container=False, elem_id="task")
            self.forms = {}
            for label, (form, _) in FORMS.items():
                with gr.Column(visible=label == self.task.value) as self.forms[label]:
                    actions += form()
            with gr.Row():
                self.count = gr.Slider(1, MOST_AT_ONCE, 4, step=1, label="Pictures at a time", scale=2, min_width=180)
                self.seed = gr.Textbox(label="First seed", placeholder="Automatic", min_width=90)
        self.drawn = gr.Textbox(visible="hidden")
        return actions

    def _lay_out_results(self) -> None:
        with gr.Row(elem_id="progress"):
            self.status = gr.HTML(elem_id="status", js_on_load=None, min_width=0)
            self.stop = gr.Button("Stop", variant="stop", size="md", visible=False, scale=0, min_width=80)
        self.results = gr.HTML(markup.NOTHING_YET, elem_id="results", js_on_load=None)

    def _wire(self, actions: list[Action]) -> None:
        def uploaded(request: gr.Request, sent: dict[str, Any]) -> dict[Any, Any]:
            changes: dict[Any, Any] = {self.source: None}
            with self._tab(request) as tab:
                if file := self.tabs.upload(sent):
                    changes |= self._open(tab, file, shell_word(file.name))
            return changes

        def show_form(chosen: str) -> list[Any]:
            shown = [*(label == chosen for label in self.forms), chosen != "Animate"]
            return [gr.update(visible=each) for each in shown]

        def stop(request: gr.Request) -> None:
            self.tabs.of(request.session_hash).stop()

        def leave(request: gr.Request) -> None:
            self.tabs.close(request.session_hash)

        self._on(self.source.upload, uploaded, [self.source], [self.source, self.drawing_area, self.tasks])
        for name, button in self.examples.items():
            self._wire_example(button, name)
        for action in actions:
            self._wire_action(action)
        layers = json.dumps({label: layer for label, (_, layer) in FORMS.items()})
        show_layer = f"(task) => {{ preshape.showLayer({layers}[task]); return [task] }}"
        self.task.change(show_form, self.task, [*self.forms.values(), self.count], js=show_layer, **_EVENT)
        self.stop.click(stop, **_EVENT, **_ANY_NUMBER_AT_ONCE)
        self.blocks.unload(leave)

    def _wire_example(self, button: gr.Button, name: str) -> None:
        def chosen(request: gr.Request) -> dict[Any, Any]:
            changes: dict[Any, Any] = {self.source: None}
            with self._tab(request) as tab:
                changes |= self._open(tab, File(example_path(name), name), f'"$(preshape example {name})"')
            return changes

        self._on(button.click, chosen, [], [self.source, self.drawing_area, self.tasks])

    def _wire_action(self, action: Action) -> None:
        def pressed(request: gr.Request, drawn: str, count: int, seed: str | None, *sent: Any) -> None:
            with self._tab(request) as tab:
                values = [
                    self.tabs.upload(value) if isinstance(control, gr.File) else "" if value is None else value
                    for control, value in zip(action.controls, sent, strict=True)
                ]
                first: Any = int(seed) if seed and seed.strip().isdecimal() else seed or None
                tab.start(action.request(Asked(tab, drawn), *values), count, first)

        inputs = [self.drawn, self.count, self.seed, *action.controls]
        self._on(action.button.click, pressed, inputs, [], js="(_, ...rest) => [preshape.pressed(), ...rest]")

    def _on(self, event: Any, handler: Any, inputs: list[Any], outputs: list[Any], js: str | None = None) -> None:
        started = event(handler, inputs, outputs, js=js, concurrency_limit=None, **_EVENT)
        started.then(self._watch, None, [self.status, self.stop, self.results], **_EVENT, **_ANY_NUMBER_AT_ONCE)

    @contextmanager
    def _tab(self, request: gr.Request) -> Iterator[TabState]:
        """The tab's own. Whatever goes wrong is kept for the page to show."""
        tab = self.tabs.of(request.session_hash)
        tab.refusal = None
        try:
            yield tab
        except Exception as error:
            tab.refusal = cause_of(error)

    def _open(self, tab: TabState, file: File, source: str) -> dict[Any, Any]:
        tab.open(file.path, source)
        picture = tab.opened().picture
        preview = tab.store.address(tab.store.put_preview(picture).name)
        tab.start(TaskRequest("Variations", "generate", {}), FIRST_VARIATIONS, seed=0)
        return {
            self.drawing_area: markup.drawing_area(preview, file.name, picture.size),
            self.tasks: gr.update(visible=True),
        }

    def _watch(self, request: gr.Request) -> Iterator[list[Any]]:
        """Show the tab until its work ends, or a later event's watch takes over."""
        tab, plain = self.tabs.of(request.session_hash), self.tabs.without_folders
        tab.watcher = me = object()
        shown: list[Any] = [None] * 3
        while tab.watcher is me:
            work = tab.work
            running = bool(work and work.running)  # read first, so that the last showing is of the end
            error = tab.refusal or (work.error if work else None)
            status = markup.status(work, error and plain(error), list(map(plain, tab.notes)))
            now = [status, gr.update(visible=running), markup.results(tab)]
            yield [gr.skip() if new == old else new for new, old in zip(now, shown, strict=True)]
            if not running:
                return
            shown = [now[0], gr.update(visible=running), now[2]]
            time.sleep(REFRESH)
