import numpy as np
import pytest

from netpen.analysis.across_cohorts import AcrossCohorts, CohortResult
from netpen.families.names import family_named
from netpen.metrics import Estimate


def test_a_cohort_at_exact_chance_counts_and_one_without_a_score_does_not():
    kind = family_named("logistic")
    outcome = kind.of(kind.parse([0, 1]), np.ones(2), np.zeros(2), "efron")
    scores = {"good": (0.8, 0.05), "no genes": (0.5, 0.0), "one class": (np.nan, np.nan)}
    result = AcrossCohorts(
        {
            name: CohortResult(outcome, 100, Estimate(value, np.array([error])), {})
            for name, (value, error) in scores.items()
        }
    )
    assert result.summaries["score"].value == pytest.approx(0.65)
    assert result.performance_finding.startswith("Over 2 cohorts") and not result.beats_chance
