"""Which raster stands for each of a model's predictors: by name, and never by position."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option
from ..rasters.layers import Layer
from ..sites import Predictor

MAPPING = Option(
    "MAPPING",
    later("Predictors matched by hand, as predictor=raster, separated by commas"),
    None,
    advanced=False,
    kind=str,
)
_BIOCLIM_SPELLINGS = (
    r"(?<=chelsa_)bio10_(\d\d?)(?:_land)?$",  # CHELSA 1.2, where bio10 means tenths of a degree
    r"^wc2(?:\.\d_[^_]+_bioc_.+)?_(\d\d?)$",  # bands of WorldClim's CMIP6 files
    r"(?<=^[a-z]{2}(?:26|45|60|85)bi[57]0)(\d\d?)$",  # WorldClim 1.4's futures
    r"(?<![a-z])bio(?:clim)?[_ .-]?(\d\d?)(?![\da-z]|\.\d)",
)


@dataclass(frozen=True)
class Match:
    predictor: Predictor
    status: str  # matched, mapped, static, missing or ambiguous
    candidates: tuple[Layer, ...] = ()

    @property
    def found(self) -> bool:
        return self.status not in ("missing", "ambiguous")

    @property
    def layer(self) -> Layer:
        """The raster, under the predictor's name and type."""
        name, categorical = self.predictor
        return replace(self.candidates[0], name=name, categorical=categorical)


def bioclim_number(name: str) -> int | None:
    """n, for any provider's spelling of BIOn."""
    for spelling in _BIOCLIM_SPELLINGS:
        if found := re.findall(spelling, name.casefold()):
            return int(found[0]) if len(found) == 1 and 1 <= int(found[0]) <= 19 else None
    return None


def without_bioclim(name: str) -> str:
    """The rest of a name that has a `bioclim_number`."""
    shortened = (re.sub(spelling, "", name, flags=re.I) for spelling in _BIOCLIM_SPELLINGS)
    return next(text for text in shortened if text != name)


def match_predictors(
    predictors: Sequence[Predictor],
    layers: Sequence[Layer],
    static: Sequence[Layer] = (),
    mapping: str | None = None,
) -> list[Match]:
    """A match for each predictor. `static` supplies only what `layers` lacks."""
    by_hand = _read_mapping(mapping or "", predictors, [layers, static])
    # A raster that one predictor has by name is not another's by a looser spelling.
    taken = {name.casefold() for name, _ in predictors}
    taken.update(layer.name.casefold() for found in by_hand.values() for layer in found)

    def match(predictor: Predictor) -> Match:
        searches = [("mapped", by_hand.get(predictor.name, []))]
        for status, pool in (("matched", layers), ("static", static)):
            alike = _spelt_like(predictor.name, pool)
            free = [layer for layer in alike if layer.name.casefold() not in taken]
            searches.append((status, _named(predictor.name, pool) or free))
        status, found = next((search for search in searches if search[1]), ("missing", []))
        return Match(predictor, "ambiguous" if len(found) > 1 else status, tuple(found))

    matches = [match(predictor) for predictor in predictors]
    uses = Counter(m.candidates for m in matches if m.status != "mapped" and m.found)
    return [replace(m, status="ambiguous") if uses[m.candidates] > 1 else m for m in matches]


def matched_layers(matches: Sequence[Match], offered: Sequence[Layer], job: Job) -> list[Layer]:
    """The raster of every predictor. Logs whatever is not a plain match by name."""
    for match in matches:
        if match.status == "ambiguous":
            raise InputError(ambiguity(match))
    if missing := [match.predictor.name for match in matches if not match.found]:
        raise InputError(
            tr(
                "The model needs {missing}, but the rasters are named {found}. Pair them in "
                "MAPPING ({example}=raster), or give layers that do not change, such as soil or "
                "terrain, in STATIC.",
                missing=", ".join(missing),
                found=", ".join(layer.name for layer in offered),
                example=missing[0],
            )
        )
    for match in matches:
        name, raster = match.predictor.name, match.candidates[0].name
        if match.status == "static":
            say = job.warn if bioclim_number(name) else job.note
            say(tr("{name} is held constant, from STATIC.", name=name))
        elif name.casefold() != raster.casefold():
            job.note(tr("{name} is read from {raster}.", name=name, raster=raster))
    return [match.layer for match in matches]


def ambiguity(match: Match) -> str:
    return tr(
        "It is not clear which raster is {name}: {rasters}. Choose in MAPPING, as {name}=raster.",
        name=match.predictor.name,
        rasters=", ".join(f"{c.name} ({Path(c.file.path).name})" for c in match.candidates),
    )


def _named(name: str, layers: Sequence[Layer]) -> list[Layer]:
    return [layer for layer in layers if layer.name.casefold() == name.casefold()]


def _spelt_like(name: str, layers: Sequence[Layer]) -> list[Layer]:
    def spelling(text: str) -> object:
        return bioclim_number(text) or re.sub(r"[\W_]+", "_", text.casefold())

    # The unnamed bands of bio.tif are called bio_1, bio_2…, which says only where they lie.
    return [
        layer
        for layer in layers
        if spelling(layer.name) == spelling(name)
        and (layer.described or layer.name != f"{Path(layer.file.path).stem}_{layer.band}")
    ]


def _read_mapping(
    text: str, predictors: Sequence[Predictor], pools: Sequence[Sequence[Layer]]
) -> dict[str, list[Layer]]:
    names = {name.casefold(): name for name, _ in predictors}
    pairs: dict[str, list[Layer]] = {}
    for entry in filter(str.strip, re.split(r"[,;\n]", text)):
        left, _, raster = (part.strip() for part in entry.partition("="))
        name = names.get(left.casefold())
        if not name or not raster or name in pairs:
            raise InputError(
                tr(
                    "MAPPING holds '{entry}'. Write predictor=raster, at most once for each of "
                    "the model's predictors: {names}.",
                    entry=entry.strip(),
                    names=", ".join(names.values()),
                )
            )
        found = (_named(raster, pool) or _in_file(raster, pool) for pool in pools)
        pairs[name] = next(filter(None, found), [])
        if not pairs[name]:
            raise InputError(
                tr(
                    "MAPPING names the raster '{raster}', but the rasters are named {found}.",
                    raster=raster,
                    found=", ".join(layer.name for pool in pools for layer in pool),
                )
            )
    return pairs


def _in_file(name: str, layers: Sequence[Layer]) -> list[Layer]:
    paths = [Path(layer.file.path) for layer in layers]
    return [layer for layer, p in zip(layers, paths) if name in (str(p), p.name, p.stem)]
