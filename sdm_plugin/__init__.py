"""The engine of SDM Workbench: all science and raster I/O, free of QGIS and Qt.

Arrays of predictor values have the shape (predictors, sites) throughout, so that one
predictor's values lie together in memory.
"""

VERSION = "0.2.0"
