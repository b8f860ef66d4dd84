"""Problem 6.11: the Hessian of a million parameters.

It has a row and a column for each: 10⁶ x 10⁶ numbers of 8 bytes, which is 8 TB. But H v is the
derivative of the gradient along v, and costs about as much as two gradients. Lanczos's method finds
the extreme eigenvalues from a few dozen such products.
"""

import numpy as np

import surefit as sf

rng = np.random.default_rng(0)
X = rng.normal(size=(100, 999)) / np.sqrt(np.arange(1, 1000))
objective = sf.Objective(sf.Network(hidden=999), X, X[:, 0] * X[:, 1])
point = rng.normal(size=len(objective.names)) / np.sqrt(1000)

try:
    objective.hessian(point)
except sf.InputError as error:
    print(refusal := str(error))

largest, smallest = objective.eigenvalues(point, 3), objective.eigenvalues(point, 1, smallest=True)
print(f"The largest eigenvalues are {largest.round(4)}, and the smallest is {smallest[0]:.4f}.")
