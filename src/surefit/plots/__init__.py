"""Figures and the report. Matplotlib is imported when this package's modules are."""
