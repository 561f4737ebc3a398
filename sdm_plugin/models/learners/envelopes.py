"""BIOCLIM as in dismo, biomod2's surface range envelope, and openModeller's Envelope Score."""

from __future__ import annotations

import numpy as np

from ...errors import FitError
from ...language import later, tr
from ...options import Option
from ..kinds.envelope import Envelope, Percentiles
from ..learner import Fit, Learner, Lesson

QUANTILE = Option("SRE_QUANTILE", later("SRE: share cut from each end"), 0.025, 0, 0.49)


def fit_bioclim(lesson: Lesson) -> Fit:
    return Fit(
        Percentiles.around(lesson.coding(classes="none", standardise=False), lesson.presences)
    )


def envelope(lesson: Lesson, quantile: float, all_or_nothing: bool) -> Envelope:
    coding = lesson.coding(classes="none", standardise=False)
    bounds = np.quantile(coding.columns(lesson.presences), [quantile, 1 - quantile], axis=1).T
    return Envelope(coding, bounds, all_or_nothing)


def fit_sre(lesson: Lesson) -> Fit:
    model = envelope(lesson, QUANTILE(lesson.settings), all_or_nothing=True)
    if not model.predict(lesson.presences, clamp=False).any():
        raise FitError(tr("its trimmed envelope holds none of the presences; lower SRE_QUANTILE"))
    return Fit(model)


BIOCLIM = Learner("BIOCLIM", fit_bioclim, "presences")
SRE = Learner("SRE", fit_sre, "presences", (QUANTILE,))
ENVELOPE_SCORE = Learner(
    "EnvelopeScore", lambda lesson: Fit(envelope(lesson, 0, False)), "presences"
)
