"""Matplotlib figures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from netpen.plots.decisions import decision_curve, roc
from netpen.plots.evidence import performance, random_signatures, smoothness, stability
from netpen.plots.fits import coefficient_path, coefficients, cv_curve
from netpen.plots.intervals import forest
from netpen.plots.networks import subnetworks
from netpen.plots.outcomes import calibration, cumulative_incidence, kaplan_meier
from netpen.plots.probabilities import probabilities
from netpen.plots.rulers import nomogram
from netpen.plots.sizes import signature_sizes

__all__ = [
    "calibration",
    "coefficient_path",
    "coefficients",
    "cumulative_incidence",
    "cv_curve",
    "decision_curve",
    "forest",
    "kaplan_meier",
    "nomogram",
    "performance",
    "probabilities",
    "random_signatures",
    "roc",
    "signature_sizes",
    "smoothness",
    "stability",
    "subnetworks",
]
