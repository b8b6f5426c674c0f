from dataclasses import asdict

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

from netpen import InputError
from netpen.metrics import selection_scores


def test_a_worked_example():
    scores = selection_scores([2, -1, 1, 0, 0, 0, 0], [1, 1, 0, 1, 0, 0, 0])
    shares = {"sensitivity": 2 / 3, "specificity": 3 / 4, "mcc": 5 / 12, "mse": 1}
    counts = {"selected": 3, "true_positives": 2, "false_positives": 1, "q1": 1, "q0": 3}
    assert asdict(scores) == pytest.approx(shares | counts)


def test_mcc_matches_scikit_learn_on_many_genes():
    draws = np.random.default_rng(0).random((2, 400_000))
    truth, selected = draws[0] < 0.5, draws.sum(axis=0) < 1
    assert selection_scores(truth, selected).mcc == pytest.approx(
        matthews_corrcoef(truth, selected)
    )


def test_empty_models_and_bad_shapes():
    assert selection_scores([1, 0], [0, 0]).mcc == 0
    assert np.isnan(selection_scores([0, 0], [1, 0]).sensitivity)
    with pytest.raises(InputError, match="one value a gene"):
        selection_scores([1, 0], [0])
