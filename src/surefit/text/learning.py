"""Running the core's optimiser on the learned model, until the words set aside stop gaining."""

import math
from typing import NamedTuple

import numpy as np

from surefit.kernels.primitives import Array
from surefit.kernels.threads import serial_blas
from surefit.kernels.tiers import worth_compiling
from surefit.models.surface import Batches
from surefit.solvers.averaging import Averaging
from surefit.solvers.early_stopping import MOST_ROUNDS, Patience, train_until_no_gain
from surefit.solvers.optimizers import AdamW
from surefit.text import held_out
from surefit.text.batches import Gradient
from surefit.text.network import Weights
from surefit.text.recipe import RATE, Recipe
from surefit.text.vocabulary import Samples

_FEWEST_STEPS, _MOST_STEPS = 10, 250
"""Between two looks at the words set aside."""
_EPOCHS_OF_PATIENCE = 1.5


class Learned(NamedTuple):
    weights: Weights
    offsets: Array
    losses: Array
    """Of each word set aside."""
    epochs: float
    still_gaining: bool
    interrupted: bool


def learn(
    recipe: Recipe,
    training: Samples,
    aside: Samples,
    frequencies: Array,
    fixed_embeddings: bool,
    most_epochs: float | None,
    seed: int,
) -> Learned:
    rng, per_epoch = np.random.default_rng([seed, 1]), recipe.steps_per_epoch
    fused = worth_compiling(10 * recipe.samples * recipe.words)
    fixed = recipe.random_embeddings(rng) if fixed_embeddings else None
    offsets, params = np.log(frequencies, dtype=np.float32), recipe.start(rng)
    weights = recipe.weights(params, fixed)
    losses: dict[float, Array] = {}

    def held_out_loss(point: Array) -> float:
        params[:] = point  # which `weights` are views of
        found = held_out.losses(weights, offsets, aside, fused)
        if (mean := float(found.mean())) < min(losses, default=math.inf):
            losses[mean] = found
        return mean

    gradient = Gradient(recipe, training, frequencies, fixed, rng, fused)
    batches = Batches(gradient, None, False, dtype=np.float32, fused_update=fused)
    steps, rounds = _rounds(per_epoch, most_epochs)
    patience = Patience(max(round(_EPOCHS_OF_PATIENCE * per_epoch / steps), 3), 0, rounds)
    adam = AdamW(batch_size=recipe.batch_size, decay=recipe.decay)
    run = Averaging(adam, batches, per_epoch * recipe.batch_size, params, seed, steps * rounds)
    with serial_blas():
        stop = train_until_no_gain(run, steps, RATE, held_out_loss, patience)
    params[:] = stop.params
    epochs = len(stop.rates) * steps / per_epoch
    return Learned(
        weights, offsets, losses[stop.held_out_loss], epochs, not stop.stalled, stop.interrupted
    )


def _rounds(per_epoch: int, most_epochs: float | None) -> tuple[int, int]:
    """The steps in a round, which is half an epoch within limits, and the most rounds."""
    steps = min(max(-(-per_epoch // 2), _FEWEST_STEPS), _MOST_STEPS)
    if most_epochs is None:
        return steps, MOST_ROUNDS * -(-per_epoch // steps)
    total = math.ceil(most_epochs * per_epoch)
    rounds = -(-total // steps)
    return round(total / rounds), rounds
