"""Algorithms chained by their outputs: what the wizard runs and the modeller files hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.core import QgsProcessingModelChildParameterSource as ChildSource
from qgis.PyQt.QtCore import QPointF


class Link(NamedTuple):
    """An output of an earlier step."""

    step: str
    output: str


@dataclass(frozen=True)
class Asked:
    """An input of the whole chain, defined like the first parameter that takes it."""

    name: str
    label: str = ""


@dataclass(frozen=True)
class Step:
    name: str
    algorithm: str
    values: dict[str, Any]  # plain values, a Link, several in a tuple, or Asked
    files: dict[str, str] = field(default_factory=dict)  # the file name of each output wanted
    title: str = ""

    @property
    def links(self) -> list[Link]:
        return [value for value in self.values.values() if isinstance(value, Link)]


def registered(algorithm: str) -> QgsProcessingAlgorithm:
    return QgsApplication.processingRegistry().algorithmById(algorithm)


def taken_by(algorithm: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values` that are inputs of the algorithm."""
    definitions = registered(algorithm).parameterDefinitions()
    keys = {definition.name() for definition in definitions if not definition.isDestination()}
    return {key: value for key, value in values.items() if key in keys}


def as_model(
    name: str, steps: Sequence[Step], results: Mapping[Link, str]
) -> QgsProcessingModelAlgorithm:
    """`results` labels the outputs that the model offers. They are addressed as step:label."""
    model = QgsProcessingModelAlgorithm()
    # Loaded, not constructed, so that later versions of QGIS name the outputs as 3.22 does.
    model.loadVariant({"model_name": name, "model_group": "SDM Workbench"})
    for row, step in enumerate(steps):
        child = QgsProcessingModelChildAlgorithm(step.algorithm)
        child.setChildId(step.name)
        child.setDescription(step.title or child.algorithm().displayName())
        child.setPosition(QPointF(450 + 60 * (row % 4), 80 + 130 * row))
        for key, value in step.values.items():
            if isinstance(value, Asked) and not model.parameterDefinition(value.name):
                _add_input(model, value, child.algorithm().parameterDefinition(key).clone())
            child.addParameterSources(key, _sources(value))
        outputs = {}
        for link, label in results.items():
            if link.step == step.name:
                output = outputs[label] = QgsProcessingModelOutput(label, label)
                output.setChildId(step.name)
                output.setChildOutputName(link.output)
                output.setMandatory(any(link in other.links for other in steps))
                output.setPosition(QPointF(900, 40 + 130 * row + 36 * len(outputs)))
        child.setModelOutputs(outputs)
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    return model


def _add_input(model: QgsProcessingModelAlgorithm, asked: Asked, definition: Any) -> None:
    definition.setName(asked.name)
    definition.setDescription(asked.label or definition.description())
    component = QgsProcessingModelParameter(asked.name)
    component.setPosition(QPointF(130, 60 + 70 * len(model.parameterComponents())))
    model.addModelParameter(definition, component)


def _sources(value: Any) -> list[ChildSource]:
    if isinstance(value, Link):
        return [ChildSource.fromChildOutput(*value)]
    if isinstance(value, tuple):
        return [ChildSource.fromChildOutput(*link) for link in value]
    if isinstance(value, Asked):
        return [ChildSource.fromModelParameter(value.name)]
    return [ChildSource.fromStaticValue(value)]
