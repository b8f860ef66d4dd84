"""Problems 6.1 and 6.2: the gradient and Hessian of a line's loss.

With r = φ0 + φ1 x - y and L = (1/2n) Σ r², the chain rule gives ∂L/∂φ0 = mean(r) and
∂L/∂φ1 = mean(r x). (The book's sum of squares is 2n times this loss.) Differentiating again,

    H = [[1, mean(x)], [mean(x), mean(x²)]].

Its trace, 1 + mean(x²), is positive. Its determinant, mean(x²) - mean(x)², is the variance of x,
which is positive only if the x differ. Then both eigenvalues are positive, and there is one
minimum. If the x are all equal, one eigenvalue is 0, and a whole line of parameters fits as well.
"""

import numpy as np
from matplotlib import pyplot

import surefit as sf

print(sf.derive(sf.Linear()))

rng = np.random.default_rng(0)
x = np.linspace(0, 2, 12)
y = 0.8 + 0.5 * x + rng.normal(0, 0.15, 12)

figure, axes = pyplot.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
curvatures, verdicts = [], []
for ax, title, inputs in zip(axes, ("The x differ", "Every x is 1"), (x, np.ones(12))):
    fit = sf.fit(sf.Linear(), inputs, y)
    curvatures.append(fit.objective.curvature(fit.params))
    verdicts.append(fit.verdict)
    print(f"\n{title}: {fit.verdict}\n{curvatures[-1]}")
    fit.landscape(window=[(0, 2), (-0.5, 1.5)]).plot(ax)
    ax.set(xlabel=r"intercept $\phi_0$", ylabel=r"slope $\phi_1$")
    ax.set_title(f"{title}: determinant {curvatures[-1].determinant:.3g}", loc="left")
pyplot.show()
