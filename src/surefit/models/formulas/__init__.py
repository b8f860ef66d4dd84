"""From a formula's text to a tape of its value and derivatives. SymPy is imported on first use."""
