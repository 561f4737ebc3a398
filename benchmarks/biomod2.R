# biomod2's side of the benchmarks. Writes its figures as JSON.
#   Rscript biomod2.R MODE RECORDS.csv RASTER_FOLDER OUT.json
# MODE is "workflow" (draw, GLM, map), "models" (one 80/20 fit and one map for each of
# eleven models) or "accuracy" (held-out AUC over ten splits, with the splits exported).
suppressMessages({
  library(biomod2)
  library(terra)
})
arguments <- commandArgs(trailingOnly = TRUE)
mode <- arguments[1]
records <- read.csv(arguments[2])
rasters <- rast(normalizePath(list.files(arguments[3], "^bio[0-9]+\\.tif$", full.names = TRUE)))
out <- arguments[4]
setwd(tempdir())
set.seed(1)

ELEVEN <- c("GLM", "GAM", "MARS", "FDA", "CTA", "GBM", "XGBOOST", "RF", "ANN", "MAXNET", "SRE")
seconds <- function(code) system.time(code)[["elapsed"]]

draw <- function() {
  BIOMOD_FormatingData(
    resp.name = "species", resp.var = rep(1, nrow(records)), resp.xy = records[, c("lon", "lat")],
    expl.var = rasters, PA.nb.rep = 1, PA.nb.absences = 10000, PA.strategy = "random",
    filter.raster = TRUE
  )
}
fit <- function(data, model, ...) {
  BIOMOD_Modeling(
    data, modeling.id = model, models = model, OPT.strategy = "bigboss", metric.eval = "AUCroc",
    CV.do.full.models = FALSE, var.import = 0, seed.val = 1, do.progress = FALSE, ...
  )
}
fit_and_map <- function(data, model) {
  fitting <- seconds(fitted <- fit(data, model, CV.strategy = "random", CV.nb.rep = 1, CV.perc = 0.8))
  mapping <- seconds(BIOMOD_Projection(
    fitted, proj.name = model, new.env = rasters, models.chosen = "all", build.clamping.mask = FALSE
  ))
  list(fit = fitting, map = mapping)
}

drawing <- seconds(data <- draw())
result <- switch(mode,
  workflow = c(list(draw = drawing), fit_and_map(data, "GLM")),
  models = sapply(ELEVEN, function(model) fit_and_map(data, model), simplify = FALSE),
  accuracy = {
    splits <- bm_CrossValidation(data, strategy = "random", nb.rep = 10, perc = 0.8, do.full.models = FALSE)
    held_out_auc <- function(model) {
      get_evaluations(fit(data, model, CV.strategy = "user.defined", CV.user.table = splits))$validation
    }
    list(
      values = as.matrix(data@data.env.var), names = names(data@data.env.var),
      present = !is.na(data@data.species) & data@data.species == 1, training = t(splits),
      auc = sapply(ELEVEN, held_out_auc, simplify = FALSE)
    )
  }
)
result$version <- as.character(packageVersion("biomod2"))
jsonlite::write_json(result, out, auto_unbox = TRUE, digits = NA)
