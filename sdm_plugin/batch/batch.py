"""A batch: a folder for each species, kept only while it answers to the same inputs."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..evaluation.metrics import SCORE_NAMES
from ..fingerprint import fingerprint
from ..job import Job
from ..language import later, tr
from ..options import Option
from ..outputs import Outputs
from ..rasters.layers import RasterFile, only_band
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import RasterOutput, write_rasters
from ..records.locate import cells_of, on_data, refuse_swapped
from ..records.records import Records
from .cluster import Setting, on_cluster
from .modelling import FILES, Row, Species, model_group

SCHEDULER = Option(
    "SCHEDULER", later("Address of a Dask scheduler (threads if not set)"), None, kind=str
)
OTHERS_AS_TARGET_GROUP = Option(
    "OTHERS_AS_TARGET_GROUP",
    later("Use the other species as the target group"),
    False,
    advanced=False,
)
SUMMARY_COLUMNS: dict[str, type] = {
    "species": str,
    "folder": str,
    "presences": int,
    **dict.fromkeys((*map(str.lower, SCORE_NAMES), "range_km2"), float),
    "failure": str,
    "warnings": str,
}
MOST_SPECIES = 20_000
_GROUP = 12  # species mapped in one pass, and the most that a kill can cost
_SUMMED = 50  # range maps open at once
_DONE = "done.json"


def locate_species(
    records: Mapping[str, Records], everyone: Records, stack: Stack, job: Job
) -> list[Species]:
    """Each species' distinct cells, from one reading of the rasters."""
    if len(records) > MOST_SPECIES:
        raise InputError(
            tr("A batch takes at most {most:,} species. Split the file.", most=MOST_SPECIES)
        )
    cells = cells_of(everyone, stack.grid)
    sites, usable = on_data(cells, stack, job)
    if usable.mean() < 0.5:
        refuse_swapped(everyone, int(usable.sum()), stack, job)
    job.note(
        tr(
            "{count:,} species; {usable:,} of {total:,} records lie on the rasters.",
            count=len(records),
            usable=int(usable.sum()),
            total=len(usable),
        )
    )
    species = []
    for name, own in records.items():
        rows = own.row[~own.absent]
        species.append(
            Species(name, sites[np.searchsorted(sites.ids, np.unique(cells[rows[usable[rows]]]))])
        )
    return species


def folder_name(species: str) -> str:
    """Plain for a plain binomial. Anything else gains a digest, so that no two names collide."""
    if re.fullmatch(r"[A-Z][a-z]+ [a-z0-9]+|[a-z]{1,2}\d+", species):
        return species.replace(" ", "_")
    return re.sub(r"\W+", "_", species)[:50] + "-" + fingerprint(species, versioned=False)[:8]


@dataclass
class Batch:
    setting: Setting
    folder: Path
    styles: Mapping[str, str]  # further files for every species, by name

    def run(self, species: Sequence[Species], address: str | None, job: Job) -> list[Row]:
        region = self.setting.region(job.part(0, 0.03))
        effort = self.setting.effort and self.setting.training.beside(self.setting.effort, job)
        shared = fingerprint(self.setting, region.landscape.pool, effort)
        self._keys = {own.name: fingerprint(shared, own) for own in species}
        rows = {own.name: row for own in species if (row := self._finished(own))}
        if rows:
            job.note(
                tr("{count:,} species are already done, from the same inputs.", count=len(rows))
            )
        waiting, job = [own for own in species if own.name not in rows], job.part(0.03, 1)
        self.folder.mkdir(parents=True, exist_ok=True)
        for leftover in self.folder.glob(".sdm-work-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        if address and waiting:
            for own, row, files in on_cluster(address, self.setting, region, waiting, job):
                rows[own.name] = self._publish(own, row, files, job)
            waiting = []
        for start in range(0, len(waiting), _GROUP):
            group = waiting[start : start + _GROUP]
            part = job.part(start / len(waiting), (start + len(group)) / len(waiting))
            with ExitStack() as scratch:
                folders = [
                    Path(
                        scratch.enter_context(
                            tempfile.TemporaryDirectory(prefix=".sdm-work-", dir=self.folder)
                        )
                    )
                    for _ in group
                ]
                found = model_group(
                    region, self.setting.mapped, group, folders, self.setting.settings, part
                )
                for own, row, folder in zip(group, found, folders):
                    paths = {name: folder / name for name in FILES}
                    rows[own.name] = self._publish(own, row, paths, job)
        blank = {key: "" if kind is str else None for key, kind in SUMMARY_COLUMNS.items()}
        table = [{**blank, **rows[own.name]} for own in species]
        if all(row["failure"] for row in table):
            raise InputError(tr("No species could be modelled. {species}: {failure}", **table[0]))
        return table

    def richness(self, rows: Sequence[Row], path: Path | None, job: Job) -> float:
        """Write the number of species whose range covers each cell, and return the highest."""

        def add_up(tile: Tile) -> tuple[list[np.ndarray], float]:
            # A class that one species' model never met must not blank the others' count.
            tile.places = np.flatnonzero(np.logical_or.reduce(tile.valid_by_layer))
            counts = sum(
                (own * valid).take(tile.places).astype(float)
                for own, valid in zip(tile.stored, tile.valid_by_layer)
            )
            return [np.asarray(counts)], float(np.max(counts, initial=0))

        maps = [self.folder / row["folder"] / "range.tif" for row in rows if not row["failure"]]
        with tempfile.TemporaryDirectory(prefix=".sdm-work-", dir=self.folder) as scratch:
            so_far: list[Path] = []
            for start in range(0, len(maps), _SUMMED):
                layers = [
                    only_band(RasterFile(str(own)), "range")
                    for own in (*so_far, *maps[start : start + _SUMMED])
                ]
                so_far, last = [Path(scratch, f"{start}.tif")], start + _SUMMED >= len(maps)
                stack, output = (
                    Stack(layers, layers[0].grid),
                    RasterOutput("richness", path if last else so_far[0]),
                )
                _, highest = write_rasters(
                    stack,
                    add_up,
                    [output],
                    job.part(start / len(maps), min(1, (start + _SUMMED) / len(maps))),
                )
                stack.close()
        return max(highest)

    def _finished(self, species: Species) -> Row | None:
        folder = self.folder / folder_name(species.name)
        try:
            done = json.loads((folder / _DONE).read_text("utf-8"))
            intact = done["files"] == [fingerprint((folder / name).read_bytes()) for name in FILES]
            return done["row"] if intact and done["key"] == self._keys[species.name] else None
        except (OSError, ValueError, KeyError):
            return None

    def _publish(
        self, species: Species, row: Row, files: Mapping[str, Path | bytes], job: Job
    ) -> Row:
        if "failure" in row:
            job.warn(tr("{species} failed: {failure}", **row))
            return row
        row, digests = {**row, "folder": folder_name(species.name)}, []
        with Outputs() as outputs:
            for name in FILES:
                content = files[name]
                content = content.read_bytes() if isinstance(content, Path) else content
                outputs.stage(self.folder / row["folder"] / name).write_bytes(content)
                digests.append(fingerprint(content))
            done = json.dumps({"key": self._keys[species.name], "files": digests, "row": row})
            for name, text in {**self.styles, _DONE: done}.items():
                outputs.stage(self.folder / row["folder"] / name).write_text(text, "utf-8")
        return row
