"""The registry of learners. Adding one is a file here and a line below."""

from . import (
    ann,
    boosting,
    cta,
    distances,
    envelopes,
    forest,
    gam,
    garp,
    gaussian,
    glm,
    gnna,
    kernel,
    mars,
    maxent,
    svm,
)

LEARNERS = {
    learner.name: learner
    for learner in (
        glm.GLM,
        gam.GAM,
        mars.MARS,
        mars.FDA,
        cta.CTA,
        boosting.GBM,
        boosting.XGB,
        forest.RF,
        ann.ANN,
        gnna.GNNA,
        maxent.MAXENT,
        svm.SVM,
        envelopes.BIOCLIM,
        envelopes.SRE,
        envelopes.ENVELOPE_SCORE,
        distances.DOMAIN,
        distances.ENVIRONMENTAL_DISTANCE,
        distances.CSM,
        garp.OMGARP,
        garp.DKGARP,
        forest.ET,
        kernel.KLR,
        gaussian.GAUSSIAN,
    )
}
DEFAULT_MODELS = ("MaxEnt", "ET", "KLR", "Gaussian")
