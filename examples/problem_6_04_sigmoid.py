"""Problem 6.4: logistic regression in one variable, p = sigmoid(φ0 + φ1 x).

sigmoid(0) = ½, so the midpoint is at x = -φ0/φ1. The slope is φ1 p (1 - p), which is φ1/4 there.

The cross entropy is L = -mean(y ln p + (1 - y) ln(1 - p)). Since dp/ds = p (1 - p) for the score
s, its derivative in s is p - y. So the gradient is mean((p - y) [1, x]), and the Hessian is
H = mean(p (1 - p) [1, x] [1, x]ᵀ). For any v, vᵀH v = mean(p (1 - p) (v0 + v1 x)²) ≥ 0. So the
loss is convex.
"""

import numpy as np
from matplotlib import pyplot

import surefit as sf

print(sf.derive(sf.Logistic()), end="\n\n")
figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4.4), layout="constrained")

along, midpoints = np.linspace(-6, 6, 300), {}
for (phi0, phi1), dashes, colour in zip(
    [(0, 1), (0, 3), (-2, 1), (-3, -1.5)],
    ["-", "--", "-.", ":"],
    ["#0072B2", "#D55E00", "#009E73", "black"],
):
    curve, middle = sf.Objective.from_formula(f"sigmoid({phi0} + {phi1}*x)"), -phi0 / phi1
    midpoints[phi0, phi1] = height, slope = curve.loss([middle]), curve.gradient([middle])[0]
    print(f"φ = ({phi0}, {phi1}): at x = {middle + 0:g}, p = {height:g} and the slope is {slope:g}")
    label = rf"$\phi = ({phi0}, {phi1})$"
    left.plot(along, curve.landscape(along).loss, dashes, color=colour, label=label)
    left.plot(middle, height, "o", color=colour)
left.set(xlabel="$x$", ylabel="probability")
left.set_title("Sigmoids, with their midpoints", loc="left")
left.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, frameon=False)

legacy = np.random.RandomState(42)
x = np.concatenate([legacy.normal(-1, 1, 10), legacy.normal(1, 1, 10)])
objective = sf.Objective(sf.Logistic(), x, np.repeat([0, 1], 10))
surface = objective.landscape(window=[(-4, 4), (-4, 4)])
surface.plot(right).set(xlabel=r"$\phi_0$", ylabel=r"$\phi_1$")
right.set_title("The cross entropy of 20 points", loc="left")

grid = np.linspace(-4, 4, 9)
least = min(objective.eigenvalues([a, b])[-1] for a in grid for b in grid)
print(f"\nThe minimum is at {surface.points[0].params.round(4)}.")
print(f"The Hessian's least eigenvalue at 81 points of the window is {least:.2g}.")
print(objective.convexity())
pyplot.show()
