import pytest
from numpy.testing import assert_allclose

from netpen import metrics
from tests.references.stored import SURVIVAL_CASES


def cases_with(score):
    return [name for name, case in SURVIVAL_CASES.items() if score in case.expected]


@pytest.mark.parametrize(
    ("name", "kind"), [(name, kind) for kind in ("harrell", "uno") for name in cases_with(kind)]
)
def test_concordance_and_its_standard_error(name, kind):
    case = SURVIVAL_CASES[name]
    found = metrics.concordance_estimate(case.y, case.risk, case.weights, uno=kind == "uno")
    assert_allclose([found.value, found.standard_error], case.expected[kind], rtol=1e-9)


@pytest.mark.parametrize("name", cases_with("kaplan_meier"))
def test_kaplan_meier(name):
    case = SURVIVAL_CASES[name]
    curve = metrics.kaplan_meier(case.y, case.weights)
    assert_allclose(curve.at(case.times), case.expected["kaplan_meier"], rtol=1e-9)
