"""Problem 6.10: momentum is a weighted sum of all the past gradients.

Starting from m = 0, substitute the rule mₜ = β mₜ₋₁ + (1 - β) gₜ into itself:

    mₜ = (1 - β) gₜ + β (1 - β) gₜ₋₁ + β² mₜ₋₂ = ... = Σₖ (1 - β) βᵏ gₜ₋ₖ.

So the gradient of k steps ago has the weight (1 - β) βᵏ. The weights add up to 1 in the limit.
Below, every step of a real run is rebuilt from its past gradients with those weights.
"""

import numpy as np
from matplotlib import pyplot

import surefit as sf

objective, rate, steps = sf.Objective.from_formula("(1 - a)^2 + 10*(b - a^2)^2"), 0.02, 25
ax = pyplot.subplots(figsize=(6.4, 3.8), layout="constrained")[1]

gaps = []
for beta, style, colour in [(0.5, "o-", "#0072B2"), (0.9, "s--", "#D55E00")]:
    path = sf.minimize(objective, sf.Momentum(rate, steps, beta=beta), [-1, 2]).history.params
    gradients = np.array([objective.gradient(point) for point in path])
    weights = (1 - beta) * beta ** np.arange(steps)
    rebuilt = [-rate * weights[: t + 1] @ gradients[t::-1] for t in range(steps)]
    gaps.append(np.abs(np.diff(path, axis=0) - rebuilt).max())
    print(f"β = {beta}: weights {weights[:4].round(4)} ...; the steps differ by {gaps[-1]:.1e}")
    ax.plot(weights, style, color=colour, markersize=4, label=rf"$\beta = {beta}$")

ax.set(xlabel="steps ago, $k$", ylabel=r"weight, $(1 - \beta)\,\beta^k$")
ax.set_title("What momentum remembers", loc="left")
ax.legend()
pyplot.show()
