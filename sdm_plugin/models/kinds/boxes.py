"""Sums the values of the boxes that hold each site, 64 boxes to a machine word.

For each feature, a table gives the bits of the boxes that span each interval between cuts. A site
lies in the boxes whose bit survives the AND over its features. In numpy this is many times faster
than walking the trees that the boxes came from.
"""

from __future__ import annotations

import numpy as np

_GROUP = 4096  # boxes that share tables
_BLOCK_WORDS = 2**16
_BITS_OF_BYTE = (np.arange(256) >> np.arange(8)[:, None]) & 1


class Boxes:
    def __init__(self, sides: np.ndarray, values: np.ndarray) -> None:
        """`sides` is (boxes, 2, features): a box holds x where low < x <= high."""
        # Votes all weigh the same and need only be counted.
        self._vote = float(values[0]) if len(values) and np.ptp(values) == 0 else None
        if self._vote is None and len(values):
            sides, same = np.unique(sides, axis=0, return_inverse=True)
            values = np.bincount(same.ravel(), values)
        self._cuts = [np.unique(sides[:, :, feature]) for feature in range(sides.shape[2])]
        self._groups = [
            self._tabulate(sides[start : start + _GROUP], values[start : start + _GROUP])
            for start in range(0, len(values), _GROUP)
        ]

    def total(self, features: np.ndarray) -> np.ndarray:
        intervals = [np.searchsorted(cuts, row) for cuts, row in zip(self._cuts, features)]
        total = np.zeros(features.shape[1])
        for tables, sums in self._groups:
            rows = [(table, own.take(at)) for (own, table), at in zip(tables, intervals)]
            step = _BLOCK_WORDS // rows[0][0].shape[1]
            for start in range(0, len(total), step):
                block = slice(start, start + step)
                inside = rows[0][0].take(rows[0][1][block], axis=0)
                for table, row in rows[1:]:
                    inside &= table.take(row[block], axis=0)
                total[block] += _count_bits(inside) if sums is None else _look_up(inside, sums)
        return total if self._vote is None else total * self._vote

    def _tabulate(
        self, sides: np.ndarray, values: np.ndarray
    ) -> tuple[list[tuple[np.ndarray, np.ndarray]], np.ndarray | None]:
        words = -(-len(values) // 64)
        word, bit = np.divmod(np.arange(len(values)), 64)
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
        if self._vote is not None:
            return tables, None
        return tables, np.pad(values, (0, -len(values) % 8)).reshape(-1, 8) @ _BITS_OF_BYTE


def _look_up(inside: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """`sums` holds, for each byte of boxes, the total value of each of its 256 patterns."""
    patterns = inside.view(np.uint8)[:, : len(sums)] + np.arange(0, sums.size, 256)
    return sums.take(patterns).sum(axis=1)


def _count_bits(words: np.ndarray) -> np.ndarray:
    if hasattr(np, "bitwise_count"):  # numpy 2
        return np.bitwise_count(words).sum(axis=1, dtype=np.uint16)
    one, two, four, top = map(np.uint64, (1, 2, 4, 56))
    words -= (words >> one) & np.uint64(0x5555555555555555)
    upper = (words >> two) & np.uint64(0x3333333333333333)
    words &= np.uint64(0x3333333333333333)
    words += upper
    words += words >> four
    words &= np.uint64(0x0F0F0F0F0F0F0F0F)
    words *= np.uint64(0x0101010101010101)
    words >>= top
    return words.sum(axis=1)
