"""Least squares through the SVD, X = U S Vᵀ, with only the r positive singular values kept.

The least-norm solution is w = V S⁻¹ Uᵀ y.

1. If every row is a basis vector, the risk splits into one sum for each i: Σ (wᵢ - y)² over the
   copies of eᵢ. Its derivative vanishes where wᵢ is the mean of their labels.
2. X w = U Uᵀ y is the projection of y onto the span of U. If y lies in that span, the risk is 0.
3. XᵀX = V S² Vᵀ has rank r, and the rows of X span the same space as V. So XᵀX is invertible
   exactly when r = d, which is when the rows span the whole space.
4. XXᵀ = U S² Uᵀ also has rank r, but it is n x n. So with n > d = r, only XᵀX is invertible.
"""

import numpy as np

import surefit as sf

model = sf.Linear(intercept=False)
rng = np.random.default_rng(0)

copies = sf.fit(model, np.eye(3)[[0, 0, 1, 1, 1, 2]], [1, 3, 2, 4, 9, 7])
print("1. The labels are (1, 3), (2, 4, 9) and (7), and the weights are", copies.params)

X = rng.normal(size=(8, 3))
U = np.linalg.svd(X, full_matrices=False).U
in_span = sf.fit(model, X, U @ [2, -1, 5])
print(f"2. With y in the span of U, the risk is {in_span.loss:.1e}")

y = rng.normal(size=8)
spanning = sf.fit(model, X, y)
in_a_plane = sf.fit(model, X @ [[1, 0, 1], [0, 1, 1], [0, 0, 0]], y)
for name, fit in [("span the space", spanning), ("lie in a plane", in_a_plane)]:
    determinant = fit.objective.curvature(fit.params).determinant  # the Hessian is XᵀX / n
    print(f"3. Rows that {name}: rank {fit.rank}, det(XᵀX / n) = {determinant:.3g}, {fit.verdict}")

tall = np.array([[1, 0], [0, 1], [1, 1]])
small, large = (sf.fit(model, each, each[:, 0]) for each in (tall, tall.T))
print(
    f"4. X = {tall.tolist()}: XᵀX is 2 x 2 of rank {small.rank}; XXᵀ is 3 x 3 of rank {large.rank}"
)
