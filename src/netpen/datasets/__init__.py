"""Data with a known truth: both papers' simulation designs, and modules planted in real data."""

from netpen.datasets.cohorts import SimulatedCohorts, make_cohorts
from netpen.datasets.dataset import Dataset, Simulation
from netpen.datasets.pan import make_pan
from netpen.datasets.planted import plant_modules
from netpen.datasets.sun import make_sun

__all__ = [
    "Dataset",
    "SimulatedCohorts",
    "Simulation",
    "make_cohorts",
    "make_pan",
    "make_sun",
    "plant_modules",
]
