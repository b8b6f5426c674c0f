"""Scores for predictions and for gene selection. The definitions are in docs/metrics.md."""

from netpen.metrics.concordance import (
    auc_estimate,
    concordance_estimate,
    concordance_index,
    concordance_indices,
    uno_concordance_index,
)
from netpen.metrics.curves import SurvivalCurve, kaplan_meier
from netpen.metrics.estimate import Estimate
from netpen.metrics.horizon import brier_score, integrated_brier_score, time_dependent_auc
from netpen.metrics.selection import SelectionScores, selection_scores

__all__ = [
    "Estimate",
    "SelectionScores",
    "SurvivalCurve",
    "auc_estimate",
    "brier_score",
    "concordance_estimate",
    "concordance_index",
    "concordance_indices",
    "integrated_brier_score",
    "kaplan_meier",
    "selection_scores",
    "time_dependent_auc",
    "uno_concordance_index",
]
