"""A stack as one raster, or as a sample of its cells."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..chance import SEED
from ..errors import InputError
from ..job import Job
from ..language import tr
from ..options import Settings
from ..rasters.landscape import Landscape
from ..rasters.stack import Stack
from ..rasters.tiles import RasterOutput, write_rasters


def landscape_sample(stack: Stack, settings: Settings, job: Job) -> np.ndarray:
    """The values of every valid cell; or, past 100,000, of that many drawn by true area."""
    return Landscape.survey(stack, SEED(settings), job).pool.values


def export_stack(stack: Stack, path: Path | None, job: Job) -> None:
    dtype = "float32" if all(layer.fits_float32 for layer in stack.layers) else "float64"
    classes = [layer.name for layer in stack.layers if layer.categorical]
    output = RasterOutput([layer.name for layer in stack.layers], path, dtype, classes)
    _, counts = write_rasters(stack, lambda tile: ([tile.values], len(tile.places)), [output], job)
    if not sum(counts):
        raise InputError(tr("No cell has usable data in every raster. Check PREDICTORS."))
    job.note(tr("{count:,} cells have data in every raster.", count=sum(counts)))
