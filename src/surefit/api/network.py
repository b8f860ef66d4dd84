"""Fitting a network."""

from dataclasses import replace
from typing import Any

import numpy as np

from surefit.api.families import Outcome, Roles
from surefit.api.linear_runs import constant_loss
from surefit.data.basis import Basis
from surefit.data.cleaning import clean
from surefit.data.dataset import Dataset, select
from surefit.data.folds import fold_numbers
from surefit.data.inputs import Inputs
from surefit.data.scaling import centred_design, weighted_moments
from surefit.errors import InputError
from surefit.kernels.primitives import Array
from surefit.kernels.tiers import worth_compiling
from surefit.models.network import Layers, Network
from surefit.models.network_surface import NetworkSurface
from surefit.models.parameters import as_vector
from surefit.results.network_predictor import NetworkPredictor
from surefit.solvers.early_stopping import MOST_ROUNDS, train_until_no_gain
from surefit.solvers.line_methods import place_at
from surefit.solvers.optimizers import LBFGS, Adam
from surefit.solvers.running import run
from surefit.solvers.stepping import Stepping
from surefit.verdicts.finding import Finding
from surefit.verdicts.network import judge_network
from surefit.verdicts.verdict import Verdict

_FEWEST_TO_HOLD_OUT = 30
_MOST_HELD_OUT = 20_000
_RETRAINED_UP_TO = 100_000
_RATE = 0.01


def choose(model: Network, data: Any, roles: Roles) -> Dataset:
    if roles.offset is not None:
        raise InputError("A network takes no offset. Give that column as a feature.")
    classify = None if model.task is None else model.task == "classification"
    dataset = select(data, *roles, classify=classify)
    if dataset.target.levels is not None and dataset.sigma is not None:
        raise InputError("sigma is the error of a measured number. For classes, use weights.")
    if not dataset.features.names:
        raise InputError("A network needs at least one feature.")
    return dataset


def surface(model: Network, dataset: Dataset, layout: Any = None) -> NetworkSurface:
    return NetworkSurface(model, dataset)


def assess(model: Network, dataset: Dataset, surface: NetworkSurface, params: Array) -> Outcome:
    here = place_at(surface, params)
    scale = constant_loss(model, dataset)
    finding = judge_network(surface, here, scale)
    return _outcome(surface, surface.layers(params), here.loss, finding)


def solve(model: Network, dataset: Dataset, missing: str, start: Any, seed: int) -> Outcome:
    """Train on standardised columns, and stop by the loss on rows set aside."""
    dataset = clean(dataset, missing)
    basis, (standard, mean, deviation) = _standard_basis(dataset), _standard_target(dataset)
    whole, scaled = NetworkSurface(model, dataset, basis), NetworkSurface(model, standard, basis)
    params = scaled.start(seed)
    if start is not None:
        inner, outer, intercepts = whole.layers(as_vector(start, whole.names, "start"))
        inner = np.linalg.solve(basis.to_raw(np.eye(basis.size)[None])[0], inner)
        params = whole.flattened(Layers(inner, outer / deviation, (intercepts - mean) / deviation))
    if dataset.count < _FEWEST_TO_HOLD_OUT:
        for optimizer in (Adam(_RATE, steps=2000), LBFGS()):
            params = run(scaled, optimizer, params, seed).params[-1]
    else:
        params, finding = _stop_early(scaled, params, seed, deviation)
    inner, outer, intercepts = scaled.layers(params)
    layers = Layers(inner, outer * deviation, intercepts * deviation + mean)
    if dataset.count < _FEWEST_TO_HOLD_OUT:
        outcome = assess(model, dataset, whole, whole.flattened(layers))
        outcome.fields["notes"] += ("There are too few rows to set any aside for stopping.",)
        return outcome
    return _outcome(whole, layers, whole.loss(whole.flattened(layers)), finding)


def _standard_basis(dataset: Dataset) -> Basis:
    source = centred_design(dataset, 1, True).source
    mean, deviation = weighted_moments(source)
    return replace(source.basis, centre=mean, scale=1 / deviation, sparse=False)


def _standard_target(dataset: Dataset) -> tuple[Dataset, float, float]:
    target = dataset.target
    if target.levels is not None:
        return dataset, 0.0, 1.0
    values = dataset.picked(target.values).astype(float)
    mean, deviation = float(values.mean()), float(values.std()) or 1.0
    standard = replace(
        dataset, target=target._replace(values=(target.values - np.float64(mean)) / deviation)
    )
    if dataset.sigma is not None:
        standard.sigma = dataset.sigma._replace(values=dataset.sigma.values / deviation)
    return standard, mean, deviation


def _stop_early(
    whole: NetworkSurface, start: Array, seed: int, deviation: float
) -> tuple[Array, Finding]:
    dataset, count = whole.dataset, whole.rows
    folds = max(5 if count < 500 else 10, count // _MOST_HELD_OUT)
    aside, rows = fold_numbers(dataset, folds, seed) == 0, dataset.picked(np.arange(dataset.length))
    training, held_out = (
        NetworkSurface(whole.model, replace(dataset, rows=part, count=len(part)), whole.basis)
        for part in (rows[~aside], rows[aside])
    )
    size = 32 if count < 10_000 else 128
    round_steps = min(max(count // size, 50), 1000)

    def begin(surface: NetworkSurface) -> Stepping:
        fused = worth_compiling(count * len(start) * 10)
        batches = surface.batches(min(size, surface.rows), fused, np.float32)
        adam = Adam(batch_size=size)
        return Stepping(adam, batches, surface.rows, start, seed, MOST_ROUNDS * round_steps)

    stop = train_until_no_gain(begin(training), round_steps, _RATE, held_out.loss)
    unit = deviation**2 if dataset.sigma is None else 1.0
    explanation = (
        f"Training was {'interrupted' if stop.interrupted else 'ended on purpose'}. The loss on "
        f"{held_out.rows:,} rows set aside was lowest, {stop.held_out_loss * unit:.6g}, after "
        f"{len(stop.rates) * round_steps:,} steps of Adam on standardised columns."
    )
    params = stop.params
    if count <= _RETRAINED_UP_TO and not stop.interrupted:
        again = begin(whole)
        if all(again.advance(again.taken + round_steps, r, lambda _: None) for r in stop.rates):
            params = again.params
            explanation += " The same training was then repeated on all the rows."
    explanation += " This is not a minimum of the training loss."
    return params, Finding(Verdict.STOPPED_EARLY, explanation)


def _outcome(surface: NetworkSurface, layers: Layers, loss: float, finding: Finding) -> Outcome:
    dataset, basis, names = surface.dataset, surface.basis, surface.names
    raw = layers._replace(inner=basis.to_raw(layers.inner[None])[0])
    marked = [[] if m is None else [names[k] for k in np.flatnonzero(m)] for m in finding[2:4]]
    fields = {
        "names": names,
        "params": surface.flattened(raw),
        "stderr": np.full(len(names), np.nan),
        "loss": loss,
        "verdict": finding.verdict,
        "explanation": finding.explanation,
        "undetermined": marked[0],
        "diverging": marked[1],
        "predictor": NetworkPredictor(Inputs.of(dataset.features), basis, *layers),
        "notes": (*dataset.notes, f"{surface.shape.units:,} hidden ReLU units."),
    }
    if dataset.target.levels is None:
        fields["rss"] = 2 * loss * dataset.total_weight()
    return Outcome(fields, dataset)
