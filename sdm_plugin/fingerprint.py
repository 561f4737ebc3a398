"""A digest of everything that a result depends on, so that no stale one is reused."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np

from . import VERSION
from .rasters.stack import Stack


def fingerprint(*parts: object, versioned: bool = True) -> str:
    digest = hashlib.sha256(VERSION.encode() if versioned else b"")

    def add(part: object) -> None:
        if isinstance(part, Stack):
            files = [Path(layer.file.path) for layer in part.layers]
            stamps = [(own.stat().st_size, own.stat().st_mtime_ns) for own in files if own.exists()]
            part = (part.layers, part.grid, part.area, stamps)
        elif is_dataclass(part):
            part = [getattr(part, field.name) for field in fields(part)]
        elif isinstance(part, Mapping):
            part = sorted(part.items())
        if isinstance(part, (list, tuple)):
            digest.update(b"[%d" % len(part))
            for item in part:
                add(item)
        elif isinstance(part, np.ndarray):
            digest.update(repr(part.tolist()).encode() if part.dtype == object else part.tobytes())
        elif isinstance(part, bytes):
            digest.update(part)
        else:
            digest.update(repr(part).encode())

    add(parts)
    return digest.hexdigest()[:32]
