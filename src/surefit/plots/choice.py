"""Which figures suit a fit, and what to look for in each."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from surefit.plots.boundaries import MOST_CLASSES, draw_boundary
from surefit.plots.checks import draw_predictions, draw_residuals
from surefit.plots.coefficients import draw_coefficients
from surefit.plots.curves import draw_fit
from surefit.plots.histories import draw_histories
from surefit.plots.sample import Sample
from surefit.results.record import Record


class Exhibit(NamedTuple):
    title: str
    advice: str
    draw: Callable[[Any], None]


def main_figure(sample: Sample) -> Exhibit:
    numbers, classes = sample.numbers, len(sample.record.classes or ())
    if len(numbers) == 1 and (len(sample.inputs.levels) <= 1 or classes):
        advice = "The curve should follow the points along its whole length."
        if classes:
            advice = "Each row is drawn at its class. The curve is the chance of being in it."
        draw = partial(draw_fit, sample=sample, feature=numbers[0])
        return Exhibit("The data and the fit", advice, draw)
    if len(numbers) == 2 and 0 < classes <= MOST_CLASSES and not sample.holds_others(2):
        advice = "A point that lies in another class's region is misclassified."
        draw = partial(draw_boundary, sample=sample, features=numbers)
        return Exhibit("The decision boundary", advice, draw)
    return _predictions(sample)


def figures_for(
    record: Record, sample: Sample | None, landscape: Callable[[Any], None] | None
) -> list[Exhibit]:
    exhibits = [] if sample is None else _of_rows(sample)
    # The size of a curve's parameter beside zero says little, but may be all there is to draw.
    if record.model.kind != "network" and not (record.model.kind == "curve" and exhibits):
        advice = "Where an interval crosses zero, the data do not settle the sign."
        exhibits.append(Exhibit("The estimates", advice, partial(draw_coefficients, record=record)))
    if record.history is not None:
        advice = "A loss that is still falling at the right needs more steps."
        draw = partial(draw_histories, runs={record.history.optimizer: record.history})
        exhibits.append(Exhibit("Loss against step", advice, draw))
    if landscape is not None:
        advice = "A long, narrow valley means that the parameters can stand in for each other."
        exhibits.append(Exhibit("The loss surface", advice, landscape))
    return exhibits


def _of_rows(sample: Sample) -> list[Exhibit]:
    main, classifies = main_figure(sample), sample.record.classes is not None
    if classifies:
        advice = "Of the rows given a probability of 0.8, about 80% should be in that class."
        check = Exhibit("Calibration", advice, partial(draw_residuals, sample=sample, feature=None))
        others = [_predictions(sample)] * (main.title != _predictions(sample).title)
        return [main, *others, check]
    feature = sample.numbers[0] if len(sample.inputs.names) == len(sample.numbers) == 1 else None
    advice = "A bend suggests a missing term, and a funnel suggests unequal variances."
    return [
        main,
        Exhibit("Residuals", advice, partial(draw_residuals, sample=sample, feature=feature)),
    ]


def _predictions(sample: Sample) -> Exhibit:
    advice = "The nearer the points lie to the line, the better the fit."
    if sample.record.classes is not None:
        advice = "Rows on the diagonal are classified correctly."
    return Exhibit("Observed against predicted", advice, partial(draw_predictions, sample=sample))
