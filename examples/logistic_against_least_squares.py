"""Logistic regression against least squares, on classes that a line only just separates.

Least squares charges for a score beyond ±1, even on the right side, so far points decide its line.
The logistic loss ln(1 + exp(-y w·x)) fades on the right side, so the nearest points decide.

Once w classifies every point correctly, every margin y w·x is positive, and 2w has a lower loss
than w. So no w is the minimum, and descent makes the weights grow without end.

The data are the homework's, which torch draws: this example needs the `torch` extra.
"""

import numpy as np
from matplotlib import pyplot

import surefit as sf
from surefit import course

X, Y = (each.numpy() for each in course.load_logistic_data())
figure = course.logistic_vs_ols()

mistakes, lengths = {}, {}
for steps in (10_000, 100_000, 1_000_000):
    fit = sf.fit(sf.Logistic(), X, Y, optimizer=sf.GradientDescent(rate=0.01, steps=steps))
    mistakes[steps], lengths[steps] = np.sum(fit.predict(X) != Y[:, 0]), np.linalg.norm(fit.params)
    print(f"{steps:>9,} steps: {mistakes[steps]} misclassified, |w| = {lengths[steps]:.2f}")

squares_mistakes = np.sum(np.sign(sf.fit(sf.Linear(), X, Y).predict(X)) != Y[:, 0])
print(f"Least squares: {squares_mistakes} misclassified")
print(f"\nVerdict on the logistic fit: {fit.verdict}. {fit.explanation}")
pyplot.show()
