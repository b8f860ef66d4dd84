"""The textbook losses on a dense design, and plain methods that minimise them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln, huber, log_softmax

from benchmarks.trust.tables import Table


@dataclass(frozen=True)
class Loss:
    """The mean loss of a table's rows, plus Σ l2 c² / 2."""

    table: Table
    design: np.ndarray
    """(rows, scores, coefficients). Two classes have two scores, of which the first is zero."""
    ruled_out: np.ndarray | bool = False
    """The scores that have gone to minus infinity."""
    l2: np.ndarray | float = 0.0
    bend: float = np.inf

    def scores(self, c):
        scores = self.design @ c
        if self.table.offset is not None:
            scores[:, -1] += self.table.offset
        return np.where(self.ruled_out, -np.inf, scores)

    def of_scores(self, scores):
        """The loss, and each row's share of its slopes and curvatures."""
        y, share = self.table.y, self.table.mass / self.table.mass.sum()
        if self.table.classes:
            logs, own = log_softmax(scores, axis=1), np.eye(scores.shape[1])[y]
            p = np.exp(logs)
            values, slopes = -logs[own > 0], p - own
            bends = p[:, :, None] * (np.eye(p.shape[1]) - p[:, None])
        elif self.table.kind == "poisson":
            mean = np.exp(scores)
            values = mean[:, 0] - np.where(y > 0, y * scores[:, 0], 0) + gammaln(y + 1)
            slopes, bends = mean - y[:, None], mean[:, None]
        else:
            residuals = scores - y[:, None]
            values = huber(self.bend, residuals[:, 0])
            slopes = np.clip(residuals, -self.bend, self.bend)
            bends = np.abs(residuals[:, None]) < self.bend
        return share @ values, share[:, None] * slopes, share[:, None, None] * bends

    def with_gradient(self, c):
        loss, slopes, _ = self.of_scores(self.scores(c))
        return loss + (self.l2 * c) @ c / 2, np.tensordot(slopes, self.design) + self.l2 * c

    def value(self, c):
        return self.with_gradient(c)[0]

    def hessian(self, c):
        pulled = self.of_scores(self.scores(c))[2] @ self.design
        summed = np.tensordot(self.design, pulled, axes=([0, 1], [0, 1]))
        return summed + self.l2 * np.eye(len(c))

    def newton(self, c=None):
        """Damped, and shortened until the loss falls."""
        c = np.zeros(self.design.shape[2]) if c is None else c
        for _ in range(300 * bool(len(c))):
            (loss, gradient), hessian = self.with_gradient(c), self.hessian(c)
            ridge = np.diag(1e-15 * hessian.diagonal() + 1e-200)
            step = np.linalg.lstsq(hessian + ridge, -gradient, rcond=1e-17)[0]
            if self.table.kind != "linear":
                step /= max(np.abs(self.design @ step).max() / 30, 1)
            if 0 <= -gradient @ step < 1e-14 * loss and self.value(c + step) < loss * (1 + 1e-12):
                return c + step
            sizes = (size for size in 0.5 ** np.arange(50) if self.value(c + size * step) < loss)
            if (size := next(sizes, None)) is None:
                break
            c = c + size * step
        return c

    def with_l1(self, l1, unit):
        """By L-BFGS-B on the positive and negative parts. `unit` is a usual size of a score."""
        count = len(l1)

        def split(parts):
            loss, gradient = self.with_gradient((parts[:count] - parts[count:]) * unit)
            loss += np.tile(l1, 2) @ parts * unit
            return loss / unit**2, np.r_[l1 + gradient, l1 - gradient] / unit

        options = {"ftol": 1e-16, "gtol": 1e-11, "maxcor": 40, "maxiter": 2000}
        bounds = [(0, None)] * (2 * count)
        start = replace(self, l2=self.l2 + l1 / unit).newton() / unit
        parts, before = np.maximum(np.r_[start, -start], 0), np.inf
        for _ in range(30):
            end = minimize(split, parts, jac=True, bounds=bounds, options=options)
            if not end.fun < before * (1 - 1e-13):
                break
            parts, before = end.x, end.fun
        return (parts[:count] - parts[count:]) * unit


def for_each_score(table, design, every_class=False):
    sides = np.eye(table.classes or 1, dtype=int)[:, bool(table.classes) and not every_class :]
    return np.array([np.kron(sides, row) for row in design])


def constant_loss(table):
    loss = Loss(table, for_each_score(table, np.ones((len(table.y), 1))))
    return loss.value(loss.newton())


def tolerance(table, least):
    """What "close" means, with room for the rounding of the stored columns and of the sums."""
    if table.kind == "linear":
        floor = 1e-22 * np.square(table.y).max() + (30 * table.rounding * np.ptp(table.y)) ** 2
    else:
        floor = 1e-13 * table.y.max()
    return (1e-8 + 30 * table.rounding) * max(constant_loss(table), least) + floor


def predicted_scores(table, fit):
    if table.classes:
        logs = np.log(np.maximum(fit.predict_proba(table.data(), offset=table.offset), 1e-320))
        return logs - logs[:, :1]
    predicted = fit.predict(table.data(), offset=table.offset)[:, None]
    return np.log(predicted) if table.kind == "poisson" else predicted
