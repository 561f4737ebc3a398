"""A neural network with one logistic hidden layer and weight decay, as in R's nnet."""

from __future__ import annotations

import numpy as np

from ...language import later
from ...libraries import library
from ...matrices import product
from ...options import Option
from ..kinds.coding import Coding
from ..kinds.network import Network
from ..learner import Fit, Learner, Lesson
from ..logistic import expit, log_loss

UNITS = Option("ANN_UNITS", later("ANN and GNNA: hidden units"), 5, 1, 100)
DECAY = Option("ANN_DECAY", later("ANN: weight decay"), 0.1, 0, 100)
ITERATIONS = Option("ANN_ITERATIONS", later("ANN: most iterations"), 200, 1, 10_000)


class Perceptron:
    """A network's parameters as one flat vector, which optimisers and searches can move."""

    def __init__(self, lesson: Lesson) -> None:
        self.coding: Coding = lesson.coding()
        self.inputs = np.vstack([self.coding.columns(lesson.values), np.ones(len(lesson.labels))])
        self.units = UNITS(lesson.settings)
        self.size = self.units * (len(self.inputs) + 1) + 1

    def forward(self, vector: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hidden layer, and the output before its logistic."""
        first, output = self._layers(vector)
        hidden = expit(product(first, inputs))
        return hidden, output @ hidden + vector[-1]

    def backward(
        self, vector: np.ndarray, inputs: np.ndarray, hidden: np.ndarray, slope: np.ndarray
    ) -> np.ndarray:
        """The gradient of a loss whose derivative by each site's output is `slope`."""
        inner = product(hidden * (1 - hidden) * slope, inputs.T) * self._layers(vector)[1][:, None]
        return np.concatenate([inner.ravel(), hidden @ slope, [slope.sum()]])

    def network(self, vector: np.ndarray) -> Network:
        first, output = self._layers(vector)
        return Network(self.coding, first[:, :-1], first[:, -1], output, float(vector[-1]))

    def _layers(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return vector[: -self.units - 1].reshape(self.units, -1), vector[-self.units - 1 : -1]


def fit(lesson: Lesson) -> Fit:
    net, decay = Perceptron(lesson), DECAY(lesson.settings)

    def objective(vector: np.ndarray) -> tuple[float, np.ndarray]:
        lesson.job.check()
        hidden, eta = net.forward(vector, net.inputs)
        loss, probability = log_loss(eta, lesson.labels, lesson.weights)
        gradient = net.backward(
            vector, net.inputs, hidden, lesson.weights * (probability - lesson.labels)
        )
        return loss + decay * vector @ vector, gradient + 2 * decay * vector

    start, limit = lesson.rng.uniform(-0.5, 0.5, net.size), {"maxiter": ITERATIONS(lesson.settings)}
    optimize = library("scipy.optimize")
    best = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=limit)
    return Fit(net.network(best.x))


ANN = Learner("ANN", fit, options=(UNITS, DECAY, ITERATIONS))
