"""Reading, aligning, sampling and writing rasters."""
