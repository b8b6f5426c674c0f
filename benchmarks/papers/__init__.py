"""The simulation tables of both papers, beside the published values."""
