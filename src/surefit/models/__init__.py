"""Pointwise losses, the models that feed them, and the problems that join the two to data."""
