"""The frozen record of a fit: its estimates, its predictions and its summary."""
