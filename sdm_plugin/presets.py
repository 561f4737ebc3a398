"""Each paper's own settings. docs/models.md cites the papers."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from .job import Job
from .language import later, tr
from .options import Option, Settings

_ELEVEN = ("GLM", "GAM", "MARS", "FDA", "CTA", "GBM", "XGB", "RF", "ANN", "MaxEnt", "SRE")
_PRESENCE_ONLY = ("BIOCLIM", "EnvelopeScore", "DOMAIN", "EnvironmentalDistance", "CSM")
PRESETS: dict[str, dict[str, Any]] = {
    "none": {},
    "similarity-glm": {
        "METHOD": "similarity",
        "MODELS": ("GLM",),
        "WEIGHTED": False,
        "VALIDATION": "split",
        "FOLDS": 10,
    },
    "nine-models": {
        "METHOD": "random",
        "MODELS": (*_PRESENCE_ONLY, "OMGARP", "DKGARP", "MaxEnt", "SVM"),
        "MAXENT_FEATURES": "auto-3.3",
        "MAXENT_OUTPUT": "logistic",
    },
    "weighted-background": {"METHOD": "random", "MODELS": ("GLM",)},
    "grey-wolf": {
        "METHOD": "random",
        "COUNT_PER_PRESENCE": 3.0,
        "MODELS": ("GNNA",),
        "WEIGHTED": False,
        "VALIDATION": "split",
        "FOLDS": 12,
        "TEST_SHARE": 0.2,
        "GLM_STEPWISE": "aic",
        "RF_TREES": 1000,
        "RF_CANDIDATES": 5,
        "RF_LEAF": 5,
        "RF_DOWN_SAMPLE": False,
        "GBM_TREES": 1000,
        "GBM_SPLITS": 3,
    },
    "biomod2-ensemble": {
        "METHOD": "random",
        "COUNT_PER_PRESENCE": 100.0,
        "MODELS": _ELEVEN,
        "VALIDATION": "split",
        "FOLDS": 10,
        "TEST_SHARE": 0.2,
        "SCORE_CUTOFF": 0.8,
        "GBM_TREES": 2500,
        "GBM_RATE": 0.001,
        "XGB_ROUNDS": 4,
        "XGB_DEPTH": 2,
        "XGB_RATE": 1.0,
        "RF_CANDIDATES": 2,
        "RF_LEAF": 5,
        "RF_DOWN_SAMPLE": False,
        "MAXENT_FEATURES": "auto-3.3",
    },
}
PRESET = Option("PRESET", later("Use a paper's own settings"), "none", choices=tuple(PRESETS))


def with_preset(settings: Settings, chosen: Collection[str], job: Job) -> dict[str, Any]:
    """Apply PRESET to those of `settings` that the user has not `chosen`."""
    name = PRESET(settings)
    changes = {key: v for key, v in PRESETS[name].items() if key in settings and key not in chosen}
    if "COUNT" in chosen:
        changes.pop("COUNT_PER_PRESENCE", None)
    if changes:
        listed = "; ".join(
            f"{k}={','.join(v) if isinstance(v, tuple) else v}" for k, v in changes.items()
        )
        job.note(tr("The preset {name} sets {settings}.", name=name, settings=listed))
    return {**settings, **changes}
