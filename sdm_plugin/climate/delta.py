"""Delta-change futures: a coarse climate model's change, laid on a fine baseline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..projection.units import CELSIUS, CHECK_UNITS, Spread, raster_spreads
from ..rasters.alignment import with_known_crs
from ..rasters.layers import Layer
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import RasterOutput, write_rasters
from .coarse import Coarse, filled
from .kriging import FEWEST_SITES, MOST_SITES, VARIOGRAM, Surfaces
from .patches import patches, places_km
from .variables import Variable, keep_possible, report_crossed

METHOD = Option(
    "METHOD", later("Interpolation"), "bilinear", choices=("bilinear", "kriging"), advanced=False
)
PRECIPITATION_CHANGE = Option(
    "PRECIPITATION_CHANGE",
    later("Change of precipitation"),
    "ratio",
    choices=("ratio", "difference"),
    advanced=False,
)
VARIABLE = Option(
    "VARIABLE",
    later("What the bands hold, where their names do not say"),
    "auto",
    choices=("auto", "temperature", "precipitation"),
    advanced=False,
)
DRY_BELOW = Option("DRY_BELOW", later("Precipitation below which a cell is dry"), 1.0, 1e-12)
MOST_RATIO = Option("MOST_RATIO", later("Largest ratio of precipitation"), 5.0, 1)
TEMPERATURE_FACTOR = Option(
    "TEMPERATURE_FACTOR", later("Baseline's temperature units per model unit"), 1.0, 1e-12
)
PRECIPITATION_FACTOR = Option(
    "PRECIPITATION_FACTOR", later("Baseline's precipitation units per model unit"), 1.0, 1e-12
)
DELTA_OPTIONS = (
    *(METHOD, PRECIPITATION_CHANGE, VARIABLE, VARIOGRAM, DRY_BELOW, MOST_RATIO),
    *(TEMPERATURE_FACTOR, PRECIPITATION_FACTOR, CHECK_UNITS),
)
INPUT_KEYS = ("BASELINE", "HISTORICAL", "FUTURE")
KELVIN = (200, 335)
MOST_PRECIPITATION_BIAS = 8  # no model is this far out, but other units are


@dataclass(frozen=True)
class Band:
    variable: Variable
    baseline: Layer
    historical: Layer
    future: Layer

    @property
    def name(self) -> str:
        return self.baseline.name


def pair_bands(
    baseline: Sequence[Layer],
    historical: Sequence[Layer],
    future: Sequence[Layer],
    settings: Settings,
) -> list[Band]:
    """The model's two bands for each of the baseline's, by variable and month."""
    stated = {"temperature": "tmean", "precipitation": "prec"}.get(VARIABLE(settings))

    def variables(layers: Sequence[Layer]) -> list[Variable]:
        found = list(map(Variable.of, layers))
        if len(layers) == 12 and len({layer.file.path for layer in layers}) == 1:
            monthly = {own.month for own in found} == set(range(1, 13))
            if not monthly and len({own.kind for own in found}) == 1:
                found = [own._replace(month=month) for month, own in enumerate(found, 1)]
        return found

    def partner(name: str, wanted: Variable, key: str) -> Layer:
        layers, offered = pools[key]
        # One variable on each side needs no name.
        alone = len({v.kind for v in offered}) == len({v.kind for v in own_variables}) == 1
        found = [
            layer
            for layer, own in zip(layers, offered)
            if (own.kind == wanted.kind or (alone and not (own.known and wanted.known)))
            and (own.month == wanted.month or len(layers) == len(baseline) == 1)
        ]
        if len(found) != 1:
            raise InputError(
                tr(
                    "{key} has {count} bands for {name}, among {names}. Give it one, named with "
                    "the same variable and month, such as tmax_07.",
                    key=key,
                    count=len(found),
                    name=name,
                    names=", ".join(layer.name for layer in layers),
                )
            )
        return found[0]

    own_variables, bands = variables(baseline), []
    pools = {
        "HISTORICAL": (historical, variables(historical)),
        "FUTURE": (future, variables(future)),
    }
    for layer, variable in zip(baseline, own_variables):
        partners = [partner(layer.name, variable, key) for key in pools]
        if not variable.known:
            if not stated:
                raise InputError(
                    tr(
                        "The name {name} does not say whether it is temperature or precipitation. "
                        "Set VARIABLE.",
                        name=layer.name,
                    )
                )
            variable = variable._replace(kind=stated, rest=variable.series)
        bands.append(Band(variable, layer, *partners))
    return _distinctly_named(bands)


def _distinctly_named(bands: list[Band]) -> list[Band]:
    """The output's bands must say what they are, since its file's name will not."""

    def name(band: Band) -> str:
        kind, month, _ = band.variable
        telling = Variable.named(band.name)[:2] == (kind, month)
        return band.name if telling or not month else f"{kind}_{month:02}"

    bands = [replace(band, baseline=replace(band.baseline, name=name(band))) for band in bands]
    if len({band.name for band in bands}) < len(bands):
        raise InputError(tr("Several bands of BASELINE have the same name. Give each once."))
    return bands


def safe_ratio(past: np.ndarray, future: np.ndarray, dry: float) -> np.ndarray:
    """future ÷ past; where that would divide by nearly nothing, the change is measured in `dry`."""
    return 1 + (future - past) / np.maximum(past, dry)


def write_future(
    bands: Sequence[Band], stack: Stack, path: Path | None, settings: Settings, job: Job
) -> np.ndarray:
    """`stack` holds the baseline's bands. Returns a preview of the first."""
    names = [band.name for band in bands]
    order = [[layer.name for layer in stack.layers].index(name) for name in names]
    by_ratio = PRECIPITATION_CHANGE(settings) == "ratio"
    ratios = np.array([by_ratio and band.variable.is_precipitation for band in bands])
    coarse, changes = _changes(bands, ratios, stack, settings, job.part(0, 0.15))
    surfaces = None
    if METHOD(settings) == "kriging":
        surfaces = _krige(coarse, changes, VARIOGRAM(settings), job.part(0.15, 0.25))
    for change in changes:
        change[:] = filled(change)

    def compute(tile: Tile) -> tuple[list[np.ndarray], np.ndarray]:
        result = coarse.bilinear(changes, tile.cells)
        uncovered = np.isnan(result)
        if surfaces:
            for patch in patches(tile, job):
                result[:, patch.indices] = surfaces.on(patch)[:, 0]
            result[uncovered] = np.nan
        for own, index, ratio in zip(result, order, ratios):
            now = tile.layer_values(index)
            own[:] = now * own.clip(0, MOST_RATIO(settings)) if ratio else now + own
        crossed = keep_possible(result, [band.variable for band in bands])
        return [result], np.array([len(tile.places), uncovered.any(axis=0).sum(), crossed])

    previews, counts = write_rasters(
        stack, compute, [RasterOutput(names, path)], job.part(0.25, 1), np.logical_or.reduce
    )
    cells, uncovered, crossed = map(int, np.sum(counts, axis=0))
    if uncovered == cells:
        raise InputError(tr("The climate model has no data where BASELINE has. Check the extents."))
    if uncovered:
        job.warn(
            tr("{count:,} cells lie beyond the climate model's data: NoData.", count=uncovered)
        )
    report_crossed(crossed, job)
    return previews[0]


def _changes(
    bands: Sequence[Band], ratios: np.ndarray, stack: Stack, settings: Settings, job: Job
) -> tuple[Coarse, np.ndarray]:
    """Each band's change on the coarse grid."""
    pairs = [
        with_known_crs([band.historical, band.future, stack.layers[0]], job)[:2] for band in bands
    ]
    coarse = Coarse.around(stack.grid, pairs[0][0].grid.north_up(), len(bands))
    spreads = raster_spreads(stack, job.part(0, 0.3)) if CHECK_UNITS(settings) else {}
    changes = np.empty((len(bands), *coarse.cells.shape), np.float32)
    seen: dict[str, list[list[Spread]]] = {}
    capped = 0
    for band, pair, ratio, change in zip(bands, pairs, ratios, changes):
        variable = band.variable
        factor = PRECIPITATION_FACTOR if variable.is_precipitation else TEMPERATURE_FACTOR
        unitless = variable.kind in ("bio3", "bio15")
        both = coarse.read(pair, job.within_worker()) * (1 if unitless else factor(settings))
        past, future = both
        change[:] = safe_ratio(past, future, DRY_BELOW(settings)) if ratio else future - past
        if ratio:
            capped += int((change > MOST_RATIO(settings)).sum())
            change.clip(0, MOST_RATIO(settings), out=change)
        known = both[:, ~np.isnan(change)]
        # Kelvins times a factor say nothing of the units, and the user has spoken.
        if band.name in spreads and known.size and factor(settings) == 1:
            group = "precipitation" if variable.is_precipitation else "temperature"
            if variable.is_precipitation or variable.is_temperature:
                seen.setdefault(group, []).append([spreads[band.name], *map(Spread.of, known)])
    for group, found in seen.items():
        _refuse_other_units(group, np.array(found))
    if capped:
        job.warn(
            tr(
                "{count:,} ratios of precipitation are held at MOST_RATIO, {most:g}.",
                count=capped,
                most=MOST_RATIO(settings),
            )
        )
    return coarse, changes


def _refuse_other_units(group: str, spreads: np.ndarray) -> None:
    """`spreads` is (bands, the three inputs, the parts of a Spread)."""
    low, high, mean = spreads[..., 0].min(0), spreads[..., 1].max(0), spreads[..., 2].mean(0)
    if group == "precipitation":
        # A desert's dry months may differ by any ratio, but not be as small as a flux per second.
        desert = len(spreads) < 12 and mean.max() < 10 and not 0 < high.min() < 1e-3
        agree = desert or mean.max() <= MOST_PRECIPITATION_BIAS * mean.min()
        key = PRECIPITATION_FACTOR.key
    else:
        celsius, kelvin = ((low >= a) & (high <= b) for a, b in (CELSIUS, KELVIN))
        degrees = (celsius | kelvin).all() and np.ptp(mean - 273.15 * kelvin) < 25
        tenths = not celsius.any() and kelvin[0] >= kelvin[1]
        agree, key = (degrees or tenths) and abs(mean[2] - mean[1]) < 150, TEMPERATURE_FACTOR.key
    if not agree:
        spans = [f"{name} {a:.4g} … {b:.4g}" for name, a, b in zip(INPUT_KEYS, low, high)]
        raise InputError(
            tr(
                "The rasters seem to be in different units: {spans}. Set {key} to convert the "
                "model's; or, if the units are the same, set CHECK_UNITS=false.",
                spans=", ".join(spans),
                key=key,
            )
        )


def _krige(coarse: Coarse, changes: np.ndarray, model: str, job: Job) -> Surfaces:
    cells, first = np.unique(coarse.cells, return_index=True)
    values = changes.reshape(len(changes), -1)[:, first]
    x, y = coarse.grid.crs.to(coarse.fine.crs, *coarse.grid.centres(cells))
    used = np.isfinite(x) & np.isfinite(values).any(axis=0)
    if used.sum() > MOST_SITES or np.isfinite(values[:, used]).sum(axis=1).min() < FEWEST_SITES:
        raise InputError(
            tr(
                "The climate model has {count:,} cells around BASELINE, and kriging takes from "
                "{fewest} to {most:,}. Set METHOD=bilinear.",
                count=int(used.sum()),
                fewest=FEWEST_SITES,
                most=MOST_SITES,
            )
        )
    sites = places_km(coarse.fine.crs, x[used], y[used])
    return Surfaces.fit(sites, values[:, None, used].astype(float), model, job)
