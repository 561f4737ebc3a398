"""The settings of a study, grouped by the step that reads them."""

from __future__ import annotations

from .absences import draws
from .absences.sweep import REPEATS
from .chance import SEED
from .evaluation.folds import BLOCK_KM, FOLDS, TEST_SHARE, VALIDATION
from .models import ensemble
from .models.learner import WEIGHTED
from .models.learners import LEARNERS
from .models.training import MODELS
from .predictors import pca, selection
from .presets import PRESET
from .study import BACKGROUND_COUNT

DRAW_OPTIONS = (
    draws.METHOD,
    draws.COUNT,
    draws.COUNT_PER_PRESENCE,
    draws.RELIABILITY_THRESHOLD,
    draws.COMBINE,
    draws.DISTANCE_KM,
    draws.MAX_DISTANCE_KM,
    draws.REPLICATES,
    REPEATS,
)
TRAINING_OPTIONS = (
    MODELS,
    VALIDATION,
    PRESET,
    FOLDS,
    TEST_SHARE,
    BLOCK_KM,
    WEIGHTED,
    selection.SELECTION,
    selection.SELECTION_THRESHOLD,
    selection.FORCED,
    pca.PCA,
    pca.PCA_AXES,
    ensemble.ENSEMBLE,
    ensemble.ENSEMBLE_SCORE,
    ensemble.SCORE_CUTOFF,
    ensemble.RANGE_RULE,
    ensemble.RANGE_SENSITIVITY,
    ensemble.RANGE_THRESHOLD,
    SEED,
    *dict.fromkeys(option for learner in LEARNERS.values() for option in learner.options),
)
WORKFLOW_OPTIONS = (*DRAW_OPTIONS, BACKGROUND_COUNT, *TRAINING_OPTIONS)
