"""The values that make_clinical_references.R stored, and the patients that they come from."""

import json
from pathlib import Path

import pandas as pd

import netpen

R = json.loads(Path(__file__).with_name("clinical.json").read_text())
PATIENTS, TIMES = pd.DataFrame(R["data"]), R["times"]


def outcome(time="time", *, competing=False, start=False, strata=False):
    return netpen.survival(
        PATIENTS[time],
        PATIENTS["event"],
        competing=PATIENTS["cause"] == 2 if competing else None,
        start=PATIENTS["start"] if start else None,
        strata=PATIENTS["site"] if strata else None,
    )
