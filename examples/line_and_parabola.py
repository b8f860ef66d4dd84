"""A line and a parabola through the same data, and why XOR needs the product of its inputs.

A quadratic model is linear regression on the constant, the inputs and all their products.

On XOR, y = x1 x2 at the four corners (±1, ±1). The sums Σ y, Σ y x1 and Σ y x2 are all 0, so the
linear model's gradient vanishes at w = 0, and it predicts 0 everywhere. The quadratic model has
the term x1 x2 itself, so it is exact.
"""

import numpy as np
from matplotlib import pyplot

import surefit as sf

rng = np.random.default_rng(0)
terms = sf.Objective(sf.Linear(degree=2), rng.normal(size=(20, 3)), np.zeros(20)).names
print("The quadratic features of a 3-vector:", ", ".join(terms))

x = np.linspace(0, 4, 100)
data = {"x": x, "y": 0.5 * x**2 + 1 + rng.normal(0, 0.4, 100)}
xor = {"x1": [-1, 1, -1, 1], "x2": [1, -1, -1, 1], "y": [-1, -1, 1, 1]}

figure, axes = pyplot.subplots(2, 2, figsize=(10, 7.4), layout="constrained")
fits, xor_predictions = {}, {}
for degree, name, (above, below) in zip((1, 2), ("Linear", "Quadratic"), axes.T):
    fits[name] = fit = sf.fit(sf.Linear(degree=degree), data, "y")
    fit.plot(ax=above).set_title(f"{name} fit: mean loss {fit.loss:.3f}", loc="left")
    on_xor = sf.fit(sf.Linear(degree=degree), xor, "y")
    on_xor.plot_boundary(ax=below).set_title(f"{name} model on XOR", loc="left")
    xor_predictions[name] = on_xor.predict(xor)
    print(
        f"{name}: weights {fit.params.round(3)}; on XOR it predicts", on_xor.predict(xor).round(9)
    )
pyplot.show()
