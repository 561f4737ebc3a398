"""The base of every algorithm, and the one place where the engine's errors become QGIS's."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
)
from qgis.PyQt.QtGui import QIcon

from ..sdm_plugin.errors import Cancelled, InputError
from ..sdm_plugin.job import Job, Message, serial_blas
from ..sdm_plugin.language import later, tr
from ..sdm_plugin.options import Option
from ..sdm_plugin.outputs import Outputs
from ..sdm_plugin.presets import with_preset
from ..sdm_plugin.report.page import shown
from .destinations import Destinations
from .inputs import Inputs
from .parameters import THREADS, Parameter, from_option
from .values import flattened, option_value

ICON = str(Path(__file__).with_name("icon.svg"))
# Numbered, because the toolbox sorts its groups by name.
GROUPS = {
    "workflow": later("0 Whole studies"),
    "data": later("1 Records and predictors"),
    "absences": later("2 Pseudo-absences"),
    "models": later("3 Models and maps"),
    "evaluation": later("4 Evaluation"),
    "climate": later("5 Climate and range change"),
    "experiments": later("6 Virtual species and experiments"),
}


@dataclass
class Run:
    inputs: Inputs
    outputs: Destinations
    settings: dict[str, Any]
    job: Job
    chosen: set[str]  # the settings that the user gave

    def announce(self, numbers: dict[str, float]) -> None:
        """Return numbers, and log them too for those who run the dialog."""
        self.outputs.numbers(numbers)
        self.job.note(", ".join(f"{key} {shown(value)}" for key, value in numbers.items()))


class Algorithm(QgsProcessingAlgorithm):
    NAME: ClassVar[str]
    TITLE: ClassVar[str]
    GROUP: ClassVar[str]
    HELP: ClassVar[str]
    OPTIONS: ClassVar[Sequence[Option]] = ()
    NUMBERS: ClassVar[Sequence[str]] = ()  # numeric outputs

    def input_parameters(self) -> list[Parameter]:
        raise NotImplementedError

    def output_parameters(self) -> list[Parameter]:
        return []

    def compute(self, run: Run) -> None:
        raise NotImplementedError

    def name(self) -> str:
        return self.NAME

    def displayName(self) -> str:
        return tr(self.TITLE)

    def group(self) -> str:
        return tr(GROUPS[self.GROUP])

    def groupId(self) -> str:
        return self.GROUP

    def shortHelpString(self) -> str:
        return tr(self.HELP)

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        options = [from_option(option) for option in (*self.OPTIONS, THREADS)]
        for parameter in (*self.input_parameters(), *options, *self.output_parameters()):
            self.addParameter(parameter)
        for key in self.NUMBERS:
            self.addOutput(QgsProcessingOutputNumber(key, key))

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """Replaces QGIS's check, which loads every layer and names no remedy."""
        try:
            self._settings(parameters, context)
        except InputError as error:
            return False, str(error)
        return True, ""

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        feedback = feedback or QgsProcessingFeedback()
        try:
            # Models and background tasks skip checkParameterValues.
            settings = self._settings(parameters, context)
            job = _job(option_value(THREADS, parameters.get("THREADS"), context), feedback)
            for key in parameters:
                if key.isupper() and self.parameterDefinition(key) is None:
                    job.warn(
                        tr("{key} is not a parameter of this algorithm and is ignored.", key=key)
                    )
            with serial_blas(), Outputs() as files, ExitStack() as cleanup:
                outputs = Destinations(self, parameters, context, job, files)
                inputs = Inputs(self, parameters, context, job, files, cleanup)
                chosen = self._chosen(parameters, settings)
                self.compute(Run(inputs, outputs, with_preset(settings, chosen, job), job, chosen))
                job.advance(1)
                return outputs.written()
        except Cancelled:
            raise QgsProcessingException(tr("Cancelled. No output was changed.")) from None
        except (InputError, OSError) as error:
            raise QgsProcessingException(str(error)) from None

    def _chosen(self, parameters: dict[str, Any], settings: dict[str, Any]) -> set[str]:
        """Dialogs and models send every parameter, so there only a change counts as a choice."""
        sends_all = all(option.key in parameters for option in self.OPTIONS)
        return {
            option.key
            for option in self.OPTIONS
            if settings[option.key] != option.default
            or (option.key in parameters and not sends_all)
        }

    def _settings(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> dict[str, Any]:
        for definition in self.parameterDefinitions():
            optional = definition.flags() & Parameter.Flag.FlagOptional
            if not optional and not flattened(parameters.get(definition.name()), context):
                raise InputError(
                    tr(
                        "{key} ({label}) is required.",
                        key=definition.name(),
                        label=definition.description(),
                    )
                )
        return {o.key: option_value(o, parameters.get(o.key), context) for o in self.OPTIONS}


def _job(threads: int, feedback: QgsProcessingFeedback) -> Job:
    def tell(message: Message) -> None:
        (feedback.pushWarning if message.warning else feedback.pushInfo)(message.text)

    return Job(
        threads, lambda fraction: feedback.setProgress(100 * fraction), tell, feedback.isCanceled
    )
