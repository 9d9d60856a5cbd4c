"""Elman's simple recurrent network, and its training by back-propagation through time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.features.stored import Stored, require
from edge.kernels.recurrent import CEILING, affine, recur
from firmware_bridge.arrays import Floats, Indices

LEFT, RIGHT, INTERIOR, BOUNDARIES = range(4)
"""The first outputs. Any after them score the HMMs' states."""
Array = NDArray[Any]
LANES, UNROLLED = 32, 16
"""A stream is cut into this many parts that are learned side by side, with errors carried this many steps back."""
DECAY, MOMENTUM, SQUARES_MOMENTUM = 0.05, 0.9, 0.99


@dataclass(frozen=True, eq=False)
class SRN(Stored):
    """hidden = f(entry · input + feedback · last hidden + entry_bias); f is `rectified`, or the paper's sigmoid.

    Only the first hidden units feed back, and the states' outputs don't read them. A score that remembers counts the
    same evidence at every step, which cost strangers' sentences several points.
    """

    entry: Floats
    entry_bias: Floats
    feedback: Floats
    exit: Floats
    exit_bias: Floats
    rectified: bool

    def check(self) -> None:
        hidden, outputs = len(self.entry), len(self.exit_bias)
        require(self.entry.ndim == 2 and self.entry_bias.shape == (hidden,), "the network's inputs")
        require(
            self.feedback.shape == (len(self.feedback),) * 2 and 0 < len(self.feedback) <= hidden,
            "the network's feedback",
        )
        require(
            self.exit.shape == (outputs, hidden) and self.exit_bias.ndim == 1 and outputs >= BOUNDARIES, "the outputs"
        )

    @classmethod
    def untrained(
        cls, inputs: int, recurrent: int, others: int, outputs: int, rectified: bool, random: np.random.Generator
    ) -> SRN:
        """The paper draws every weight from -1 to 1. A wide network's must shrink with its width."""

        def drawn(gain: float, *shape: int) -> Floats:
            return random.uniform(-1, 1, shape).astype(np.float32) * (gain / shape[-1] ** 0.5 if rectified else 1)

        hidden = recurrent + others
        entry, feedback = drawn(1.5, hidden, inputs), drawn(0.5, recurrent, recurrent)
        return cls(entry, drawn(0, hidden), feedback, drawn(0.5, outputs, hidden), drawn(0, outputs), rectified)

    @property
    def parameters(self) -> list[Array]:
        return [getattr(self, field.name).copy() for field in fields(self)[:-1]]

    def start(self) -> Floats:
        """The feedback units before the first step."""
        return np.full(len(self.feedback), 0 if self.rectified else 0.5, np.float32)

    def run(self, inputs: Floats, state: Floats) -> Floats:
        """Each step's outputs, as log odds. `state` is carried on in place."""
        hidden = recur(affine(self.entry, self.entry_bias, inputs), self.feedback, self.rectified, state)
        return affine(self.exit, self.exit_bias, hidden)


def gradients(
    parameters: list[Array], rectified: bool, inputs: Array, targets: Indices, state: Array, kept: Array | float = 1.0
) -> tuple[float, list[Array], Array]:
    """The mean cross-entropy of [step, lane, input], its gradients, and the last hidden units.

    `targets` is [step, lane, 2]: a boundary class and an HMM state. `kept` is the dropout on the hidden units' outputs.
    """
    entry, entry_bias, feedback, exit_, exit_bias = parameters
    steps, lanes, _ = inputs.shape
    inputs, targets = inputs.reshape(steps * lanes, -1), targets.reshape(-1, 2)
    hidden, states, fed = (inputs @ entry.T + entry_bias).reshape(steps, lanes, -1), [state], len(feedback)
    for units in hidden:
        units[:, :fed] += states[-1] @ feedback.T
        units[:] = units.clip(0, CEILING) if rectified else 0.5 + 0.5 * np.tanh(units / 2)
        states.append(units[:, :fed])
    shown = (hidden * kept).reshape(steps * lanes, -1)
    errors = shown @ exit_.T + exit_bias
    heads = errors[:, :BOUNDARIES], errors[:, BOUNDARIES:]
    loss = sum(_to_errors(head, wanted) for head, wanted in zip(heads, targets.T, strict=True) if head.size)
    blame = (errors @ exit_).reshape(steps, lanes, -1) * kept
    slopes = (hidden > 0) & (hidden < CEILING) if rectified else hidden * (1 - hidden)
    for t in reversed(range(steps)):
        blame[t] *= slopes[t]
        if t:
            blame[t - 1, :, :fed] += blame[t, :, :fed] @ feedback
    blame, earlier = blame.reshape(steps * lanes, -1), np.concatenate(states[:-1])
    return (
        loss,
        [blame.T @ inputs, blame.sum(0), blame[:, :fed].T @ earlier, errors.T @ shown, errors.sum(0)],
        states[-1],
    )


def _to_errors(odds: Array, wanted: Indices) -> float:
    """In place: log odds become the gradient of their mean cross-entropy, which is returned."""
    odds -= odds.max(axis=1, keepdims=True)
    np.exp(np.maximum(odds, -30, out=odds), out=odds)  # denormal numbers would slow every product
    odds /= odds.sum(axis=1, keepdims=True) * len(odds)
    right = np.arange(len(odds)), wanted
    loss = -float(np.log(odds[right] * len(odds)).mean())
    odds[right] -= 1 / len(odds)
    return loss


class Learner:
    """AdamW, at a rate that falls to zero over `lessons` steps of input."""

    def __init__(self, network: SRN, lessons: int, rate: float, dropout: float, random: np.random.Generator) -> None:
        self._first, self._parameters = network, network.parameters
        self._means, self._squares = ([np.zeros_like(each) for each in self._parameters] for _ in range(2))
        self._updates, self._done = max(lessons // (LANES * UNROLLED), 1), 0
        self._rate, self._dropout, self._random = rate, dropout, random

    @property
    def progress(self) -> float:
        return self._done / self._updates

    @property
    def network(self) -> SRN:
        entry, entry_bias, feedback, exit_, exit_bias = self._parameters
        return SRN(entry, entry_bias, feedback, exit_, exit_bias, self._first.rectified)

    def learn(self, inputs: Floats, targets: Indices) -> None:
        """Once through a stream."""
        length = -(-len(inputs) // (LANES * UNROLLED)) * UNROLLED
        places = np.arange(LANES * length).reshape(LANES, length).T % len(inputs)
        state = np.tile(self._first.start(), (LANES, 1))
        for chunk in np.split(places, length // UNROLLED)[: self._updates - self._done]:
            shown, kept = inputs[chunk], self._kept(UNROLLED, LANES, len(self._first.entry))
            shown *= self._kept(*shown.shape)
            _, slopes, state = gradients(self._parameters, self._first.rectified, shown, targets[chunk], state, kept)
            self._update(slopes)

    def _kept(self, *shape: int) -> Array | float:
        if not self._dropout:
            return 1.0
        return (self._random.integers(0, 256, shape, np.uint8) >= 256 * self._dropout) * np.float32(
            1 / (1 - self._dropout)
        )

    def _update(self, slopes: Iterable[Array]) -> None:
        rate = self._rate * min(1 - self.progress, 20 * self.progress + 0.05)
        self._done += 1
        unbiased = rate * (1 - SQUARES_MOMENTUM**self._done) ** 0.5 / (1 - MOMENTUM**self._done)
        for parameter, mean, square, slope in zip(self._parameters, self._means, self._squares, slopes, strict=True):
            mean += (1 - MOMENTUM) * (slope + 1e-20 - mean)  # the constants keep a dead unit's sums from going denormal
            square += (1 - SQUARES_MOMENTUM) * (slope * slope + 1e-16 - square)
            parameter *= 1 - rate * DECAY * self._first.rectified
            parameter -= unbiased * mean / np.sqrt(square)
        _, _, feedback, exit_, _ = self._parameters
        exit_[BOUNDARIES:, : len(feedback)] = 0
