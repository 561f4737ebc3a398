"""Raw downloads: a million GBIF rows beside pandas, and one country cut from global rasters."""

from __future__ import annotations

import json
import sys
from pathlib import Path

import numpy as np
from harness import (
    CACHE,
    SCRATCH,
    SLOTHS,
    Workbench,
    gdal,
    print_table,
    seconds_of,
    standard_rasters,
)

GBIF_COLUMNS = (
    "gbifID datasetKey occurrenceID kingdom phylum class order family genus species "
    "infraspecificEpithet taxonRank scientificName verbatimScientificName "
    "verbatimScientificNameAuthorship countryCode locality stateProvince occurrenceStatus "
    "individualCount publishingOrgKey decimalLatitude decimalLongitude "
    "coordinateUncertaintyInMeters coordinatePrecision elevation elevationAccuracy depth "
    "depthAccuracy eventDate day month year taxonKey speciesKey basisOfRecord institutionCode "
    "collectionCode catalogNumber recordNumber identifiedBy dateIdentified license rightsHolder "
    "recordedBy typeStatus establishmentMeans lastInterpreted mediaType issue"
)
COUNTRY = (-79, -4, -67, 12)  # about Colombia: 2.8 million cells at 30″


def gbif_download(rows: int = 1_000_000) -> Path:
    """Records clustered around 3,000 places, as observers are."""
    path = CACHE / "gbif.csv"
    if path.exists():
        return path
    rng, key = np.random.default_rng(1), "50c9509d-22c7-4a22-a47d-8c48425ef4a7"
    towns = rng.uniform([-10, 36], [30, 60], (3000, 2))
    places = towns[rng.zipf(1.3, rows) % 3000] + rng.normal(0, 0.3, (rows, 2))
    taxon = "Animalia\tChordata\tAves\tPasseriformes\tTurdidae\tTurdus\tTurdus merula\t\tSPECIES"
    with path.open("w") as file:
        file.write(GBIF_COLUMNS.replace(" ", "\t") + "\n")
        for row, ((x, y), year, metres) in enumerate(
            zip(places.tolist(), rng.integers(1960, 2025, rows), rng.lognormal(5, 2, rows))
        ):
            uncertainty = f"{metres:.0f}" if row % 3 else ""
            file.write(
                f"{4_000_000_000 + row}\t{key}\turn:obs:{row}\t{taxon}\t"
                f'Turdus merula Linnaeus, 1758\tTurdus merula\t\tDE\tPark "{row % 9999}\t'
                f"Hessen\tPRESENT\t1\t{key}\t{y:.5f}\t{x:.5f}\t{uncertainty}\t\t\t\t\t\t"
                f"{year}-05-04\t4\t5\t{year}\t2490719\t2490719\tHUMAN_OBSERVATION\tA\tB\t{row}\t"
                f"\t\t\tCC0_1_0\t\tobs{row % 50000}\t\t\t2024-03-01\t\tCOORDINATE_ROUNDED\n"
            )
    return path


def records() -> None:
    import pandas

    path, ours = gbif_download(), Workbench()
    theirs = seconds_of(lambda: pandas.read_csv(path, sep="\t", quoting=3))
    job, rows = {"PRESENCES": path, "THIN_KM": 5, "OUTPUT": SCRATCH / "clean.gpkg"}, []
    for title, more in (
        ("Clean and thin", {}),
        ("The same, writing the rejects", {"REJECTED": SCRATCH / "r.gpkg"}),
    ):
        cost = ours.cost("sdm:clean", **job, **more)
        rows.append(
            [title, cost.seconds, round(cost.megabytes), theirs, f"{cost.seconds / theirs:.1f}×"]
        )
    print_table(["A million GBIF rows", "Seconds", "MB", "pandas reads them", "Ratio"], rows)


def country_rasters() -> tuple[list[Path], list[Path]]:
    """Global files in compressed one-row strips, as WorldClim's are, and the country cut from them.

    In the country's rows, land repeats all around the globe; the other rows are left unwritten.
    """
    folder, (west, south, east, north) = CACHE / "rasters" / "global", COUNTRY
    (folder / "cropped").mkdir(parents=True, exist_ok=True)
    options = ["COMPRESS=DEFLATE", "SPARSE_OK=YES", "BLOCKYSIZE=1"]
    for source in standard_rasters():
        whole, cropped = folder / source.name, folder / "cropped" / source.name
        if cropped.exists():
            continue
        band = gdal.Warp(
            "",
            str(source),
            format="MEM",
            outputBounds=(-120, south, -30, north),
            xRes=1 / 120,
            yRes=1 / 120,
            resampleAlg="bilinear",
        )
        globe = gdal.GetDriverByName("GTiff").Create(
            str(whole), 43200, 21600, 1, gdal.GDT_Float32, options
        )
        globe.SetGeoTransform((-180, 1 / 120, 0, 90, 0, -1 / 120))
        globe.SetProjection(band.GetProjection())
        globe.GetRasterBand(1).SetNoDataValue(-9999)
        rows = np.roll(np.tile(band.ReadAsArray(), 4), 60 * 120, axis=1)
        globe.GetRasterBand(1).WriteArray(rows, 0, (90 - north) * 120)
        gdal.Translate(
            str(cropped), globe, projWin=(west, north, east, south), creationOptions=options[:1]
        )
        del globe
    return sorted(folder.glob("*.tif")), sorted(folder.glob("cropped/*.tif"))


def country() -> None:
    west, south, east, north = COUNTRY
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    (SCRATCH / "country.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    job = {
        "PRESENCES": SLOTHS,
        "STUDY_AREA": SCRATCH / "country.geojson",
        "OUTPUT": SCRATCH / "map.tif",
    }
    ours, rows = Workbench(), []
    for title, settings in (("Default", {}), ("GLM", {"MODELS": "GLM"})):
        whole, cropped = (
            ours.cost("sdm:workflow", 3, **job, **settings, PREDICTORS=own)
            for own in country_rasters()
        )
        rows.append(
            [
                title,
                whole.seconds,
                round(whole.megabytes),
                cropped.seconds,
                f"{whole.seconds / cropped.seconds:.2f}×",
            ]
        )
    print_table(["One country", "Global rasters (s)", "MB", "Cropped rasters (s)", "Ratio"], rows)


for name in sys.argv[1:] or ("records", "country"):
    {"records": records, "country": country}[name]()
