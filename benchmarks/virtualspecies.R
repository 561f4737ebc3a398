# Generates and samples one species with the virtualspecies package.
#   Rscript virtualspecies.R RASTER_FOLDER OUT_FOLDER
suppressMessages({
  library(virtualspecies)
  library(terra)
})
arguments <- commandArgs(trailingOnly = TRUE)
rasters <- rast(list.files(arguments[1], "\\.tif$", full.names = TRUE))
set.seed(1)
species <- generateSpFromPCA(rasters, niche.breadth = "wide", plot = FALSE)
species <- convertToPA(species, alpha = -0.05, species.prevalence = 0.3, plot = FALSE)
records <- sampleOccurrences(species, n = 100, plot = FALSE)
writeRaster(species$probability.of.occurrence, file.path(arguments[2], "probability.tif"), overwrite = TRUE)
writeRaster(species$pa.raster, file.path(arguments[2], "range.tif"), overwrite = TRUE)
write.csv(records$sample.points, file.path(arguments[2], "records.csv"))
