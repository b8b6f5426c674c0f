import json

import pytest
from pydantic import ValidationError

from netpen.preprocessing import (
    CategoricalCovariate,
    NumericCovariate,
    Preparation,
    SurvivalOutcome,
    Transform,
)

FULL = Preparation(
    transform=Transform(name="log2", floor=0.1 + 0.2),
    id_map={"1007_s_at": "DDR1"},
    covariates=[
        NumericCovariate(column="age", feature="age"),
        CategoricalCovariate(column="stage", reference="I", features={"II": "stage=II"}),
    ],
    outcome=SurvivalOutcome(time="t", event="e", event_values=["dead"], horizon=1 / 3),
)


@pytest.mark.parametrize("preparation", [Preparation(), FULL])
def test_json_round_trip_is_exact(preparation):
    text = preparation.model_dump_json()
    assert Preparation.model_validate_json(text) == preparation
    assert Preparation.model_validate(json.loads(text)) == preparation


@pytest.mark.parametrize(
    "text",
    [
        '{"surprise": 1}',
        '{"transform": {"name": "log2", "floor": NaN}}',
        '{"transform": {"name": "log2", "floor": "1"}}',
        '{"covariates": [{"kind": "spline", "column": "age"}]}',
        json.dumps({"covariates": [{"kind": "numeric", "column": "a", "feature": "a"}] * 2}),
    ],
)
def test_damaged_records_are_refused(text):
    with pytest.raises(ValidationError):
        Preparation.model_validate_json(text)
