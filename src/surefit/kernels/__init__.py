"""Primitives that run on NumPy, torch and SIMD registers, the compile cache and the thread pool."""
