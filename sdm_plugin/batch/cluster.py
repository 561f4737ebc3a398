"""Spreading species over the workers of a Dask scheduler.

Inside QGIS this package has another name than on the workers, so only plain values travel. A
worker opens the rasters itself, at the same paths, and sends its files back as bytes.
"""

from __future__ import annotations

import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import VERSION
from ..absences.bias import Bias
from ..absences.region import Region
from ..chance import SEED
from ..errors import InputError
from ..fingerprint import fingerprint
from ..job import Job, serial_blas
from ..language import tr
from ..options import Settings
from ..rasters.crs import Crs
from ..rasters.grid import Grid
from ..rasters.landscape import Landscape
from ..rasters.layers import Layer, RasterFile
from ..rasters.stack import Stack
from ..rasters.study_area import StudyArea
from .modelling import FILES, Row, Species, model_group

_PATIENCE = 60  # seconds without any worker


@dataclass(frozen=True)
class Setting:
    """Everything that the species share."""

    training: Stack
    mapped: Stack
    effort: Layer | None
    target_cells: np.ndarray | None
    settings: Settings

    def region(self, job: Job) -> Region:
        bias = Bias.of_raster(self.training, self.effort, job) if self.effort else None
        if self.target_cells is not None:
            bias = Bias.of_target_group(self.training, self.target_cells)
        return Region(Landscape.survey(self.training, SEED(self.settings), job), bias)


def on_cluster(
    address: str, setting: Setting, region: Region, species: Sequence[Species], job: Job
) -> Iterator[tuple[Species, Row, dict[str, bytes]]]:
    """Each species with its row and files, as they finish. Dask redoes what a lost worker had."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            tr("SCHEDULER needs Dask. Install the Python package 'distributed', or leave it empty.")
        ) from None

    def task(shared: dict[str, Any], name: str, cells: list[int]) -> dict[str, Any]:
        from importlib import import_module

        return import_module("sdm_plugin.batch.cluster").work(shared, name, cells)

    shared = {
        **_plain(setting),
        "version": VERSION,
        "check": fingerprint(region.landscape.pool.ids),
    }
    shared["key"] = fingerprint(setting)
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            tr("No Dask scheduler answers at {address}. Check SCHEDULER.", address=address)
        ) from error
    with client:
        # Bound beforehand, or Dask would search the arguments for the keys of other tasks.
        tasks = [partial(task, shared, own.name, own.presences.ids.tolist()) for own in species]
        waiting = dict(zip((client.submit(own, pure=False) for own in tasks), species))
        last_staffed = time.monotonic()
        while waiting:
            job.advance(1 - len(waiting) / len(species))
            for future in [future for future in waiting if future.done()]:
                own = waiting.pop(future)
                try:
                    result = future.result()
                except KilledWorker:
                    result = {
                        "row": {"species": own.name, "failure": tr("Its workers kept dying.")}
                    }
                except Exception as error:  # whatever a worker raised, under any class's name
                    raise InputError(
                        tr(
                            "A Dask worker failed ({reason}). Each needs this version of the "
                            "engine, and the rasters at the same paths.",
                            reason=error,
                        )
                    ) from error
                yield own, result["row"], result.get("files", {})
            if client.nthreads():
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > _PATIENCE:
                raise InputError(
                    tr("The Dask scheduler has no workers. Start some, and run again.")
                )
            time.sleep(0.1)


_opened: dict[str, tuple[Setting, Region]] = {}
_opening = threading.Lock()


def work(shared: dict[str, Any], name: str, cells: list[int]) -> dict[str, Any]:
    """A worker's task. The region is read once and kept for the next species."""
    if shared["version"] != VERSION:
        raise RuntimeError(f"its engine is version {VERSION}, not {shared['version']}")
    job = Job(threads=1)
    with serial_blas(), tempfile.TemporaryDirectory() as scratch:
        with _opening:
            if shared["key"] not in _opened:
                setting = _rebuilt(shared)
                _opened.clear()
                _opened[shared["key"]] = setting, setting.region(job)
            setting, region = _opened[shared["key"]]
        if fingerprint(region.landscape.pool.ids) != shared["check"]:
            raise RuntimeError("its rasters differ")
        ids, folder = np.array(cells, np.int64), Path(scratch)
        species = Species(name, setting.training.sites(ids, setting.training.sample(ids, job)))
        (row,) = model_group(region, setting.mapped, [species], [folder], setting.settings, job)
        return {
            "row": row,
            "files": {own: (folder / own).read_bytes() for own in FILES if "failure" not in row},
        }


def _plain(setting: Setting) -> dict[str, Any]:
    def layer(own: Layer) -> dict[str, Any]:
        # A worker has its own working folder.
        path = Path(own.file.path)
        return asdict(
            replace(own, file=replace(own.file, path=str(path.resolve()))) if path.exists() else own
        )

    def stack(own: Stack) -> dict[str, Any]:
        return {
            "layers": list(map(layer, own.layers)),
            "grid": asdict(own.grid),
            "area": own.area and asdict(own.area),
        }

    return {
        "training": stack(setting.training),
        "mapped": None if setting.mapped is setting.training else stack(setting.mapped),
        "effort": setting.effort and layer(setting.effort),
        "target_cells": None if setting.target_cells is None else setting.target_cells.tolist(),
        "settings": dict(setting.settings),
    }


def _rebuilt(shared: dict[str, Any]) -> Setting:
    def with_crs(kind: type, own: dict[str, Any], **more: Any) -> Any:
        return kind(**{**own, "crs": own["crs"] and Crs(**own["crs"]), **more})

    def layer(own: dict[str, Any]) -> Layer:
        return Layer(
            **{
                **own,
                "file": with_crs(RasterFile, own["file"]),
                "grid": with_crs(Grid, own["grid"]),
            }
        )

    def area(own: dict[str, Any] | None) -> StudyArea | None:
        return with_crs(StudyArea, own, within=area(own["within"])) if own else None

    def stack(own: dict[str, Any]) -> Stack:
        return Stack(
            list(map(layer, own["layers"])), with_crs(Grid, own["grid"]), area(own["area"])
        )

    training, cells = stack(shared["training"]), shared["target_cells"]
    return Setting(
        training,
        stack(shared["mapped"]) if shared["mapped"] else training,
        layer(shared["effort"]) if shared["effort"] else None,
        None if cells is None else np.array(cells, np.int64),
        shared["settings"],
    )
