"""The public fronts: `fit`, `Fit` and `Objective`. Their methods call the packages to the left."""
