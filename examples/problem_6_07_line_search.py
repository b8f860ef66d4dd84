"""Problem 6.7: why steepest descent with an exact line search turns at right angles.

A step from φ along -g ends where the loss stops falling along that line. The slope along the line
at the new point is -g·g′, for the new gradient g′, so g·g′ = 0. The next step follows -g′, which is
at a right angle to the last. In a narrow valley the path therefore zigzags.

Momentum averages successive gradients, so their parts across the valley cancel. Newton's method
allows for the curvature, and reaches the minimum of a quadratic in one step.
"""

import numpy as np
from matplotlib import pyplot

import surefit as sf

objective, start = sf.Objective.from_formula("(a^2 + 10*b^2) / 2"), [-10, 1.4]
runs = {
    "exact line search": sf.minimize(objective, sf.LineSearch(steps=30), start),
    "momentum": sf.minimize(objective, sf.Momentum(rate=0.2, steps=30, beta=0.5), start),
    "Newton": sf.minimize(objective, sf.Newton(steps=1), start),
}

turns = {}
for name, run in runs.items():
    moves = np.diff(run.history.params, axis=0)
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    turns[name] = np.degrees(np.arccos(np.clip(np.sum(moves[1:] * moves[:-1], axis=1), -1, 1)))
    angles = ", ".join(f"{angle:.1f}°" for angle in turns[name][:6]) or "none"
    print(f"{name}: loss {run.loss:.1e} at step {len(moves)}. First turns: {angles}")

# Right angles look right only if both axes have one scale.
ax = pyplot.subplots(figsize=(9.5, 3.9), layout="constrained")[1]
objective.landscape(window=[(-11, 2), (-2.4, 2.4)], paths=runs).plot(ax).set_aspect("equal")
ax.set_title("An exact line search turns at right angles", loc="left")
pyplot.show()
