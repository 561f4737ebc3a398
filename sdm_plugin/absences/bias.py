"""Sampling bias: where observers looked, so that draws can look in the same places."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..rasters.landscape import Weight
from ..rasters.layers import Layer
from ..rasters.stack import Stack
from ..records.locate import locate
from ..records.records import Records
from ..sites import among


@dataclass(frozen=True)
class Bias:
    kind: str  # "bias" or "target-group", as the methods are called
    weight: Weight

    @classmethod
    def given(
        cls, stack: Stack, raster: Layer | None, group: Records | None, job: Job
    ) -> Bias | None:
        if raster and group is not None:
            raise InputError(tr("Give either BIAS or TARGET_GROUP, not both."))
        if group is not None:
            return cls.of_target_group(stack, locate(group, stack, job).ids)
        return cls.of_raster(stack, raster, job) if raster else None

    @classmethod
    def of_target_group(cls, stack: Stack, visited: np.ndarray) -> Bias:
        """`visited` is sorted. Every such cell is equally likely, whatever its area."""
        return cls(
            "target-group", lambda cells: among(cells, visited) / stack.grid.areas_km2(cells)
        )

    @classmethod
    def of_raster(cls, stack: Stack, raster: Layer, job: Job) -> Bias:
        """Effort per unit area. Cells with none, or with NoData, are never drawn."""
        surface, quiet = stack.beside(raster, job), job.within_worker()

        def weight(cells: np.ndarray) -> np.ndarray:
            effort = np.nan_to_num(surface.sample(cells, quiet)[0])
            if (effort < 0).any():
                raise InputError(
                    tr(
                        "BIAS ({path}) has negative values. Give sampling effort of 0 or more.",
                        path=raster.file.path,
                    )
                )
            return effort

        return cls("bias", weight)
