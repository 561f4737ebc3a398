"""A methods paragraph, written from the record of what was really run."""

from __future__ import annotations

from typing import Any

from ..absences.draws import Recipe
from ..evaluation.folds import VALIDATION
from ..language import later, tr
from ..models import ensemble
from ..models.learner import WEIGHTED
from ..models.learners import LEARNERS
from ..models.training import describe_absences
from ..predictors.pca import PCA
from ..predictors.selection import SELECTION, selection_limit
from .citations import WORKS

MODEL_TITLES = {
    "GLM": later("generalised linear model"),
    "GAM": later("generalised additive model"),
    "MARS": later("multivariate adaptive regression splines"),
    "FDA": later("flexible discriminant analysis"),
    "CTA": later("classification tree"),
    "GBM": later("boosted regression trees"),
    "XGB": later("regularised boosted trees"),
    "RF": later("random forest"),
    "ANN": later("neural network"),
    "GNNA": later("neural network tuned by grey wolf optimisation"),
    "ET": later("extremely randomised trees"),
    "KLR": later("kernel logistic regression"),
    "Gaussian": later("Gaussian niche"),
    "MaxEnt": later("maximum entropy"),
    "SVM": later("support vector machine"),
    "BIOCLIM": later("percentile envelope"),
    "SRE": later("surface range envelope"),
    "EnvelopeScore": later("share of predictors in range"),
    "DOMAIN": later("Gower similarity"),
    "EnvironmentalDistance": later("distance to the presences"),
    "CSM": later("climate space model"),
    "OMGARP": later("genetic rule sets, after openModeller"),
    "DKGARP": later("genetic rule sets, after DesktopGarp"),
}
_JOINED_BY = {
    "mean": later("their mean"),
    "weighted-mean": later("their mean weighted by held-out score"),
    "median": later("their median"),
    "committee": later("a vote"),
}


class Methods:
    """Each method gives the sentences on one topic, and notes the works that they cite."""

    def __init__(self, record: dict[str, Any]) -> None:
        self.record, self.settings = record, record["settings"]
        self._cited: set[str] = set()

    def cite(self, key: str) -> str:
        short, full = WORKS[key]
        self._cited.add(full)
        return short

    def references(self) -> list[str]:
        return sorted(self._cited)

    def paragraph(self) -> str:
        opening = tr(
            "We modelled the distribution of {species} from {presences:,} presences.", **self.record
        )
        topics = (self.predictors, self.reduction, self.absences, self.models, self.joining)
        closing = (self.validation, self.range_threshold, self.software)
        return " ".join(filter(None, [opening, *(topic() for topic in (*topics, *closing))]))

    def predictors(self) -> str:
        names = [
            tr("{name} (categorical)", name=row["name"]) if row["categorical"] else row["name"]
            for row in self.record["predictors"]
        ]
        text = tr("The predictors were {names}.", names=", ".join(names))
        if "grid" in self.record:
            text += " " + tr(
                "They were aligned to a grid of {grid}, and presences counted once per cell.",
                grid=self.record["grid"],
            )
        return text

    def reduction(self) -> str:
        sentences = []
        if (rule := SELECTION(self.settings)) != "none":
            sentences.append(
                tr(
                    "They are what was left after dropping predictors, one at a time, whose "
                    "{measure} exceeded {limit:g}.",
                    measure="VIF" if rule == "vif" else f"|r| ({rule.title()})",
                    limit=selection_limit(self.settings),
                )
            )
        if (rotation := PCA(self.settings)) != "none":
            sentences.append(
                tr(
                    "The continuous predictors were replaced by principal components ({rotation}).",
                    rotation=rotation,
                )
            )
        return " ".join(sentences)

    def absences(self) -> str:
        draw, count = self.record.get("recipe"), self.record["absences"]
        kind = describe_absences(self.record["absence_kind"])
        if not draw:
            return tr("Presences were contrasted with {count:,} {kind}.", count=count, kind=kind)
        text = tr(
            "We drew {count:,} {kind} by the '{method}' method, from cells that {rule}.",
            count=count,
            kind=kind,
            method=draw["method"],
            rule=Recipe(
                **{key: value for key, value in draw.items() if value is not None}
            ).describe(),
        )
        if (replicates := self.record["replicates"]) > 1:
            text += " " + tr("The draw was made {count} times.", count=replicates)
        if draw["bias"]:
            text += " " + tr(
                "Both the draw and the background followed the sampling bias ({source}).",
                source=self.cite("bias"),
            )
        if draw["combine"]:
            text += " " + tr(
                "Reliability was 1 minus a cell's environmental similarity to the presences "
                "({source}), with the predictors' similarities combined by the '{combine}' rule.",
                source=self.cite("similarity"),
                combine=draw["combine"],
            )
        if any(
            row["status"] == "chosen" and row["threshold"] == draw["threshold"]
            for row in self.record["sweep"]
        ):
            text += " " + tr(
                "That threshold was chosen by a sweep that scored each candidate on held-out "
                "presences, by sensitivity and the predictive efficiency index (PEI)."
            )
        return text

    def models(self) -> str:
        members = self.record["members"]
        sentences = [tr("We fitted: {models}.", models="; ".join(map(self._named, members)))]
        needs = {name: LEARNERS[name].needs for name in members if name in LEARNERS}
        on_background = [name for name, need in needs.items() if need == "background"]
        if on_background and self.record["absence_kind"] != "background":
            sentences.append(
                tr(
                    "For {models}, {count:,} background points took the place of the absences.",
                    models=", ".join(on_background),
                    count=self.record["background"],
                )
            )
        if WEIGHTED(self.settings) and "absences" in needs.values():
            sentences.append(
                tr(
                    "Presences and absences had equal total weight ({source}).",
                    source=self.cite("weights"),
                )
            )
        return " ".join(sentences)

    def joining(self) -> str:
        sentences = []
        if (cutoff := ensemble.SCORE_CUTOFF(self.settings)) is not None:
            sentences.append(
                tr(
                    "Only models with a held-out {score} above {cutoff:g} were kept.",
                    score=ensemble.ENSEMBLE_SCORE(self.settings),
                    cutoff=cutoff,
                )
            )
        if len(self.record["members"]) > 1:
            sentences.append(
                tr(
                    "Their predictions were rescaled to 0–1 and joined by {rule} ({source}).",
                    rule=tr(_JOINED_BY[ensemble.ENSEMBLE(self.settings)]),
                    source=self.cite("ensemble"),
                )
            )
        return " ".join(sentences)

    def validation(self) -> str:
        if not self.record["scores"]:
            return tr("The model was not validated, so it has no scores.")
        scheme = self.record["validation"]
        if VALIDATION(self.settings) == "spatial" and scheme != tr("leave-one-out"):
            scheme += f" ({self.cite('blocks')})"
        text = tr(
            "Validation used {scheme}, and tested held-out presences against {absences} by AUC, "
            "the true skill statistic (TSS; {tss}) and the continuous Boyce index ({boyce}).",
            scheme=scheme,
            absences=describe_absences(self.record["scores"][0]["tested_against"]),
            tss=self.cite("tss"),
            boyce=self.cite("boyce"),
        )
        if self.record.get("recipe") and self.record["absence_kind"] == "pseudo":
            text += " " + tr("Pseudo-absences were drawn again from each fold's presences.")
        return text + " " + tr("The final model was refitted to all the records.")

    def range_threshold(self) -> str:
        rule = ensemble.RANGE_RULE(self.settings)
        rules = {
            "max-tss": tr("which maximised TSS in training"),
            "adaptive": tr(
                "which maximised sensitivity minus a price on area that falls as the presences "
                "spread over more of the landscape"
            ),
            "sensitivity": tr(
                "which kept {share:.0%} of the training presences",
                share=ensemble.RANGE_SENSITIVITY(self.settings),
            ),
            "tenth-percentile": tr("the tenth percentile of the training presences"),
        }
        reason = rules.get(rule) or tr("chosen by the '{rule}' rule", rule=rule)
        if ensemble.RANGE_THRESHOLD(self.settings) is not None:
            reason = tr("a value set beforehand")
        return tr(
            "The range is where relative suitability reaches {threshold:.3g}, {reason}.",
            threshold=self.record["range_threshold"],
            reason=reason,
        )

    def software(self) -> str:
        return tr("The analysis used SDM Workbench {version} with seed {seed}.", **self.record)

    def model_settings(self) -> str:
        learners = [LEARNERS[name] for name in self.record["members"] if name in LEARNERS]
        options = dict.fromkeys(option for learner in learners for option in learner.options)
        values = ((option.key, option(self.settings)) for option in options)
        return "; ".join(f"{key}={value}" for key, value in values if value is not None)

    def _named(self, name: str) -> str:
        if name not in MODEL_TITLES:
            return name
        source = f"; {self.cite(name)}" if name in WORKS else ""
        return f"{tr(MODEL_TITLES[name])} ({name}{source})"
