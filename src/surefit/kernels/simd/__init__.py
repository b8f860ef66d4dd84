"""The compiled twins of the primitives. Importing this package imports Numba."""

from surefit.kernels.simd import columns, elementary, indexed, operations, products

__all__ = ["columns", "elementary", "indexed", "operations", "products"]
