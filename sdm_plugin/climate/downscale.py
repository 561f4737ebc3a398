"""Station values on a DEM's grid, by kriging and the elevation adjustment of Liao et al. (2024).

adjusted = kriged value + lapse rate × (the DEM's height − kriged station height)

Heights are kriged with each field's own weights, so that a field which depends on height alone is
recovered exactly.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..rasters.layers import refuse_undeclared_nodata
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import RasterOutput, write_rasters
from .kriging import VARIOGRAM, Surfaces
from .lapse import LAPSE_STATIONS, LapseRates
from .patches import patches
from .stations import Stations
from .variables import keep_possible, report_crossed

ADJUST = Option(
    "ADJUST",
    later("Elevation adjustment (auto: where it lowers the error)"),
    "auto",
    choices=("auto", "always", "never"),
    advanced=False,
)
SCORE_COLUMNS = {
    "field": str,
    "variable": str,
    "stations": int,
    "rmse_kriging": float,
    "rmse_adjusted": float,
    "adjusted": int,
    **dict.fromkeys(("lapse_per_1000", "nugget", "partial_sill", "range_km"), float),
}


@dataclass(frozen=True)
class Downscaling:
    stations: Stations
    surfaces: Surfaces
    adjusted: np.ndarray  # by field
    scores: list[dict[str, object]]
    nearest: int

    @classmethod
    def fit(cls, stations: Stations, settings: Settings, job: Job) -> Downscaling:
        both = np.stack([stations.values, stations.heights], axis=1)
        surfaces = Surfaces.fit(stations.sites, both, VARIOGRAM(settings), job)
        nearest = LAPSE_STATIONS(settings)
        rates = LapseRates(stations.sites, stations.values, stations.heights, nearest).left_out()
        errors = surfaces.errors[:, 0]
        errors = np.array([errors, errors - rates * surfaces.errors[:, 1]])
        floored = np.array([variable.never_negative for variable in stations.variables])
        errors[:, floored] = np.minimum(errors[:, floored], stations.values[floored])
        squared = np.nanmean(errors**2, axis=2)
        adjusted = _decide(stations, squared, ADJUST(settings), job)
        columns = (
            stations.fields,
            [variable.series for variable in stations.variables],
            np.isfinite(stations.values).sum(axis=1).tolist(),
            *np.sqrt(squared).tolist(),
            adjusted.astype(int).tolist(),
            (1000 * np.median(rates, axis=1)).tolist(),
            *zip(*(variogram[1:] for variogram in surfaces.variograms)),
        )
        scores = [dict(zip(SCORE_COLUMNS, row)) for row in zip(*columns)]
        return cls(stations, surfaces, adjusted, scores, nearest)

    def write(self, dem: Stack, path: Path | None, job: Job) -> np.ndarray:
        """A band for each field, wherever the DEM has a height. Returns the first's preview."""
        stations, adjusted = self.stations, self.adjusted
        lapse = LapseRates(
            stations.sites, stations.values[adjusted], stations.heights[adjusted], self.nearest
        )

        def compute(tile: Tile) -> tuple[list[np.ndarray], np.ndarray]:
            ground = tile.values[0]
            refuse_undeclared_nodata("DEM", ground.min(initial=0))
            result = np.empty((len(adjusted), len(ground)), np.float32)
            for patch in patches(tile, job):
                values, heights = self.surfaces.on(patch).swapaxes(0, 1)
                if adjusted.any():
                    own = ground[patch.indices]
                    for field, rates in zip(np.flatnonzero(adjusted), lapse.at(patch.places)):
                        values[field] += rates * (own - heights[field])
                result[:, patch.indices] = values
            crossed = keep_possible(result, stations.variables)
            return [result], np.r_[len(ground), crossed, (result < 0).any(axis=1)]

        output = RasterOutput(stations.fields, path)
        with dem.for_writing(len(stations.fields)) as stack:
            previews, counts = write_rasters(stack, compute, [output], job)
        cells, crossed, *negative = np.sum(counts, axis=0)
        if not cells:
            raise InputError(tr("DEM is all NoData. Check it, and the study area."))
        report_crossed(int(crossed), job)
        unknown = [not variable.known for variable in stations.variables]
        doubtful = np.all([negative, unknown, np.nanmin(stations.values, axis=1) >= 0], axis=0)
        if doubtful.any():
            job.warn(
                tr(
                    "{fields} fell below 0, which no station did. If that is precipitation, list "
                    "it in PRECIPITATION_FIELDS.",
                    fields=", ".join(np.array(stations.fields)[doubtful]),
                )
            )
        return previews[0]


def _decide(stations: Stations, squared: np.ndarray, choice: str, job: Job) -> np.ndarray:
    """Once for all months of a variable, or its seasons would jump from method to method."""
    series = np.array([variable.series for variable in stations.variables])
    adjusted = np.full(len(series), False)
    for name in dict.fromkeys(series.tolist()):
        plain, lapsed = np.sqrt(squared[:, series == name].mean(axis=1))
        chosen = choice == "always" or (choice == "auto" and lapsed < plain)
        adjusted[series == name] = chosen
        errors = tr(
            "{name}: leave-one-out RMSE {plain:.3g} by kriging, {lapsed:.3g} with the elevation "
            "adjustment.",
            name=name,
            plain=plain,
            lapsed=lapsed,
        )
        job.note(f"{errors} {tr('It is applied.') if chosen else tr('It is not applied.')}")
    return adjusted
