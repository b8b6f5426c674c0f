"""Scores for predictions and for gene selection. The definitions are in docs/metrics.md."""

from netpen.metrics.concordance import (
    auc_estimate,
    concordance_estimate,
    concordance_index,
    concordance_indices,
    incidence_concordance,
    uno_concordance_index,
)
from netpen.metrics.curves import SurvivalCurve, kaplan_meier
from netpen.metrics.decision import decision_curve
from netpen.metrics.estimate import Estimate
from netpen.metrics.group_tests import GroupTest, gray_test, log_rank_test
from netpen.metrics.horizon import brier_score, integrated_brier_score, time_dependent_auc
from netpen.metrics.incidence import IncidenceCurve, aalen_johansen
from netpen.metrics.meta_analysis import RandomEffects, random_effects
from netpen.metrics.roc import RocCurve, cutoff_accuracy, roc_curve
from netpen.metrics.selection import SelectionScores, selection_scores

__all__ = [
    "Estimate",
    "GroupTest",
    "IncidenceCurve",
    "RandomEffects",
    "RocCurve",
    "SelectionScores",
    "SurvivalCurve",
    "aalen_johansen",
    "auc_estimate",
    "brier_score",
    "concordance_estimate",
    "concordance_index",
    "concordance_indices",
    "cutoff_accuracy",
    "decision_curve",
    "gray_test",
    "incidence_concordance",
    "integrated_brier_score",
    "kaplan_meier",
    "log_rank_test",
    "random_effects",
    "roc_curve",
    "selection_scores",
    "time_dependent_auc",
    "uno_concordance_index",
]
