import pytest

import netpen
from benchmarks import sweep


# Seed 811 repeats a column. In the last four, hubs compete with very weakly linked genes.
@pytest.mark.parametrize("seed", [*range(40), 811, 238, 772, 830, 1436])
def test_a_random_tuned_fit_converges(seed):
    assert sweep.failures(seed) == []


def test_a_failure_counts_even_if_the_choice_goes_on(monkeypatch):
    model, arguments = sweep.draw_problem(0)
    model.set_params(penalty=[netpen.Lasso(), netpen.EdgeNorm()], tol=1e-30)
    monkeypatch.setattr(sweep, "draw_problem", lambda _: (model, arguments))
    assert "tol" in sweep.failures(0)[0]
