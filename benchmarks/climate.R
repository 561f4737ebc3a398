# dismo's side of benchmarks/climate.py, from files to a file.
#   bioclim MONTHLY OUTPUT SECONDS
#   mess REFERENCE OUTPUT SECONDS RASTER...
suppressMessages(library(dismo))
arguments <- commandArgs(trailingOnly = TRUE)
seconds <- system.time({
  if (arguments[1] == "bioclim") {
    monthly <- readAll(brick(arguments[2]))
    result <- biovars(monthly[[25:36]], monthly[[1:12]], monthly[[13:24]])
  } else {
    layers <- stack(arguments[-(1:4)])
    result <- mess(layers, read.csv(arguments[2])[names(layers)])
  }
  writeRaster(result, arguments[3], overwrite = TRUE, NAflag = -9999)
})
writeLines(format(seconds[["elapsed"]]), arguments[4])
