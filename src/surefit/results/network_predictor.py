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
from surefit.kernels.primitives import Array
from surefit.models.network import Layers, forward


@dataclass(slots=True)
class NetworkPredictor:
    inputs: Inputs
    basis: Basis
    inner: Array
    outer: Array
    intercepts: Array

    def scores(self, table: Table) -> Array:
        features, rows, absent = self.inputs.read(table)
        layers, units = Layers(self.inner, self.outer, self.intercepts), self.inner.shape[1]

        def scores_of(block: Block) -> list[Array]:
            length = block.sides.shape[1]
            scores = np.empty((len(self.outer), length))
            forward(block, layers, np.empty((length, units)), scores)
            return [scores]

        if not rows:
            return np.empty((len(self.outer), 0))
        source = MemorySource(features, [], ALL_ROWS, rows, self.basis, fused=False)
        scores = np.hstack(source.reduce(scores_of, operator.add, units))[:, :rows]
        refuse_infinity(features, rows)
        if absent is not None:
            scores[:, absent] = np.nan
        return scores
