import pandas as pd
import pytest

import netpen

PATIENTS = pd.DataFrame(
    {"age": [61.0, 55.5, 70.0], "status": ["dead", "alive", "dead"]},
    index=pd.Index([f"TCGA-02-000{number}" for number in (1, 2, 3)], name="sample"),
)


@pytest.mark.parametrize("position", range(4))
def test_the_names_of_the_rows_may_stand_in_any_column(position, tmp_path):
    table = PATIENTS.T
    table.insert(position, "Hybridization REF", table.index)
    table.to_csv(tmp_path / "clinical.csv", index=False)
    pd.testing.assert_frame_equal(netpen.read_clinical(tmp_path / "clinical.csv"), PATIENTS)


def test_rows_without_names_are_refused(tmp_path):
    PATIENTS.T.to_csv(tmp_path / "clinical.csv", index=False)
    with pytest.raises(netpen.InputError, match="no column that names the rows"):
        netpen.read_clinical(tmp_path / "clinical.csv")
