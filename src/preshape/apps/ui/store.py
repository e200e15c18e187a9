"""The files made for one browser tab. Nothing else is ever served."""

import secrets
import zipfile
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from preshape.io.atomic import write_atomically
from preshape.io.picture import Picture
from preshape.io.sheet import contact_sheet

PREVIEW_SIDE = 1000


class FileStore:
    def __init__(self, root: Path) -> None:
        self.token = secrets.token_urlsafe(16)
        self.folder = root / self.token
        self._files: dict[str, Path] = {}

    def offer(self, name: str) -> Path:
        """Where to write a file that may be fetched."""
        return self._files.setdefault(name, self.folder / name)

    def put(self, name: str, data: bytes) -> Path:
        write_atomically(path := self.offer(name), data)
        return path

    def put_preview(self, picture: Picture) -> Path:
        """What any browser can show, whatever the picture's size, depth and colour space."""
        contact_sheet([picture], cell=PREVIEW_SIDE).save(path := self.offer(f"preview-{secrets.token_hex(8)}.jpg"))
        return path

    def put_zip(self, name: str, paths: Iterable[Path], texts: dict[str, str]) -> Path:
        with zipfile.ZipFile(part := self.folder / secrets.token_hex(8), "w") as archive:
            for path in paths:
                archive.write(path, path.name)
            for text_name, text in texts.items():
                archive.writestr(text_name, text)
        return part.replace(self.offer(name))  # an earlier download may still be reading

    def find(self, name: str) -> Path | None:
        path = self._files.get(name)
        return path if path and path.is_file() else None

    def address(self, name: str) -> str:
        return f"/made/{self.token}/{quote(name, safe='')}"
