"""GNNA: a grey wolf search for a network's starting weights, then backpropagation."""

from __future__ import annotations

from typing import Callable

import numpy as np

from ...language import later
from ...options import Option
from ..learner import Fit, Learner, Lesson
from ..logistic import expit
from .ann import UNITS, Perceptron

SEARCH = Option(
    "GNNA_SEARCH",
    later("GNNA: search for starting weights (off gives the plain BPNN)"),
    "grey-wolf",
    choices=("grey-wolf", "as-printed", "off"),
)
WOLVES = Option("GNNA_WOLVES", later("GNNA: number of wolves"), 20, 4, 1000)
ITERATIONS = Option("GNNA_ITERATIONS", later("GNNA: iterations of the search"), 100, 1, 10_000)
RATE = Option("GNNA_RATE", later("GNNA: learning rate"), 0.01, 1e-6, 1)
EPOCHS = Option("GNNA_EPOCHS", later("GNNA: epochs of backpropagation"), 500, 0, 100_000)
_GOAL = 1e-5  # mean squared error
_BATCH = 64


def grey_wolf(
    error: Callable[[np.ndarray], float],
    pack: np.ndarray,
    iterations: int,
    rng: np.random.Generator,
    as_printed: bool = False,
) -> np.ndarray:
    """The best position found in −1…1, from (iterations + 1) × wolves evaluations.

    The published equation 6 divides a weighted mean by 3, which drags the pack towards zero.
    """
    leaders, errors = np.empty((0, pack.shape[1])), np.empty(0)
    for a in np.linspace(2, 0, iterations + 1):
        leaders, errors = np.vstack([leaders, pack]), np.r_[errors, [error(wolf) for wolf in pack]]
        best = np.argsort(errors, kind="stable")[:3]
        leaders, errors = leaders[best], errors[best]
        reach, pull = rng.random((2, 3, *pack.shape))
        prey = leaders[:, None]
        moves = prey - a * (2 * reach - 1) * np.abs(2 * pull * prey - pack)
        norms = np.linalg.norm(moves, axis=2, keepdims=True) + 1e-300
        pack = ((norms * moves).sum(axis=0) / norms.sum(axis=0) / (3 if as_printed else 1)).clip(
            -1, 1
        )
    return leaders[0]


def squared_error(net: Perceptron, lesson: Lesson) -> Callable[[np.ndarray], float]:
    shares = lesson.weights / lesson.weights.sum()

    def error(vector: np.ndarray) -> float:
        lesson.job.check()
        return float(shares @ (expit(net.forward(vector, net.inputs)[1]) - lesson.labels) ** 2)

    return error


def fit(lesson: Lesson) -> Fit:
    net, settings, rng = Perceptron(lesson), lesson.settings, lesson.rng
    error = squared_error(net, lesson)
    pack = rng.uniform(-1, 1, (WOLVES(settings), net.size))
    vector = pack[0]
    if SEARCH(settings) != "off":
        vector = grey_wolf(error, pack, ITERATIONS(settings), rng, SEARCH(settings) == "as-printed")
    # Sites are drawn by their weight, so an epoch is as long as the weights' total.
    cumulative = lesson.weights.cumsum()
    batches = -(-round(cumulative[-1]) // _BATCH)
    for epoch in range(EPOCHS(settings)):
        if not epoch % 20 and error(vector) < _GOAL:
            break
        for batch in np.searchsorted(cumulative, rng.uniform(0, cumulative[-1], (batches, _BATCH))):
            inputs = net.inputs[:, batch]
            hidden, eta = net.forward(vector, inputs)
            output = expit(eta)
            slope = (output - lesson.labels[batch]) * output * (1 - output)
            vector = vector - RATE(settings) * net.backward(vector, inputs, hidden, slope)
    return Fit(net.network(vector))


GNNA = Learner("GNNA", fit, options=(UNITS, SEARCH, WOLVES, ITERATIONS, RATE, EPOCHS))
