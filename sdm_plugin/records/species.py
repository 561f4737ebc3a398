"""Which rows belong to which species."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr

# A Latin binomial, alone or followed by an author or a lower rank.
_BINOMIAL = re.compile(
    r"([A-Z][a-z]+ (?!(?:spp?|cf|aff|x)\b)[a-z-]{3,})(?:$| [(A-Z]| (?:subsp|ssp|var|f|forma)\b)"
)
_LISTED = 12


def species_of(labels: np.ndarray) -> dict[str, str]:
    """Map each label to its species, whatever its case, author or subspecies."""
    tidy = {
        label: " ".join(label.replace("_", " ").split())
        for label, _ in Counter(labels).most_common()
    }
    latin = {m[1].casefold(): m[1] for m in map(_BINOMIAL.match, tidy.values()) if m}
    first_spelling: dict[str, str] = {}
    return {
        label: latin.get(" ".join(name.casefold().split()[:2]))
        or first_spelling.setdefault(name.casefold(), label)
        for label, name in tidy.items()
    }


def rows_of_species(labels: np.ndarray, wanted: str, table: str, job: Job) -> np.ndarray:
    """The rows of the `wanted` species, or all rows if there is only one."""
    species = species_of(np.append(labels, wanted) if wanted else labels)
    counts = Counter(labels)
    totals: Counter[str] = Counter()
    for label, count in counts.items():
        if label:
            totals[species[label]] += count
    listing = ", ".join(f"{name} ({count})" for name, count in totals.most_common(_LISTED))
    if not wanted and len(totals) > 1:
        raise InputError(
            tr(
                "{table} holds {count} species, such as {listing}. Choose one with SPECIES, or set "
                "POOL_SPECIES to model them together.",
                table=table,
                count=len(totals),
                listing=listing,
            )
        )
    chosen = set(counts)
    if wanted:
        chosen = {label for label in counts if species[label] == species[wanted]}
        if wanted.casefold().replace("_", " ") != species[wanted].casefold().replace("_", " "):
            # A subspecies was asked for, so its siblings stay out.
            chosen = {label for label in chosen if label.casefold().startswith(wanted.casefold())}
    if wanted and not chosen:
        raise InputError(
            tr(
                "{table} has no records of '{wanted}'. Set SPECIES to one of: {listing}.",
                table=table,
                wanted=wanted,
                listing=listing,
            )
        )
    if len(chosen) > 1:
        job.note(
            tr(
                "{table}: these names are taken as one species: {names}.",
                table=table,
                names="; ".join(f"'{label}'" for label in sorted(chosen)[:_LISTED]),
            )
        )
    return np.fromiter((label in chosen for label in labels), bool, len(labels))
