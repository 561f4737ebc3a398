"""One band of one raster file: what it is called, where it lies and what its numbers mean."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..errors import InputError
from ..language import tr
from .crs import Crs
from .gdal_calls import gdal_calls, must
from .grid import Grid, Window

# Beyond this, a value is some program's rounding of the float32 NoData mark.
LARGEST_VALUE = 1e38
CATEGORICAL_TAG = "SDM_CATEGORICAL"  # band metadata
_ONE_BIOCLIM_VARIABLE = re.compile(r"(?:wc2\.\d_[^_]+_bio_|CHELSA_bio(?:10_)?)0?(\d+)(?:_|$)", re.I)
_ALL_BIOCLIM_VARIABLES = re.compile(r"wc2\.\d_[^_]+_bioc?(?:_|$)", re.I)


@dataclass(frozen=True)
class RasterFile:
    """A raster, with what the user has told their GIS about it."""

    path: str
    categorical: bool = False
    crs: Crs | None = None
    missing_ranges: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class Layer:
    name: str
    categorical: bool
    file: RasterFile
    band: int
    grid: Grid
    block: tuple[int, int]
    nodata: float | None
    masked: bool
    scale: float
    offset: float
    fits_float32: bool = True
    described: bool = False  # whether the band has a name of its own

    def read(self, dataset: gdal.Dataset, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The stored numbers in a window of the file, and where they are valid."""
        band = dataset.GetRasterBand(self.band)
        stored = must(band.ReadAsArray(*window))
        if stored.dtype.kind == "f":
            valid = np.abs(stored) < LARGEST_VALUE
            if self.nodata is not None and abs(self.nodata) < LARGEST_VALUE:
                valid &= stored != stored.dtype.type(self.nodata)
        else:
            valid = np.full(stored.shape, True) if self.nodata is None else stored != self.nodata
        if self.masked:
            valid &= must(band.GetMaskBand().ReadAsArray(*window)) > 0
        for low, high in self.file.missing_ranges:
            real = self.unpack(stored)
            valid &= (real < low) | (real > high)
        return stored, valid

    def unpack(self, stored: np.ndarray) -> np.ndarray:
        if (self.scale, self.offset) == (1, 0):
            return stored
        return stored.astype(np.float64) * self.scale + self.offset


def unreadable(path: str) -> str:
    return tr("Cannot read the raster {path}. Check the path, or export it again.", path=path)


def refuse_undeclared_nodata(name: str, lowest: float) -> None:
    """No measurement has exactly these as its minimum, and a model would take them for data."""
    if lowest in (-9999, -32768):
        raise InputError(
            tr("{name} holds {value:g}. Declare it as the NoData value.", name=name, value=lowest)
        )


def open_dataset(path: str) -> gdal.Dataset:
    flags = gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR
    dataset = must(gdal.OpenEx(path, flags))
    if dataset.GetDriver().ShortName == "AAIGrid":
        # Left to guess, GDAL reads whole numbers as integers and their "nan" cells as zero.
        return must(gdal.OpenEx(path, flags, open_options=["DATATYPE=Float64"]))
    return dataset


def open_layers(files: Sequence[RasterFile], names: Sequence[str] = ()) -> list[Layer]:
    """Every band of every file, named by `names` if given. No cell is read."""
    layers = [layer for file in files for layer in bands_of(file)]
    if names:
        if len(names) != len(layers) or not all(names):
            raise InputError(
                tr(
                    "PREDICTOR_NAMES must hold one name for each of the {count} bands ({found}), "
                    "in that order and separated by commas.",
                    count=len(layers),
                    found=", ".join(layer.name for layer in layers),
                )
            )
        layers = [replace(layer, name=name) for layer, name in zip(layers, names)]
    for name, count in Counter(layer.name.casefold() for layer in layers).items():
        if count > 1:
            paths = [layer.file.path for layer in layers if layer.name.casefold() == name]
            raise InputError(
                tr(
                    "Several predictors are named '{name}' ({paths}). Remove the duplicates, or "
                    "name every band with PREDICTOR_NAMES.",
                    name=name,
                    paths=", ".join(paths),
                )
            )
    return layers


def bands_of(file: RasterFile) -> list[Layer]:
    with gdal_calls(unreadable(file.path)):
        dataset = open_dataset(file.path)
        transform = dataset.GetGeoTransform(can_return_null=True)
        if not dataset.RasterCount or transform is None:
            raise InputError(
                tr(
                    "{path} holds no georeferenced band. Export the layer you need as a GeoTIFF.",
                    path=file.path,
                )
            )
        crs = file.crs or Crs(dataset.GetProjection())
        grid = Grid(crs, tuple(transform), dataset.RasterXSize, dataset.RasterYSize)
        bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        return [
            Layer(
                name=predictor_name(file.path, number, len(bands), band.GetDescription()),
                categorical=file.categorical or band.GetMetadataItem(CATEGORICAL_TAG) == "YES",
                file=file,
                band=number,
                grid=grid,
                block=tuple(band.GetBlockSize()),
                nodata=band.GetNoDataValue(),
                masked=bool(band.GetMaskFlags() & gdal.GMF_PER_DATASET),
                scale=band.GetScale() or 1.0,
                offset=band.GetOffset() or 0.0,
                described=bool(band.GetDescription().strip()),
                fits_float32=band.DataType == gdal.GDT_Float32
                or gdal.GetDataTypeSize(band.DataType) <= 16,
            )
            for number, band in enumerate(bands, 1)
            if band.GetColorInterpretation() != gdal.GCI_AlphaBand
        ]


def only_band(file: RasterFile, name: str) -> Layer:
    """The single band of a map, called `name` in messages."""
    bands = bands_of(file)
    if len(bands) != 1:
        raise InputError(
            tr(
                "{name} ({path}) has {count} bands. Give a raster with one.",
                name=name,
                path=file.path,
                count=len(bands),
            )
        )
    return replace(bands[0], name=name)


def predictor_name(path: str, band: int, bands: int, description: str) -> str:
    stem = Path(path).stem
    if bands == 1 and (match := _ONE_BIOCLIM_VARIABLE.match(stem)):
        return f"bio{match[1]}"
    if bands == 19 and _ALL_BIOCLIM_VARIABLES.match(stem):
        return f"bio{band}"
    return description.strip() or (stem if bands == 1 else f"{stem}_{band}")


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts bio2 before bio10."""
    parts = re.findall(r"([0-9]+)|([^0-9]+)", name.casefold())
    return [(int(digits or -1), text) for digits, text in parts]
