"""PyKrige's side of benchmarks/climate.py: kriging alone, with no adjustment and no file written.

Arguments: STATIONS CELLS.npy FIELD...
"""

import sys

import numpy as np
from pykrige.ok import OrdinaryKriging

stations = np.genfromtxt(sys.argv[1], delimiter=",", names=True)
cells = np.load(sys.argv[2])
# A plane, since PyKrige's great-circle distances are several times slower.
narrowing = np.cos(np.radians(stations["lat"].mean()))
for field in sys.argv[3:]:
    own = stations[~np.isnan(stations[field])]
    kriging = OrdinaryKriging(own["lon"] * narrowing, own["lat"], own[field], "exponential")
    # In one piece, a million cells take several gigabytes.
    for x, y in np.array_split(cells, 100, axis=1):
        kriging.execute("points", x * narrowing, y)
