"""The ODMAP protocol (Zurell et al. 2020), filled in from a model's record."""

from __future__ import annotations

from ..language import tr
from ..models.prediction import Maps
from .methods import Methods
from .page import shown


def odmap_rows(methods: Methods, maps: Maps | None) -> list[list[str]]:
    """Section, element and entry. What only the author knows is marked, never guessed."""
    record, blank = methods.record, tr("[for the author to complete]")
    whole = [row for row in record["scores"] if row["fold"] == "mean"][-1:]
    scores = [f"{n} {shown(row[n.lower()])}" for row in whole for n in ("AUC", "TSS", "Boyce")]
    versions = ", ".join(" ".join(pair) for pair in record.get("versions", {}).items())
    output = tr("Relative suitability from 0 to 1.") + " " + methods.range_threshold()
    uncertainty = tr("Not mapped.")
    if maps and "uncertainty" in maps.previews:
        uncertainty = tr("The standard deviation of the models' suitability.")
    sections = {
        tr("Overview"): {
            tr("Authorship and objective"): blank,
            tr("Focal taxon"): record["species"],
            tr("Location and period"): blank,
            tr("Scale of analysis"): record.get("grid", blank),
            tr("Hypotheses"): blank,
            tr("Assumptions"): tr(
                "The species is near equilibrium with its environment, the predictors include "
                "what limits it, and any sampling bias is slight or corrected."
            ),
            tr("Algorithms"): ", ".join(record["members"]),
            tr("Software"): f"{methods.software()} {versions}",
        },
        tr("Data"): {
            tr("Sources and sampling design"): blank,
            tr("Biodiversity data"): tr("{presences:,} presences.", **record),
            tr("Absence and background data"): methods.absences(),
            tr("Data partitioning"): record["validation"],
            tr("Predictor variables"): methods.predictors(),
        },
        tr("Model"): {
            tr("Variable selection and collinearity"): methods.reduction() or blank,
            tr("Model fitting"): methods.models(),
            tr("Model settings"): methods.model_settings() or tr("none"),
            tr("Model estimates"): tr("Permutation importance and response curves."),
            tr("Selection and ensembles"): methods.joining() or tr("none"),
            tr("Threshold selection"): methods.range_threshold(),
        },
        tr("Assessment"): {
            tr("Performance statistics"): f"{methods.validation()} {', '.join(scores)}",
            tr("Plausibility check"): blank,
        },
        tr("Prediction"): {
            tr("Prediction output"): output,
            tr("Uncertainty"): uncertainty,
        },
    }
    return [
        ["" if index else section, element, entry]
        for section, entries in sections.items()
        for index, (element, entry) in enumerate(entries.items())
    ]
