"""All open browser tabs, and the private folder that holds their files."""

import os
import re
from pathlib import Path
from typing import Any

from preshape.errors import InputError
from preshape.ui.desk import Desk, Setup
from preshape.ui.wish import File

_PATIENCE_AT_EXIT = 10  # seconds


class Desks:
    def __init__(self, root: Path, setup: Setup) -> None:
        self.root, self.setup = root.resolve(), setup
        self.uploads = self.root / "uploads"
        self._by_tab: dict[str, Desk] = {}

    def of(self, tab: str | None) -> Desk:
        return self._by_tab.setdefault(str(tab), Desk(self.root / "made", self.setup))

    def with_token(self, token: str) -> Desk | None:
        return next((desk for desk in [*self._by_tab.values()] if desk.shelf.token == token), None)

    def close(self, tab: str | None) -> None:
        if desk := self._by_tab.pop(str(tab), None):
            desk.close()

    def close_all(self) -> None:
        for desk in [*self._by_tab.values()]:
            desk.close(_PATIENCE_AT_EXIT)

    def upload(self, sent: dict[str, Any] | None) -> File | None:
        """What a file box sent. Gradio's own copy has a cleaned name, and a command needs the true one."""
        if not sent:
            return None
        path = Path(sent["path"]).resolve()
        if not path.is_relative_to(self.uploads):
            raise InputError("that file was not uploaded here")
        return File(path, sent.get("orig_name") or path.name)

    def without_folders(self, message: str) -> str:
        """The user knows a file by its name, and not by where it is kept here."""
        slash = re.escape(os.sep)
        return re.sub(rf"{re.escape(str(self.root))}{slash}\w+{slash}[\w-]+{slash}", "", message)
