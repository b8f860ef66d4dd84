"""The descent updates for the logistic and cross-entropy risks.

Logistic, with labels y = ±1 and R(w) = (1/n) Σ ln(1 + exp(-m)), where m = y w·x:

    d/dm ln(1 + exp(-m)) = -exp(-m) / (1 + exp(-m)) = -1 / (1 + exp(m))
    dm/dw = y x
    so   w ← w + (α/n) Σ y x / (1 + exp(y w·x)).

Cross entropy, with scores s = Wᵀx and R(W) = (1/n) Σ [ln Σₖ exp(sₖ) - s_y]:

    ∂/∂sₖ ln Σⱼ exp(sⱼ) = exp(sₖ) / Σⱼ exp(sⱼ) = pₖ,   and   ∂s_y/∂sₖ = 1 if k = y, else 0
    ∂sₖ/∂Wₖ = x, for the column Wₖ
    so   W ← W - (α/n) Σ x (p - e_y)ᵀ.

Both are written out below, and run beside surefit's own.
"""

import numpy as np

from surefit import course

rng = np.random.default_rng(0)
n, rate, steps = 50, 0.5, 100
X, signs, classes = rng.normal(size=(n, 2)), rng.choice([-1, 1], n), rng.integers(3, size=n)

with_ones, w = np.column_stack([np.ones(n), X]), np.zeros(3)
for _ in range(steps):
    w += rate / n * with_ones.T @ (signs / (1 + np.exp(signs * (with_ones @ w))))

W = np.zeros((2, 3))
for _ in range(steps):
    p = np.exp(X @ W) / np.exp(X @ W).sum(axis=1, keepdims=True)
    W -= rate / n * X.T @ (p - np.eye(3)[classes])

logistic_gap = np.abs(course.logistic(X, signs, rate, steps)[:, 0] - w).max()
entropy_gap = np.abs(course.cross_entropy(X, classes, 3, rate, steps) - W).max()
print(f"After {steps} steps the logistic weights differ by {logistic_gap:.1e},")
print(f"and the cross-entropy weights by {entropy_gap:.1e}.")
