"""Principal components of the correlation matrix, optionally with Kaiser's varimax rotation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option
from ..sites import Predictor
from .selection import correlations, varying

PCA = Option(
    "PCA",
    later("Replace the predictors by principal components"),
    "none",
    choices=("none", "unrotated", "varimax"),
)
PCA_AXES = Option("PCA_AXES", later("Number of components (0 for eigenvalues above 1)"), 0, 0, 200)


@dataclass(frozen=True)
class Components:
    """Scores are weights · values + offsets: uncorrelated, with a variance of 1."""

    weights: np.ndarray  # (axes, predictors); zero for categorical and constant ones
    offsets: np.ndarray
    names: list[str]  # of the predictors that take part
    loadings: np.ndarray  # (names, axes)
    eigenvalues: np.ndarray  # all of them, before rotation

    @property
    def axes(self) -> list[str]:
        return [f"PC{number}" for number in range(1, len(self.weights) + 1)]

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.weights @ values + self.offsets[:, None]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"predictor": n, **dict(zip(self.axes, own))}
            for n, own in zip(self.names, self.loadings.tolist())
        ]


def principal_components(
    predictors: Sequence[Predictor], values: np.ndarray, count: int, rotate: bool, job: Job
) -> Components:
    """A `count` of 0 keeps the components whose eigenvalue exceeds 1."""
    usable = varying(predictors, values)
    eigenvalues, vectors = (own[..., ::-1] for own in np.linalg.eigh(correlations(values[usable])))
    rank = int((eigenvalues > 1e-9).sum())
    count = count or max(1, int((eigenvalues > 1).sum()))
    if count > rank:
        raise InputError(
            tr(
                "The continuous predictors span only {rank} dimensions, too few for {count} "
                "components. Ask for fewer, or add predictors.",
                rank=rank,
                count=count,
            )
        )
    spread = np.sqrt(eigenvalues[:count])
    rotation = varimax(vectors[:, :count] * spread) if rotate else np.eye(count)
    loadings = vectors[:, :count] * spread @ rotation
    order = np.argsort(-(loadings**2).sum(axis=0), kind="stable")
    signs = np.sign(loadings[np.abs(loadings).round(12).argmax(axis=0), range(count)])
    loadings, rotation = (loadings * signs)[:, order], (rotation * signs)[:, order]
    weights = np.zeros((count, len(predictors)))
    weights[:, usable] = (vectors[:, :count] / spread @ rotation).T / values[usable].std(
        axis=1, ddof=1
    )
    job.note(
        tr(
            "{count} principal components hold {share:.1%} of the variance of {total} predictors.",
            count=count,
            share=eigenvalues[:count].sum() / len(usable),
            total=len(usable),
        )
    )
    names = [predictors[index].name for index in usable]
    return Components(weights, -weights @ values.mean(axis=1), names, loadings, eigenvalues.clip(0))


def varimax(loadings: np.ndarray) -> np.ndarray:
    """The rotation that best separates the predictors among the axes."""
    rows = loadings / np.linalg.norm(loadings, axis=1, keepdims=True).clip(1e-12)
    rotation, criterion = np.eye(rows.shape[1]), 0.0
    for _ in range(1000 if rows.shape[1] > 1 else 0):
        turned = rows @ rotation
        left, singular, right = np.linalg.svd(
            rows.T @ (turned**3 - turned * (turned**2).mean(axis=0))
        )
        rotation = left @ right
        if singular.sum() <= criterion * (1 + 1e-6):
            break
        criterion = singular.sum()
    return rotation
