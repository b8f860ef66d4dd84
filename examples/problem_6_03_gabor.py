"""Problem 6.3: the Gabor model f = sin(z) exp(-z²/32), where z = φ0 + 0.06 φ1 x.

By the product rule, df/dz = (cos z - z sin(z) / 16) exp(-z²/32). Since ∂z/∂φ0 = 1 and
∂z/∂φ1 = 0.06 x, and with r = f - y,

    ∂L/∂φ0 = mean(r df/dz),   ∂L/∂φ1 = mean(r df/dz · 0.06 x).

The loss has many valleys, so where an optimiser ends depends on where it starts.
"""

from collections import Counter

import numpy as np
from matplotlib import pyplot

import surefit as sf

rng = np.random.default_rng(1)
x = rng.uniform(-15, 15, 30)
z = 0.06 * 16.6 * x
data = {"x": x, "y": np.sin(z) * np.exp(-(z**2) / 32) + rng.normal(0, 0.15, 30)}

model = sf.Curve("gabor")
print(sf.derive(model))

fit = sf.fit(model, data, "y")
objective, window = fit.objective, {"phi0": (-10, 10), "phi1": (2.5, 22.5)}
surface = objective.landscape(window=window)
print("\nStationary points:", dict(Counter(point.kind for point in surface.points)))

runs = {
    "gradient descent": sf.minimize(objective, sf.GradientDescent(5, 150), [3.9, 12.2]),
    "momentum": sf.minimize(objective, sf.Momentum(10, 200, beta=0.8), [-2.0, 21]),
    "Adam": sf.minimize(objective, sf.Adam(0.2, 300), [-3.2, 14]),
}
for name, run in runs.items():
    print(f"{name} ends at {run.params.round(2)}, with loss {run.loss:.4f}")
print(f"With no start, surefit finds {fit.params.round(2)}, with loss {fit.loss:.4f}")

labels = {"xlabel": r"$\phi_0$", "ylabel": r"$\phi_1$"}
surface.plot().set(**labels)

figure, (left, right) = pyplot.subplots(
    1, 2, figsize=(11, 4.6), width_ratios=(1, 1.15), layout="constrained"
)
fit.plot(ax=left).set_title("A Gabor curve, fitted with no starting values", loc="left")
objective.landscape(window=window, paths=runs).plot(right, marks=False).set(**labels)
right.set_title("Its loss: the start decides the valley", loc="left")
pyplot.show()
