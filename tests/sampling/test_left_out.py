import numpy as np
import pytest

from netpen.datasets.outcomes import draw_outcome
from netpen.families.cox import Cox
from netpen.families.likelihood import information
from netpen.families.linear import Linear
from netpen.families.logistic import Logistic
from netpen.families.newton import fit_small
from netpen.sampling.expansion import Expansion
from netpen.sampling.left_out import leave_out, likeness_within

SUBJECTS, GENES, PRECISION = 80, 60, 80.0


def ridge(family, X):
    return fit_small(family, X, PRECISION / family.total_weight)


@pytest.mark.parametrize(("copies", "shared"), [(1, 1), (2, 1), (2, 0.7), (3, 0)])
@pytest.mark.parametrize("kind", [Linear, Logistic, Cox])
def test_the_optimism_is_what_refitting_without_the_subject_shows(kind, copies, shared):
    """A subject's rows have `shared` of their genes' variance in common."""
    rng = np.random.default_rng(0)
    X, subjects = rng.normal(size=(SUBJECTS, GENES)), np.tile(np.arange(SUBJECTS), copies)
    y = kind.parse(draw_outcome(kind.name, X @ rng.normal(0, 0.1, GENES), rng, censored=0.3))
    rows = len(subjects)
    X = np.sqrt(shared) * X[subjects] + np.sqrt(1 - shared) * rng.normal(size=(rows, GENES))
    family = kind.of(y[subjects], np.full(rows, 1 / copies), np.zeros(rows), "breslow")

    score = ridge(family, X).eta
    gram = SUBJECTS * X.T @ information(family, score, X)
    freedom = np.trace(np.linalg.solve(gram + PRECISION * np.eye(GENES), gram))
    expansion, likeness = Expansion(family, score, SUBJECTS), likeness_within(subjects, X)
    found = leave_out(expansion, likeness, score, freedom).optimism

    others = [np.flatnonzero(subjects != subject) for subject in range(SUBJECTS)]
    refits = np.array([ridge(family.take(kept), X[kept]).coef for kept in others])
    expected = score - (refits[subjects] * X).sum(axis=1)
    assert np.corrcoef(found, expected)[0, 1] > 0.95
    assert found @ expected / (expected @ expected) == pytest.approx(1, abs=0.1)
