"""Sums the values of the boxes that hold each site, 64 boxes to a machine word.

For each feature, a table gives the bits of the boxes that span each interval between cuts. A site
lies in the boxes whose bit survives the AND over its features. In numpy this is many times faster
than walking the trees that the boxes came from.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .intervals import Intervals

_GROUP = 4096  # boxes that share tables
_BLOCK_WORDS = 2**18
_BITS_OF_BYTE = (np.arange(256) >> np.arange(8)[:, None]) & 1
_BITS_IN_BYTE = _BITS_OF_BYTE.sum(axis=0).astype(np.uint8)
Tables = list[tuple[np.ndarray, np.ndarray]]  # by feature: each interval's row, and the rows


class Boxes:
    def __init__(self, sides: np.ndarray, values: np.ndarray, trees: np.ndarray) -> None:
        """`sides` is (boxes, 2, features): a box holds x where low < x <= high.

        Boxes of the same one of `trees` never overlap.
        """
        # Votes all weigh the same and need only be counted.
        self._vote = float(values[0]) if len(values) and np.ptp(values) == 0 else None
        self._cuts = [np.unique(sides[:, :, feature]) for feature in range(sides.shape[2])]
        self._intervals = [Intervals(cuts) for cuts in self._cuts]
        self._groups: list[tuple[Tables, np.ndarray | None]] = []
        if self._vote is not None:
            for own, places in _one_bit_per_tree(trees):
                self._groups.append((self._tabulate(sides[own], places), None))
        elif len(values):
            sides, same = np.unique(sides, axis=0, return_inverse=True)
            values = np.bincount(same.ravel(), values)
            for start in range(0, len(values), _GROUP):
                some = values[start : start + _GROUP]
                sums = np.pad(some, (0, -len(some) % 8)).reshape(-1, 8) @ _BITS_OF_BYTE
                tables = self._tabulate(sides[start : start + _GROUP], np.arange(len(some)))
                self._groups.append((tables, sums))

    def total(self, features: np.ndarray) -> np.ndarray:
        intervals = [own.of(row) for own, row in zip(self._intervals, features)]
        total = np.zeros(features.shape[1])
        for tables, sums in self._groups:
            rows = [(table, own.take(at)) for (own, table), at in zip(tables, intervals)]
            step = _BLOCK_WORDS // rows[0][0].shape[1]
            for start in range(0, len(total), step):
                block = slice(start, start + step)
                inside = rows[0][0].take(rows[0][1][block], axis=0)
                for table, row in rows[1:]:
                    inside &= table.take(row[block], axis=0)
                if sums is None:
                    total[block] += _count_bits(np.bitwise_or.reduce(inside, axis=1))
                else:
                    total[block] += _look_up(inside, sums)
        return total if self._vote is None else total * self._vote

    def _tabulate(self, sides: np.ndarray, places: np.ndarray) -> Tables:
        word, bit = np.divmod(places, 64)
        words = int(word.max()) + 1
        mask = np.uint64(1) << bit.astype(np.uint64)
        tables = []
        for feature, all_cuts in enumerate(self._cuts):
            cuts, position = np.unique(sides[:, :, feature], return_inverse=True)
            low, high = position.reshape(-1, 2).T
            flips = np.zeros((len(cuts) + 1, words), "<u8")
            for edge in (low, np.maximum(low, high)):
                np.bitwise_xor.at(flips, (edge + 1, word), mask)
            own_interval = np.append(np.searchsorted(cuts, all_cuts), len(cuts)).astype(np.int32)
            tables.append((own_interval, np.bitwise_xor.accumulate(flips)))
        return tables


def _one_bit_per_tree(trees: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Groups of boxes and their places, such that a tree has the same bit in every word.

    The OR of a site's words then holds the votes of 64 trees, and only one word is left to count.
    """
    _, tree, sizes = np.unique(trees, return_inverse=True, return_counts=True)
    # Trees of like size go together, or the words would be half empty.
    block, bit = np.divmod(np.argsort(np.argsort(sizes, kind="stable"))[tree], 64)
    nth = np.argsort(np.argsort(tree, kind="stable")) - (sizes.cumsum() - sizes)[tree]
    part, word = np.divmod(nth, _GROUP // 64)
    group = block * (part.max() + 1) + part
    for number in np.unique(group):
        own = np.flatnonzero(group == number)
        yield own, 64 * word[own] + bit[own]


def _look_up(inside: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """`sums` holds, for each byte of boxes, the total value of each of its 256 patterns."""
    patterns = inside.view(np.uint8)[:, : len(sums)] + np.arange(0, sums.size, 256)
    return sums.take(patterns).sum(axis=1)


def _count_bits(words: np.ndarray) -> np.ndarray:
    """np.bitwise_count, which numpy 1 lacks."""
    counts = _BITS_IN_BYTE.take(words.view(np.uint8)).view(np.uint64)
    return counts * np.uint64(0x0101010101010101) >> np.uint64(56)
