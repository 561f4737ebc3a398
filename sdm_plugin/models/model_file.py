"""The .sdm file: a ZIP of model.json and .npy arrays. docs/model-file.md gives the format.

Loading builds only Plain classes, and checks every type, shape and index on the way.
"""

from __future__ import annotations

import io
import json
import math
import typing
import zipfile
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..language import tr
from . import training  # noqa: F401  (brings in every kind of fitted model)
from .kinds import niche  # noqa: F401
from .kinds.plain import Plain
from .model import Model

FORMAT = "sdm-workbench-model"
FORMAT_VERSION = 1
MOST_BYTES = 2**30  # unpacked
MOST_JSON_BYTES = 2**25
_STORED_AS = {"f": "<f8", "i": "<i8", "b": "|b1"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, TypeError, IndexError)


def save_model(model: Model, path: Path) -> None:
    arrays: dict[str, bytes] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, Plain):
            own = {field.name: encode(getattr(value, field.name)) for field in fields(value)}  # type: ignore[arg-type]
            return {"kind": type(value).__name__, **own}
        if isinstance(value, np.ndarray):
            buffer = io.BytesIO()
            stored = np.ascontiguousarray(value, _STORED_AS[value.dtype.kind])
            np.lib.format.write_array(buffer, stored, version=(1, 0), allow_pickle=False)
            name = f"arrays/{len(arrays)}.npy"
            arrays[name] = buffer.getvalue()
            return name
        if isinstance(value, dict):
            return {key: encode(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [encode(item) for item in value]
        value = value.item() if isinstance(value, np.generic) else value
        return None if isinstance(value, float) and not math.isfinite(value) else value

    document = {"format": FORMAT, "version": FORMAT_VERSION, "model": encode(model)}
    entries = {"model.json": json.dumps(document).encode(), **arrays}
    if sum(map(len, entries.values())) > MOST_BYTES:
        raise InputError(tr("The model is too large to save. Use fewer trees or replicates."))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            # A ZipInfo has a fixed date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def load_model(path: Path) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            document = _document(archive, path)
            sizes = {"predictors": len(document["inputs"])}
            return _Reader(archive).read(document, Model, sizes)
    except OSError as error:
        raise InputError(
            tr("Cannot read {path} ({reason}). Check the file.", path=path, reason=error.strerror)
        ) from error
    except (*_DAMAGE, RuntimeError, AttributeError, OverflowError) as error:
        raise InputError(
            tr(
                "{path} is damaged or is not an SDM Workbench model ({reason}). Choose a .sdm file "
                "saved by sdm:fit or sdm:workflow, or copy it again.",
                path=path,
                reason=str(error)[:200],
            )
        ) from error


def _document(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > MOST_BYTES or archive.getinfo("model.json").file_size > MOST_JSON_BYTES:
        raise InputError(
            tr("{path} is larger than any model that can be saved. Choose another file.", path=path)
        )
    document = json.loads(_entry(archive, "model.json"))
    if document["format"] != FORMAT or document["version"] < 1:
        raise ValueError("format")
    if document["version"] > FORMAT_VERSION:
        raise InputError(
            tr(
                "{path} was saved by a newer SDM Workbench (format {version}). Upgrade the plugin.",
                path=path,
                version=document["version"],
            )
        )
    return document["model"]


def _entry(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(name)
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)  # unbounded, it would trust the compressed data


def _field_types(kind: type) -> dict[str, Any]:
    hints = typing.get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._unread = set(archive.namelist())

    def read(self, stored: Any, expected: Any, sizes: dict[str, int]) -> Any:
        container = typing.get_origin(expected)
        if container is tuple:
            return tuple(self.read(item, expected.__args__[0], dict(sizes)) for item in stored)
        if container is None and issubclass(expected, Plain):
            return self._plain(stored, expected, sizes)
        if expected is float and type(stored) in (int, float) and math.isfinite(stored):
            return float(stored)
        if expected is float or type(stored) is not (container or expected):
            raise ValueError(repr(stored))
        return stored

    def _plain(self, stored: dict[str, Any], expected: type, sizes: dict[str, int]) -> Plain:
        kind = Plain.BY_NAME[stored["kind"]]
        if not issubclass(kind, expected):
            raise ValueError(stored["kind"])
        values = {
            name: self._array(stored[name], kind.SHAPES[name], sizes)
            if name in kind.SHAPES
            else self.read(stored[name], field_type, kind.sizes_within(sizes))
            for name, field_type in _field_types(kind).items()
            # A field that a later release added keeps its default in older files.
            if name in stored
        }
        result = kind(**values)
        if not result.consistent(sizes):
            raise ValueError(stored["kind"])
        return result

    def _array(self, name: str, spec: str, sizes: dict[str, int]) -> np.ndarray:
        self._unread.remove(name)  # an array named twice could multiply past the size limit
        stream = io.BytesIO(_entry(self._archive, name))
        np.lib.format.read_magic(stream)
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
        type_code, dimensions = spec[0], spec[2:].split(",")
        wanted = tuple(
            int(dimension) if dimension.isdigit() else sizes.setdefault(dimension, length)
            for dimension, length in zip(dimensions, shape)
        )
        if dtype != _STORED_AS[type_code] or by_column or len(shape) != len(dimensions):
            raise ValueError(name)
        array = np.frombuffer(stream.read(), dtype).reshape(shape)
        if array.shape != wanted or not np.isfinite(array).all():
            raise ValueError(name)
        return array
