"""A finished run as files to keep: its results, a modeller file and qgis_process commands."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Callable

from ..processing_provider.chain import Link, Step, as_model
from ..sdm_plugin.errors import InputError
from ..sdm_plugin.language import tr
from ..sdm_plugin.outputs import Outputs
from .background import Feedback
from .plan import in_few_calls, leading_to
from .session import Session
from .sources import each_of, file_name

_RESULTS = {
    Link("fit", "MODEL"): "Model",
    Link("map", "OUTPUT"): "Suitability",
    Link("map", "RANGE"): "Range",
    Link("report", "REPORT"): "Report",
    Link("future", "OUTPUT"): "Projected suitability",
    Link("change", "OUTPUT"): "Range change",
}


class Export:
    """The run as it stands now. Its methods may then be called from any thread."""

    def __init__(self, session: Session, for_projection: bool = False) -> None:
        self._scratch = session.folder
        projecting = [name for name in ("future", "change") if session.outcome(name)]
        # A saved model's projection stands alone: it owes nothing to the study's other pages.
        alone = for_projection and "SAVED_MODEL" in session.choices
        if "SAVED_MODEL" in session.choices and not alone:
            projecting = []
        self._steps = leading_to(session.steps, *([] if alone else ["report"]), *projecting)
        self._calls = self._steps if alone else in_few_calls(session.choices, bool(projecting))
        self._files = [
            Path(outcome.results[key])
            for step in (self._steps if alone else [session.steps["check"], *self._steps])
            if (outcome := session.outcome(step.name))
            for key in step.files
            if key != "FIGURES"
        ]
        report = session.steps["report"]
        printing = replace(report, values={**report.values, "FIGURE_FORMATS": ["svg", "png"]})
        self._print_figures = None if alone else session.work_for(printing)
        inputs = [item for item in each_of(session.choices.values()) if isinstance(item, str)]
        self._temporary = [Path(p) for p in inputs if Path(p).is_relative_to(self._scratch)]
        self.set_in_project = [Path(p).name for p in inputs if session.sources.settings_of(p)]

    def commands(self, moved: Mapping[str, str] | None = None) -> str:
        """One line for each call. Results go to a folder `rerun` in the working directory."""
        steps = _with_inputs(self._calls, moved or {})
        paths = {
            Link(step.name, key): f"rerun/{name}"
            for step in steps
            for key, name in step.files.items()
        }
        lines = []
        for step in steps:
            values = {k: paths[v] if isinstance(v, Link) else v for k, v in step.values.items()}
            values.update({key: paths[Link(step.name, key)] for key in step.files})
            pairs = [
                quoted(f"{key}={str(item).lower() if isinstance(item, bool) else item}")
                for key, value in values.items()
                for item in each_of([value])
            ]
            lines.append(" ".join(["qgis_process", "run", step.algorithm, "--", *pairs]))
        return "\n".join(lines) + "\n"

    def write_model(self, path: Path, moved: Mapping[str, str] | None = None) -> Path:
        """Inputs that exist only in the temporary folder are copied beside it."""
        if moved is None:
            moved = self._keep_inputs(lambda: _new_folder(path.parent, f"{path.stem}_inputs"))
        model = as_model(path.stem, _with_inputs(self._steps, moved), _RESULTS)
        with Outputs() as outputs:
            if not model.toFile(str(outputs.stage(path))):
                raise InputError(tr("Cannot write {path}. Choose another folder.", path=path))
        return path

    def save(self, parent: Path, title: str, feedback: Feedback) -> tuple[Path, dict[str, str]]:
        """Everything, in a new folder so that nothing is replaced. Says where each result went."""
        printed = self._print_figures(feedback) if self._print_figures else None
        folder = _new_folder(parent, file_name(title))
        if printed:
            shutil.unpack_archive(printed.results["FIGURES"], folder / "figures")
        for path in self._files:
            for file in (path, path.with_suffix(".qml")):
                if file.exists():
                    _copy(file, folder)
        moved = self._keep_inputs(lambda: _new_folder(folder, "inputs"))
        self.write_model(folder / "study.model3", moved)
        (folder / "command.txt").write_text(self.commands(moved), encoding="utf-8")
        return folder, {str(path): str(folder / path.name) for path in self._files}

    def _keep_inputs(self, make_folder: Callable[[], Path]) -> dict[str, str]:
        if not self._temporary:
            return {}
        folder, moved = make_folder(), {}
        for path in filter(Path.exists, dict.fromkeys(self._temporary)):
            clashes = (folder / path.name).exists()
            moved[str(path)] = str(_copy(path, _new_folder(folder, "more") if clashes else folder))
        return moved


def quoted(argument: str, windows: bool = sys.platform == "win32") -> str:
    """For sh; or for cmd, where % expands even between quotation marks."""
    if not windows:
        return shlex.quote(argument)
    parts = (re.sub(r'(\\+)("|$)', r"\1\1\2", part) for part in argument.split("%"))
    return "^%".join('"' + part.replace('"', '""') + '"' for part in parts)


def _copy(path: Path, folder: Path) -> Path:
    return Path(shutil.copyfile(path, folder / path.name))


def _new_folder(parent: Path, name: str) -> Path:
    names = (name if number == 1 else f"{name}_{number}" for number in count(1))
    folder = next(parent / own for own in names if not os.path.lexists(parent / own))
    folder.mkdir()
    return folder


def _with_inputs(steps: Sequence[Step], moved: Mapping[str, str]) -> list[Step]:
    def placed(value: Any) -> Any:
        return list(map(placed, value)) if isinstance(value, list) else moved.get(value, value)

    return [replace(s, values={k: placed(v) for k, v in s.values.items()}) for s in steps]
