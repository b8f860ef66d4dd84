"""Problem 6.9: how many epochs are 1,000 steps, with batches of 20, on 100 rows?

Batches are drawn without replacement, so an epoch is 100 / 20 = 5 steps, and 1,000 steps are 200.
"""

import numpy as np

import surefit as sf

rng = np.random.default_rng(0)
x = rng.normal(size=100)
y = 1 + 2 * x + rng.normal(size=100)

history = sf.fit(sf.Linear(), x, y, optimizer=sf.SGD(steps=1000, batch_size=20)).history
for entry in (1, 5, 10, -1):
    print(f"After step {history.step[entry]:,}, the history says {history.epoch[entry]:g} epochs.")
