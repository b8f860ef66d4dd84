"""A network with one hidden layer: φ₀ + Σₖ φₖ ReLU(θₖ₀ + θₖ · x)."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from surefit.data.blocks import Block
from surefit.errors import InputError
from surefit.kernels.matrices import add_picked_rows, add_to_picked_rows, multiply, shaped
from surefit.kernels.primitives import (
    Array,
    Values,
    add_dots,
    line_number,
    lines,
    maximum,
    packs,
    portable,
    total,
    where,
)
from surefit.settings import require_number


@dataclass(frozen=True)
class Network:
    """One hidden layer of ReLU units.

    Args:
        hidden: The number of units.
        task: "regression" or "classification". By default, a target of text or of two values is
            classes, and any other is numbers.
    """

    hidden: int = 100
    task: str | None = None

    family: ClassVar[str] = "network"
    kind: ClassVar[str] = "network"
    title: ClassVar[str] = "Network fit"

    def __post_init__(self) -> None:
        require_number("hidden", self.hidden, 1, whole=True)
        object.__setattr__(self, "hidden", int(self.hidden))
        if self.task not in (None, "regression", "classification"):
            raise InputError(f'task must be "regression" or "classification", not {self.task!r}.')


class Shape(NamedTuple):
    slots: int
    """The constant, the number columns, then the levels of the categories."""
    units: int
    scores: int

    @property
    def size(self) -> int:
        return (self.slots + self.scores) * self.units + self.scores


class Layers(NamedTuple):
    """Views of one vector. Units lie along the last axis."""

    inner: Values
    """θ, as (slots, units)."""
    outer: Values
    """φ, as (scores, units)."""
    intercepts: Values


@portable
def layers_of(vector: Values, shape: Shape) -> Layers:
    slots, units, scores = shape
    weights, end = shaped(vector, slots + scores, units), (slots + scores) * units
    return Layers(weights[:slots], weights[slots:], vector[end : end + scores])


def textbook_order(shape: Shape, units: int, slots: Array) -> Array:
    """Where the parameters lie: each score's φ₀, φ₁, ..., then each unit's θ for these `slots`."""
    inner, outer, intercepts = layers_of(np.arange(shape.size), shape)
    outputs = np.column_stack([intercepts, outer[:, :units]])
    return np.concatenate([outputs.ravel(), inner[slots, :units].T.ravel()])


@portable
def find_inputs(block: Block, inner: Values, inputs: Values) -> None:
    """inputs[row, k] = θₖ₀ + θₖ · x."""
    multiply(inputs, block.terms.T, inner[: len(block.terms)], False)
    for category in range(len(block.slots)):
        add_picked_rows(inputs, inner, block.slots[category])


@portable
def add_through_inputs(inner: Values, block: Block, slopes: Values) -> None:
    """The transpose of `find_inputs`."""
    multiply(inner[: len(block.terms)], block.terms, slopes, True)
    for category in range(len(block.slots)):
        add_to_picked_rows(inner, block.slots[category], slopes)


@portable
def forward(block: Block, layers: Layers, hidden: Values, scores: Values) -> None:
    find_inputs(block, layers.inner, hidden)
    for row in lines(hidden):
        for at in packs(hidden):
            hidden[row, at] = maximum(hidden[row, at], 0.0)
    for k in range(len(scores)):
        for at in packs(scores):
            scores[k, at] = layers.intercepts[k]
    add_dots(scores, layers.outer, hidden)


@portable
def backward(
    block: Block, layers: Layers, hidden: Values, slopes: Values, scratch: Values, sums: Layers
) -> None:
    """Add the gradient, given the loss's slope in each score. ReLU′(0) is taken as 0.

    `hidden` is overwritten.
    """
    for k in range(len(slopes)):
        summed = 0.0
        for at in packs(slopes):
            summed = summed + slopes[k, at]
        sums.intercepts[k] += total(summed)
    multiply(sums.outer, slopes, hidden, True)
    if len(slopes) == 1:
        # Without `scratch`, a small network's whole step stays in the nearest cache.
        for row in lines(hidden):
            slope = slopes[0, line_number(row, slopes[0])]
            for at in packs(hidden):
                pulled = slope * layers.outer[0, at]
                hidden[row, at] = where(hidden[row, at] > 0.0, pulled, 0.0)
    else:
        multiply(scratch, slopes.T, layers.outer, False)
        for row in lines(hidden):
            for at in packs(hidden):
                hidden[row, at] = where(hidden[row, at] > 0.0, scratch[row, at], 0.0)
    add_through_inputs(sums.inner, block, hidden)
