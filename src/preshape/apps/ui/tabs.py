"""All open browser tabs, and the private folder that holds their files."""

import os
import re
from pathlib import Path
from typing import Any

from preshape.apps.ui.request import File
from preshape.apps.ui.tab import Setup, TabState
from preshape.errors import InputError

_PATIENCE_AT_EXIT = 0.5  # seconds, for all tabs together


class Tabs:
    def __init__(self, root: Path, setup: Setup) -> None:
        self.root, self.setup = root.resolve(), setup
        self.uploads = self.root / "uploads"
        self._by_session: dict[str, TabState] = {}

    def of(self, session: str | None) -> TabState:
        return self._by_session.setdefault(str(session), TabState(self.root / "made", self.setup))

    def with_token(self, token: str) -> TabState | None:
        return next((tab for tab in [*self._by_session.values()] if tab.store.token == token), None)

    def close(self, session: str | None) -> None:
        if tab := self._by_session.pop(str(session), None):
            tab.close()

    def close_all(self) -> None:
        for tab in [*self._by_session.values()]:
            tab.close(_PATIENCE_AT_EXIT / len(self._by_session))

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
