"""Output files that appear whole and together, or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from types import TracebackType

from .errors import InputError
from .language import tr

# Statistics, overviews, indexes and journals that describe a file's former contents.
STALE_ENDINGS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm")
STALE_SHAPEFILE_SUFFIXES = (".qix", ".sbn", ".sbx", ".prj", ".qpj")


class Outputs:
    """Stages files beside their destinations, and moves them in if the block succeeds."""

    def __init__(self) -> None:
        self._inputs: list[tuple[Path, str]] = []
        self._layers: list[tuple[Path, str]] = []
        self._folders: dict[Path, Path] = {}

    def protect(self, path: str | Path, layer: str = "") -> None:
        """Declare an input, which no output may replace."""
        self._inputs.append((Path(path), layer.casefold()))
        self._refuse_overwritten_inputs()

    def claim_layer(self, path: str | Path, layer: str) -> None:
        """Declare an output that is one layer of a file. The file's other layers may be inputs."""
        self._layers.append((Path(path), layer.casefold()))
        self._refuse_overwritten_inputs()

    def stage(self, destination: str | Path) -> Path:
        """Where to write `destination`. Files written beside that path go with it."""
        target = Path(destination).resolve()
        if target in self._folders:
            raise InputError(
                tr("Two outputs are both {path}. Give each its own file.", path=destination)
            )
        if target.is_dir():
            raise InputError(tr("{path} is a folder. Give a file name.", path=destination))
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            self._folders[target] = Path(tempfile.mkdtemp(prefix=".sdm-", dir=target.parent))
        except OSError as error:
            raise _unwritable(target, error) from error
        self._refuse_overwritten_inputs()
        return self._folders[target] / target.name

    def __enter__(self) -> Outputs:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None:
                self._publish()
        finally:
            for folder in self._folders.values():
                shutil.rmtree(folder, ignore_errors=True)

    def _refuse_overwritten_inputs(self) -> None:
        for target, layer in [*((path, "") for path in self._folders), *self._layers]:
            inputs = (path for path, own in self._inputs if layer in ("", own))
            if target.exists() and any(p.exists() and p.samefile(target) for p in inputs):
                raise InputError(
                    tr("{path} is both an input and an output. Choose another output.", path=target)
                )

    def _publish(self) -> None:
        """Old files are set aside first, so that one locked file undoes all the moves."""
        moved: list[tuple[Path, Path]] = []
        for target, folder in self._folders.items():
            new = sorted(folder.iterdir())
            if not new:
                continue
            old = {target.with_name(path.name) for path in new}
            old.update(target.with_name(target.name + ending) for ending in STALE_ENDINGS)
            if target.suffix.lower() == ".shp":
                old.update(target.with_suffix(suffix) for suffix in STALE_SHAPEFILE_SUFFIXES)
            moves = [(path, folder / f"{path.name}.old") for path in old if path.is_file()]
            moves += [(path, target.with_name(path.name)) for path in new]
            try:
                for source, destination in moves:
                    os.replace(source, destination)
                    moved.append((source, destination))
            except OSError as error:
                for source, destination in reversed(moved):
                    os.replace(destination, source)
                raise _unwritable(target, error) from error


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        tr(
            "Cannot write {path} ({reason}). Close it wherever it is open, or choose another path.",
            path=path,
            reason=error.strerror,
        )
    )
