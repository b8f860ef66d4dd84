"""The verdict on a network's end point. It claims no more than can be shown at a kink."""

import numpy as np

from surefit.data.blocks import TARGET, WEIGHT, Block
from surefit.data.memory import MemorySource
from surefit.kernels.primitives import Array
from surefit.models.network import Layers, find_inputs, forward
from surefit.models.network_surface import NetworkSurface
from surefit.models.row_sums import to_margins
from surefit.solvers.line_methods import Place, newton_step, principal_curvatures
from surefit.verdicts.finding import Finding
from surefit.verdicts.point import UNVERIFIED, judge_point
from surefit.verdicts.verdict import CLOSE, Verdict

_RESCALING = (
    "Scaling a unit's incoming weights up and its outgoing weights down changes nothing, so the "
    "data do not determine the weights."
)


def judge_network(surface: NetworkSurface, here: Place, scale: float) -> Finding:
    layers = surface.layers(here.params)
    weights = surface.flattened(Layers(*(np.full(p.shape, p.ndim == 2) for p in layers)))
    if surface.dataset.target.levels is not None and _least_margin(surface, layers) > 1e-9:
        outputs = np.arange(len(weights)) < layers.outer.size + len(layers.intercepts)
        explanation = (
            "Every training row is classified correctly, so the loss keeps falling as the output "
            "weights grow, and no best value exists. Judge the network on unseen rows."
        )
        return Finding(Verdict.NO_FINITE_MINIMUM, explanation, outputs, outputs)
    if surface.dataset.target.levels is None and here.loss <= CLOSE * scale:
        explanation = f"The network fits every row, so no loss could be lower. {_RESCALING}"
        return Finding(Verdict.NOT_UNIQUE, explanation, weights)
    return judge_point(surface, here, scale, lambda: _at_rest(surface, here, weights))


def _at_rest(surface: NetworkSurface, here: Place, weights: Array) -> Finding:
    """A minimum is shown if no kink is near, and only the rescaling of units is flat."""
    curvatures = principal_curvatures(surface.hessian(here.params))[0]
    units, step = surface.shape.units, newton_step(surface, here)
    if curvatures[0] < -1e-6 or curvatures[units] < 1e-5:
        return UNVERIFIED
    inner, moves = surface.layers(here.params).inner, surface.layers(step).inner

    def clear(block: Block) -> bool:
        inputs, changes = np.empty((2, block.sides.shape[1], units))
        find_inputs(block, inner, inputs)
        find_inputs(block, moves, changes)
        return bool((abs(inputs) > 10 * abs(changes) + 1e-9 * abs(inputs).max(axis=0)).all())

    if not _source(surface).reduce(clear, min, 2 * units):
        return UNVERIFIED
    explanation = (
        "No row lies at a kink, the gradient vanishes, and the loss curves up in every direction "
        f"that changes a prediction, so this is a local minimum. {_RESCALING}"
    )
    return Finding(Verdict.NOT_UNIQUE, explanation, weights)


def _least_margin(surface: NetworkSurface, layers: Layers) -> float:
    _, units, count = surface.shape

    def least(block: Block) -> float:
        labels, margins = block.sides[TARGET], np.empty((count, block.sides.shape[1]))
        forward(block, layers, np.empty((len(labels), units)), margins)
        to_margins(margins, labels)
        others = labels != np.arange(count)[:, None] if count > 1 else np.ones_like(margins, bool)
        return float(margins[others & (block.sides[WEIGHT] > 0)].min(initial=np.inf))

    # One wrong row settles it, and a sample nearly always has one.
    source = _source(surface)
    glance = source.sample(512).reduce(least, min, units)
    return source.reduce(least, min, units) if glance > 0 else glance


def _source(surface: NetworkSurface) -> MemorySource:
    return MemorySource.of(surface.dataset, surface.basis, fused=False)
