"""Running an experiment: every crossing of its factors, resumable after an interruption."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Union

import numpy as np

from ..absences.bias import Bias
from ..absences.region import Region
from ..chance import SEED
from ..errors import InputError
from ..evaluation.explanation import optimum_of
from ..evaluation.folds import TEST_SHARE
from ..fingerprint import fingerprint
from ..job import Job
from ..language import tr
from ..models.ensemble import needs_scores
from ..models.training import chosen_learners, train
from ..options import Settings, numbers_in
from ..rasters.landscape import Landscape
from ..rasters.layers import Layer
from ..rasters.stack import Stack
from ..records.locate import cells_of, on_data
from ..records.records import Records
from ..sites import Sites
from ..study import Study
from . import design
from .design import Design, Sample
from .species import generate
from .subjects import SCORES, Real, Virtual

Row = dict[str, Any]
Subject = Union[Virtual, Real]
MEASURES = (*SCORES, "esp_everywhere", "peak", "optimum")
COLUMNS: dict[str, type] = {
    "species": str,
    "replicate": int,
    **dict.fromkeys(design.FACTORS, str),
    "prevalence": float,
    "sample_size": int,
    **dict.fromkeys(MEASURES, float),
    "failure": str,
}


def virtual_subjects(landscape: Landscape, settings: Settings, job: Job) -> dict[str, Subject]:
    prevalences = numbers_in(design.PREVALENCES, settings)
    if not prevalences or not all(0 < own < 1 for own in prevalences):
        raise InputError(tr("PREVALENCES must lie between 0 and 1."))
    if 0 in numbers_in(design.SAMPLE_SIZES, settings):
        raise InputError(
            tr("SAMPLE_SIZES can be 0 only for real records. Give numbers of presences.")
        )
    wanted = list(
        enumerate(own for own in prevalences for _ in range(design.SPECIES_COUNT(settings)))
    )

    def make(item: tuple[int, float]) -> Virtual:
        species = generate(
            landscape, {**settings, "PREVALENCE": item[1]}, job.within_worker(), item[0]
        )
        return Virtual(species, item[1], landscape.stack)

    return {f"virtual {number}": own for number, own in enumerate(job.map(make, wanted), 1)}


def real_subjects(
    stack: Stack,
    records: Mapping[str, Records],
    tests: Mapping[str, Records] | None,
    settings: Settings,
    job: Job,
) -> dict[str, Subject]:
    """Both mappings are by species. Absent records only ever test."""

    def sites(own: Records) -> Sites:
        return on_data(cells_of(own, stack.grid), stack, job)[0]

    subjects: dict[str, Subject] = {}
    for name, own in records.items():
        survey = (
            own if tests is None else tests.get(name, tests.get("") if len(records) == 1 else None)
        )
        if survey is None:
            raise InputError(
                tr(
                    "TEST_RECORDS has no records of {species}. Add some, or set SPECIES.",
                    species=name,
                )
            )
        held = None if tests is None else sites(survey[~survey.absent])
        absences = sites(survey[survey.absent]) if survey.absent.any() else None
        subjects[name] = Real(sites(own[~own.absent]), held, absences, TEST_SHARE(settings))
    return subjects


@dataclass
class Experiment:
    subjects: dict[str, Subject]
    training: dict[str, Landscape]  # by the name of the area
    testing: Landscape
    effort: Layer | None
    settings: Settings
    _shuffled: dict[tuple[int, str], Landscape] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._lock, predictors = threading.Lock(), self.testing.stack.predictors
        self.design = Design.of(
            self.settings, predictors, list(self.subjects), list(self.training), bool(self.effort)
        )
        for own in self.design.models.values():
            chosen_learners(own)
        methods = set(design.METHODS(self.settings))
        if "target-group" in methods or ("bias" in methods and not self.effort):
            raise InputError(
                tr(
                    "In an experiment, METHODS can follow a bias only as 'bias', with a BIAS "
                    "raster."
                )
            )
        wanted = design.OPTIMUM_OF(self.settings)
        if wanted and wanted not in (predictor.name for predictor in predictors):
            raise InputError(tr("OPTIMUM_OF is '{name}', which is not a predictor.", name=wanted))

    def run(self, progress_folder: Path, job: Job) -> list[Row]:
        """Each finished sample is noted in the folder, and the notes go once all are done."""
        areas = {name: (own.stack, own.pool) for name, own in self.training.items()}
        effort = self.testing.stack.beside(self.effort, job) if self.effort else None
        key = fingerprint(
            self.settings, self.subjects, areas, self.testing.stack, self.testing.pool, effort
        )
        progress_folder.mkdir(parents=True, exist_ok=True)
        self.journal = progress_folder / f"experiment-{key}.jsonl"
        done: dict[int, list[Row]] = {}
        for line in self.journal.read_text("utf-8").splitlines() if self.journal.exists() else ():
            with suppress(ValueError):  # a line that a kill cut short
                done.update([json.loads(line)])
        samples = self.design.samples
        if done:
            job.note(
                tr(
                    "Resuming: {done:,} of {total:,} samples are already done.",
                    done=len(done),
                    total=len(samples),
                )
            )
        waiting = [index for index in range(len(samples)) if index not in done]
        results = job.map(lambda index: self._rows(samples[index], job.within_worker()), waiting)
        with self.journal.open("a", encoding="utf-8") as journal:
            for index, rows in zip(waiting, results):
                done[index] = rows
                print("\n" + json.dumps([index, rows]), file=journal, flush=True)
        table = [row for index in range(len(samples)) for row in done[index]]
        if failed := [row["failure"] for row in table if row["failure"]]:
            text = tr(
                "{count:,} of {total:,} fits failed. The first: {reason}",
                count=len(failed),
                total=len(table),
                reason=failed[0],
            )
            if len(failed) == len(table):
                self.journal.unlink()
                raise InputError(text)
            job.warn(text)
        return table

    def _landscape(self, sample: Sample, job: Job) -> Landscape:
        """Each replicate draws from its own shuffle. Samples come in order, so few are kept."""
        key = (sample.replicate, sample.training_area)
        with self._lock:
            if key not in self._shuffled:
                self._shuffled = dict(list(self._shuffled.items())[-2:])
                self._shuffled[key] = self.training[key[1]].reshuffled(key[0], None, job)
            return self._shuffled[key]

    def blank_rows(self, sample: Sample) -> list[Row]:
        blank = {**sample._asdict(), **dict.fromkeys(MEASURES, np.nan), "failure": ""}
        blank["prevalence"] = self.subjects[sample.species].prevalence
        return [
            {**blank, **levels, "model": name}
            for levels, _ in self.design.draws
            for name in self.design.models
        ]

    def _rows(self, sample: Sample, job: Job) -> list[Row]:
        subject, plan, rows = self.subjects[sample.species], self.design, self.blank_rows(sample)
        landscape, (kept, reduction) = (
            self._landscape(sample, job),
            plan.predictor_sets[sample.predictors],
        )
        full = landscape.stack
        bias = Bias.of_raster(full, self.effort, job) if self.effort else None
        key = (sample.species, 0 if design.SAME_PRESENCES(self.settings) else sample.replicate)
        sampling = bias if sample.sampling == "biased" else None
        try:
            presences, test = subject.trial(
                self.training[sample.training_area],
                self.testing,
                sample.sample_size,
                sampling,
                key,
                job,
            )
        except InputError as error:
            return [{**row, "failure": str(error)} for row in rows]
        if len(kept) < len(full.layers):
            stack = Stack([full.layers[index] for index in kept], full.grid, full.area)
            landscape = replace(
                landscape,
                stack=stack,
                pool=replace(landscape.pool, values=landscape.pool.values[kept]),
            )
            presences = replace(presences, values=presences.values[kept])
        unfilled = iter(rows)
        for levels, drawing in plan.draws:
            settings = {
                **self.settings,
                **reduction,
                **drawing,
                "REPLICATES": 1,
                "SEED": SEED(self.settings) + sample.replicate,
            }
            study = Study(
                Region(landscape, bias if levels["method"] == "bias" else None), presences, settings
            )
            data = None
            for model_settings, row in zip(plan.models.values(), unfilled):
                chosen = {**settings, **model_settings}
                try:
                    data = data or study.training_set(study.draw(job)[0], job)
                    model = train(
                        data,
                        {**chosen, "VALIDATION": "split" if needs_scores(chosen) else "none"},
                        job,
                    ).model
                except InputError as error:
                    row["failure"] = str(error)
                    continue
                row.update(
                    test.score(model, [full.predictors.index(p) for p in model.predictors], job)
                )
                row["optimum"] = optimum_of(model, design.OPTIMUM_OF(settings), job)
        return rows
