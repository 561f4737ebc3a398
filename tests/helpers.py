"""Small rasters and tables, written and read without the code under test."""

import csv
import json

import numpy as np
from osgeo import gdal, gdal_array, osr
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.rasters.layers import RasterFile, open_layers
from sdm_workbench.sdm_plugin.rasters.stack import Stack
from sdm_workbench.sdm_plugin.sites import Sites


def write_raster(
    path, values, origin=(0, 10), cell=1.0, epsg=4326, nodata=None, scale=None, names=(), options=()
):
    bands = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    code = gdal_array.NumericTypeCodeToGDALTypeCode(bands.dtype.type)
    height, width = bands.shape[1:]
    path.parent.mkdir(parents=True, exist_ok=True)
    driver = gdal.GetDriverByName("GTiff")
    dataset = driver.Create(str(path), width, height, len(bands), code, list(options))
    dataset.SetGeoTransform((origin[0], cell, 0, origin[1], 0, -cell))
    if epsg:
        reference = osr.SpatialReference()
        reference.ImportFromEPSG(epsg)
        dataset.SetProjection(reference.ExportToWkt())
    for index, array in enumerate(bands):
        band = dataset.GetRasterBand(index + 1)
        if nodata is not None:
            band.SetNoDataValue(nodata)
        band.WriteArray(array)
        if scale:
            band.SetScale(scale[0])
            band.SetOffset(scale[1])
        if names:
            band.SetDescription(names[index])
    return path


def read_raster(path):
    dataset = gdal.Open(str(path))
    values = dataset.ReadAsArray().astype(float)
    values[values == dataset.GetRasterBand(1).GetNoDataValue()] = np.nan
    return values


def write_csv(path, **columns):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values())])
    return path


def write_box(path, *boxes):
    """A GeoJSON rectangle for each (west, south, east, north)."""
    rings = [[[w, s], [e, s], [e, n], [w, n], [w, s]] for w, s, e, n in boxes]
    shapes = [{"type": "Polygon", "coordinates": [ring]} for ring in rings]
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def read_csv(path):
    with open(path, newline="", encoding="utf-8-sig", errors="replace") as file:
        return list(csv.DictReader(file))


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def stack_of(*paths, categorical=(), area=None, job=None):
    files = [RasterFile(str(p)) for p in paths] + [RasterFile(str(p), True) for p in categorical]
    return Stack.align(open_layers(files), job or Job(), area)


def values_at(raster, rows, x="x", y="y"):
    stack = stack_of(raster)
    return stack.sample(stack.grid.cells_at(column(rows, x), column(rows, y)), Job())[0]


def whole(stack):
    """(layers, rows, columns), NaN where a layer has no value."""
    grid = stack.grid
    return stack.sample(np.arange(grid.size), Job()).reshape(-1, grid.height, grid.width)


def sites(values, first_id=0, rng=None):
    values = np.atleast_2d(np.asarray(values, float))
    count = values.shape[1]
    x, y = (rng or np.random.default_rng(first_id)).uniform(0, 10, (2, count))
    return Sites(np.arange(count) + first_id, values, x, y)
