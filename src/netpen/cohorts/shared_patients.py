"""Finding the patients who are in two cohorts."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from netpen.preprocessing.pooled_scale import gene_moments
from netpen.preprocessing.sample_ids import portal_patient
from netpen.typing import Floats

_TELLING_VALUES = 6
_FEWEST_GENES, _MOST_GENES = 10, 2000
# In Fisher's z. Among 26 public cohorts, strangers reached 0.36 with many genes and 0.41 with 31.
_LEAST_LEAD, _LEAD_IN_FEW_GENES = 0.45, 10.0


def find_shared_patients(
    genes: Mapping[str, pd.DataFrame], patients: Mapping[str, pd.Series] | None = None
) -> pd.DataFrame:
    """The samples that repeat a patient of an earlier cohort.

    `genes` has each cohort's samples x genes, under common names. `patients` may give keys, by
    sample, that are equal across cohorts only for one patient; TCGA's and GEO's ids always are.
    The result has the columns cohort, sample, earlier_cohort and earlier_sample.
    """
    frames = {name: frame[~frame.index.duplicated()] for name, frame in genes.items()}
    keys = {
        name: {
            sample: portal_patient(str(sample)) or (patients or {}).get(name, {}).get(sample)
            for sample in frame.index
        }
        for name, frame in frames.items()
    }
    found = []
    for earlier, later in combinations(frames, 2):
        sample_of = {key: sample for sample, key in keys[earlier].items() if key}
        pairs = {sample: sample_of[key] for sample, key in keys[later].items() if key in sample_of}
        shared = frames[later].columns.intersection(frames[earlier].columns)
        shared = shared[:: max(1, len(shared) // _MOST_GENES)]
        ours, theirs = frames[later][shared], frames[earlier][shared]
        pairs |= _alike(ours, theirs) | _identical(ours, theirs)
        found += [(later, sample, earlier, other) for sample, other in pairs.items()]
    table = pd.DataFrame(found, columns=["cohort", "sample", "earlier_cohort", "earlier_sample"])
    return table.drop_duplicates(["cohort", "sample"], ignore_index=True)


def _identical(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[object, object]:
    """This needs fewer genes than likeness does, but more than could agree by chance."""

    def by_values(frame: pd.DataFrame) -> dict[bytes, object]:
        rows = zip(frame.to_numpy(np.float64), frame.index, strict=True)
        return {x.tobytes(): sample for x, sample in rows if len(np.unique(x)) >= _TELLING_VALUES}

    known = by_values(theirs)
    return {sample: known[key] for key, sample in by_values(ours).items() if key in known}


def _alike(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[object, object]:
    """Pairs that correlate far better with each other than either does with any other sample."""
    first, second = (_standardized(frame.to_numpy(np.float64)) for frame in (ours, theirs))
    varies = first.any(axis=0) & second.any(axis=0)
    if varies.sum() < _FEWEST_GENES or min(len(first), len(second)) < 3:
        return {}
    correlation = _unit_rows(first[:, varies]) @ _unit_rows(second[:, varies]).T
    z = np.arctanh(np.clip(correlation, -0.9999, 0.9999))
    rows, best = np.arange(len(z)), z.argmax(axis=1)
    rival = np.maximum(np.partition(z, -2, axis=1)[:, -2], np.partition(z, -2, axis=0)[-2][best])
    is_same = z[rows, best] - rival > _LEAST_LEAD + _LEAD_IN_FEW_GENES / varies.sum()
    return dict(zip(ours.index[is_same], theirs.index[best[is_same]], strict=True))


def _standardized(values: Floats) -> Floats:
    mean, scale = gene_moments(values)
    return np.nan_to_num((values - mean) / scale)


def _unit_rows(values: Floats) -> Floats:
    centered = values - values.mean(axis=1, keepdims=True)
    return centered / np.maximum(np.linalg.norm(centered, axis=1, keepdims=True), 1e-300)
