"""An imaginary island and a species with a known niche, for trying the plugin without downloads."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal

from .chance import generator
from .language import tr
from .rasters.alignment import in_memory
from .rasters.crs import WGS84
from .rasters.gdal_calls import gdal_calls, must
from .rasters.grid import Grid

RECORDS = 150


@dataclass(frozen=True)
class Example:
    records: Path
    predictors: list[Path]
    soil: Path  # categorical
    truth: Path


def write_example(folder: Path, side: int = 300) -> Example:
    """The island lies in open ocean, so that nobody takes it for a real place."""
    rng = generator(7, "example")
    north, east = np.mgrid[1 : -1 : side * 1j, -1 : 1 : side * 1j]

    def hills(roughness: float) -> np.ndarray:
        waves = rng.normal(0, roughness, (24, 2))
        phases = rng.uniform(0, 2 * np.pi, 24)
        return np.sin(np.stack([east, north], -1) @ waves.T + phases).sum(-1) / 3.5

    height = 1500 * (0.72 - east**2 - north**2) + 230 * hills(4) + 70 * hills(14)
    land = height > 0
    temperature = 25 - 0.0065 * height - 2.5 * north
    rainfall = np.maximum(1200 + 600 * east + 0.5 * height + 160 * hills(3), 50)
    niche = np.exp(-0.5 * ((temperature - 20) / 1.6) ** 2 - 0.5 * ((rainfall - 1750) / 260) ** 2)
    layers = {
        "temperature": temperature,
        "rainfall": rainfall,
        "seasonality": 40 - 8 * north + 7 * hills(2),
        "soil": np.digitize(hills(5), [-0.6, 0.1, 0.8]) + 1,
        "true_suitability": niche,
    }
    grid = Grid(WGS84, (-32.0, 4 / side, 0.0, -24.0, 0.0, -4 / side), side, side)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.tif" for name in layers]
    with gdal_calls(tr("Cannot write the example to {path}.", path=folder)):
        for path, values in zip(paths, layers.values()):
            raster = in_memory(grid, gdal.GDT_Float32)
            raster.GetRasterBand(1).WriteArray(np.where(land, values, -9999))
            raster.GetRasterBand(1).SetNoDataValue(-9999)
            raster.GetRasterBand(1).SetDescription(path.stem)
            must(gdal.GetDriverByName("GTiff").CreateCopy(str(path), raster))
    chance = (niche * land).ravel()
    cells = rng.choice(grid.size, RECORDS, replace=False, p=chance / chance.sum())
    rows = [f"Example species,{x:.5f},{y:.5f}\n" for x, y in zip(*grid.centres(cells))]
    records = folder / "records.csv"
    records.write_text("species,longitude,latitude\n" + "".join(rows), encoding="utf-8")
    return Example(records, paths[:3], paths[3], paths[4])
