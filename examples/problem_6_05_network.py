"""Problem 6.5: the ten derivatives of f = φ0 + Σₖ φₖ ReLU(zₖ), zₖ = θₖ0 + θₖ1 x, for k = 1, 2, 3.

ReLU′(z) is step(z): 1 if z > 0, and otherwise 0, taking ReLU′(0) = 0. By the chain rule,

    ∂f/∂φ0 = 1,   ∂f/∂φₖ = ReLU(zₖ),   ∂f/∂θₖ0 = φₖ step(zₖ),   ∂f/∂θₖ1 = φₖ step(zₖ) x.

Each derivative of the loss is the mean of r = f - y times one of these.
"""

import numpy as np

import surefit as sf

derivation = sf.derive(sf.Network(hidden=3))
print(str(derivation).partition("\nHessian")[0])

x, y = np.array([0.0, 0.5, 1.0, 2.0]), np.array([1.0, 0.0, 2.0, 1.0])
phi = np.array([0.2, 1.0, -2.0, 0.5])
theta = np.array([[-0.5, 1.0], [1.5, -1.0], [0.3, 0.4]])  # the first unit's kink is at x = 0.5

z = theta[:, :1] + theta[:, 1:] * x
r = phi[0] + phi[1:] @ np.maximum(z, 0) - y
slopes = [np.ones(4), *np.maximum(z, 0)]
slopes += [phi[k + 1] * (z[k] > 0) * factor for k in range(3) for factor in (1, x)]
by_formula = np.array(slopes) @ r / 4

by_surefit = sf.Objective(sf.Network(hidden=3), x, y).gradient([*phi, *theta.ravel()])
print(f"{'':8}{'formula':>10}{'surefit':>10}")
for name, first, second in zip(derivation.names, by_formula, by_surefit):
    print(f"{name:8}{first:10.6f}{second:10.6f}")
