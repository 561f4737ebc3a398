"""The cells that draws can come from, which any number of species can share."""

from __future__ import annotations

import threading

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..rasters.landscape import Landscape
from .bias import Bias


class Region:
    def __init__(self, landscape: Landscape, bias: Bias | None = None) -> None:
        self.landscape, self.stack, self.bias = landscape, landscape.stack, bias
        self._sources = {} if bias else {0: landscape}
        self._lock = threading.Lock()

    def source(self, replicate: int, job: Job) -> Landscape:
        """The pool for one replicate draw, following the sampling bias if there is one."""
        with self._lock:
            if replicate not in self._sources:
                weight = self.bias.weight if self.bias else None
                self._sources[replicate] = self.landscape.reshuffled(replicate, weight, job)
        if not self._sources[replicate].cell_count:
            raise InputError(
                tr("BIAS is zero or NoData throughout the study area. Check its extent.")
            )
        return self._sources[replicate]
