"""Predictions of a network."""

import operator
from dataclasses import dataclass

import numpy as np

from surefit.data.basis import Basis
from surefit.data.blocks import Block
from surefit.data.inputs import Inputs, refuse_infinity
from surefit.data.memory import MemorySource
from surefit.data.tables import Table
from surefit.kernels.columns import ALL_ROWS
from surefit.kernels.compiler import tiered
from surefit.kernels.primitives import Array, aligned_zeros, padded
from surefit.kernels.tiers import worth_compiling_one_pass
from surefit.models.network import Layers, forward

_FUSED_FROM_PRODUCTS = 50_000_000


@dataclass(slots=True)
class NetworkPredictor:
    inputs: Inputs
    basis: Basis
    inner: Array
    outer: Array
    intercepts: Array

    def scores(self, table: Table) -> Array:
        features, rows, absent = self.inputs.read(table)
        if not rows:
            return np.empty((len(self.outer), 0))
        fused = worth_compiling_one_pass(rows * self.inner.size, _FUSED_FROM_PRODUCTS)
        units = padded(self.inner.shape[1])
        inner, outer = (_widened(weights, units) for weights in (self.inner, self.outer))
        layers, run = Layers(inner, outer, self.intercepts.copy()), tiered(fused, forward)

        def scores_of(block: Block) -> list[Array]:
            length = block.sides.shape[1]
            scores = np.empty((len(outer), length))
            run(block, layers, np.empty((length, units)), scores)
            return [scores]

        source = MemorySource(features, [], ALL_ROWS, rows, self.basis, fused)
        scores = np.hstack(source.reduce(scores_of, operator.add, units))[:, :rows]
        refuse_infinity(features, rows)
        if absent is not None:
            scores[:, absent] = np.nan
        return scores


def _widened(weights: Array, units: int) -> Array:
    """With idle units added, to fill whole packs."""
    wide = aligned_zeros((len(weights), units))
    wide[:, : weights.shape[1]] = weights
    return wide
