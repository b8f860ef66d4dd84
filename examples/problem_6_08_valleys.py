"""Problem 6.8: can descent at a fixed rate leave a local minimum? Yes, if the rate is large.

At exactly a minimum the gradient is 0, so φ ← φ - α g goes nowhere, whatever the rate.

Near a minimum φ* of curvature h, g ≈ h (φ - φ*), so each step multiplies the distance from it by
1 - α h. If α < 2/h the distance shrinks, and the run stays in its valley. If α > 2/h the distance
grows, and one step can cross the rim, since descent never looks at the ground between its points.
"""

from matplotlib import pyplot

import surefit as sf

objective = sf.Objective.from_formula("phi^2 / (0.1 + phi^2) * (0.15*(phi - 3)^2 - 0.35)")
curvature = objective.eigenvalues([0])[0]
print(f"The narrow valley at 0 has curvature {curvature:g}: the limit 2/h is {2 / curvature:g}.")

runs = {
    "rate 0.5, from the minimum": sf.minimize(objective, sf.GradientDescent(0.5, 80), [0]),
    "rate 0.02": sf.minimize(objective, sf.GradientDescent(0.02, 80), [-0.2]),
    "rate 0.5": sf.minimize(objective, sf.GradientDescent(0.5, 80), [-0.2]),
}
for name, run in runs.items():
    print(f"{name}: ends at φ = {run.params[0]:z.4f}, with loss {run.loss:z.4f}")

moving = {name: runs[name] for name in ("rate 0.5", "rate 0.02")}
ax = objective.landscape(window=[(-0.5, 4.5)], paths=moving).plot()
ax.set(xlabel=r"$\phi$")
ax.set_title("A large rate steps out of the narrow valley", loc="left")
pyplot.show()
