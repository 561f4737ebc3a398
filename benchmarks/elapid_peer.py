"""elapid's MaxEnt from files to map. Usage: elapid_peer.py RECORDS.csv MAP.tif RASTER..."""

import sys

import elapid
import pandas

records, target, *rasters = sys.argv[1:]
table = pandas.read_csv(records)
presences = elapid.xy_to_geoseries(table.lon, table.lat, crs="EPSG:4326")
background = elapid.sample_raster(rasters[0], 10_000)
annotated = [elapid.annotate(own, rasters, quiet=True) for own in (presences, background)]
sites = elapid.stack_geodataframes(*annotated, add_class_label=True)
model = elapid.MaxentModel().fit(sites.drop(columns=["class", "geometry"]), sites["class"])
elapid.apply_model_to_rasters(model, rasters, target, quiet=True)
