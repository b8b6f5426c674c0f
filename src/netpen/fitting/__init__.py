"""One path: alignment, scaling, signs, reweighting and relaxed refits. All fits go through it."""

from netpen.fitting.path import Path, fit_path

__all__ = ["Path", "fit_path"]
