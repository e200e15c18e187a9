"""One safetensors file with a JSON header: the form of models and of cached weights. Loading runs no code."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from preshape.errors import InputError
from preshape.io.atomic import write_atomically

FORMAT_VERSION = 2
_KEY = "preshape"
_MAX_HEADER_BYTES = 4_000_000

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


def write_container(
    path: str | os.PathLike[str], kind: str, header: Header, arrays: Arrays, private: bool = False
) -> None:
    """Write atomically. The same content gives the same bytes."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = json.loads(json.dumps(header))  # As a reader will see it, so that the checksums agree.
    envelope = {"version": FORMAT_VERSION, "kind": kind, "header": header, "checksum": _checksum(header, arrays)}
    # One key, since safetensors writes several in no fixed order.
    write_atomically(path, safetensors.numpy.save(arrays, {_KEY: json.dumps(envelope, sort_keys=True)}), private)


def read_container(path: str | os.PathLike[str], kind: str) -> tuple[Header, Arrays]:
    """The header and arrays of a file of this kind, checked against its checksum."""
    envelope = _read_envelope(path, kind)
    try:
        arrays = safetensors.numpy.load(Path(path).read_bytes())
    except safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError:
        raise InputError(f"{path}: the {kind} file is truncated or damaged") from None
    if _checksum(envelope["header"], arrays) != envelope.get("checksum"):
        raise InputError(f"{path}: the {kind} file is damaged (its checksum does not match)")
    return envelope["header"], {name: np.require(arrays[name], requirements="W") for name in sorted(arrays)}


def read_header(path: str | os.PathLike[str], kind: str) -> Header:
    """The header alone, without reading or checking the arrays."""
    return _read_envelope(path, kind)["header"]


def is_container(path: str | os.PathLike[str]) -> bool:
    """Whether the file starts as safetensors does. If it is foreign or damaged, `read_container` says so."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(10)
    except OSError:
        return False
    return start[8:] == b'{"'


def _read_envelope(path: str | os.PathLike[str], kind: str) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            text = file.read(min(length, _MAX_HEADER_BYTES))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    foreign = InputError(f"{path}: not a Preshape {kind} file")
    damaged = InputError(f"{path}: the {kind} file is truncated or damaged")
    if not text.startswith(b"{"):
        raise foreign
    if len(text) != length:
        raise damaged
    try:
        metadata = json.loads(text).get("__metadata__") or {}
        envelope = json.loads(metadata[_KEY])
    except KeyError:
        raise foreign from None
    except ValueError, TypeError, RecursionError:
        raise damaged from None
    if not isinstance(envelope, dict) or type(envelope.get("version")) is not int or envelope["version"] < 1:
        raise damaged
    if envelope["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path}: format version {envelope['version']} is newer than this Preshape reads ({FORMAT_VERSION}); "
            "upgrade Preshape"
        )
    if envelope.get("kind") != kind:
        raise InputError(f"{path}: holds {envelope.get('kind')!r:.40}, where a {kind} file is needed")
    if not isinstance(envelope.get("header"), dict):
        raise damaged
    return envelope


def _checksum(header: Header, arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()
