"""Matplotlib figures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from netpen.plots.evidence import performance, random_signatures, smoothness, stability
from netpen.plots.fits import coefficient_path, coefficients, cv_curve
from netpen.plots.networks import subnetworks
from netpen.plots.outcomes import calibration, kaplan_meier

__all__ = [
    "calibration",
    "coefficient_path",
    "coefficients",
    "cv_curve",
    "kaplan_meier",
    "performance",
    "random_signatures",
    "smoothness",
    "stability",
    "subnetworks",
]
