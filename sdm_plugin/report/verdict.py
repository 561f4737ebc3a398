"""Scores in plain words."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from ..language import later, tr

# Rules of thumb, each with the least AUC that earns it.
_VERDICTS = (
    (0.9, later("The model tells the species' places from the rest very well.")),
    (0.7, later("The model tells the species' places from the rest well enough to be useful.")),
    (0.6, later("The model tells the species' places from the rest only weakly.")),
    (0.0, later("The model does little or no better than chance. Do not rely on this map.")),
)


def scores_in_words(scores: Mapping[str, Any]) -> list[str]:
    """`scores` is a row of the scores table. The first sentence is the verdict."""
    known = {k: v for k, v in scores.items() if isinstance(v, float) and math.isfinite(v)}
    if not {"auc", "tss", "sensitivity", "specificity"} <= known.keys():
        return [tr("The model was not validated, so it has no scores.")]
    sentences = [
        tr(next(text for least, text in _VERDICTS if known["auc"] >= least)),
        tr(
            "A record that the model never saw outranks a comparison site {auc:.0%} of the time "
            "(AUC {auc:.2f}; chance gives 0.50).",
            **known,
        ),
        tr(
            "The range holds {sensitivity:.0%} of those records and leaves out {specificity:.0%} "
            "of the comparison sites (TSS {tss:.2f}; chance gives 0).",
            **known,
        ),
    ]
    if scores["tested_against"] == "background":
        sentences.append(
            tr(
                "The comparison sites are a sample of the whole area, suitable places included, so "
                "even a perfect map of a widespread species scores well below 1."
            )
        )
    return sentences
