"""Several cohorts' genes as one matrix, standardized within each cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.cohorts.shared_patients import find_shared_patients
from netpen.errors import InputError, list_some
from netpen.io import limits
from netpen.io.source import naming
from netpen.network.graph import MIN_OVERLAP
from netpen.network.labels import as_labels, distinct_index
from netpen.network.values import numeric_values
from netpen.preprocessing import Preparation
from netpen.preprocessing.gene_names import match_genes
from netpen.preprocessing.pooled_scale import (
    POOLED_INDEX,
    gene_moments,
    indicator_name,
    pooled_labels,
)
from netpen.preprocessing.preparation import Pooling, TrainingCohort
from netpen.typing import Floats, Mask

MIN_COHORT_SAMPLES = 10
MAX_COHORTS = 200


@dataclass(frozen=True)
class PooledGenes:
    """`kept` marks, among all cohorts' rows, those that are in X and not among the `repeats`.

    `moments` has each cohort's means and standard deviations, NaN for a gene that it lacks.
    """

    X: pd.DataFrame
    kept: Mask
    repeats: pd.DataFrame
    moments: dict[str, tuple[Floats, Floats]]
    gaps: int

    def record(
        self, files: Sequence[Preparation], file_of: Mapping[str, int], has_intercepts: bool
    ) -> Pooling:
        def listed(values: Floats) -> list[float | None]:
            return [None if np.isnan(value) else float(f"{value:.8g}") for value in values]

        cohorts = [
            TrainingCohort(
                name=name,
                file=file_of[name],
                feature=indicator_name(name) if has_intercepts and number else None,
                mean=listed(mean),
                scale=listed(scale),
            )
            for number, (name, (mean, scale)) in enumerate(self.moments.items())
        ]
        return Pooling(genes=list(self.X.columns), files=list(files), cohorts=cohorts)


def pool_genes(
    cohorts: Mapping[str, pd.DataFrame], patients: Mapping[str, pd.Series] | None = None
) -> PooledGenes:
    """Stack samples x genes of each cohort. See `find_shared_patients` for the `patients`."""
    if not 2 <= len(cohorts) <= MAX_COHORTS:
        raise InputError(f"Pooling needs 2 to {MAX_COHORTS} cohorts, not {len(cohorts):,}.")
    if odd := [name for name in cohorts if ":" in name or not name]:
        raise InputError(f"A cohort's name cannot be empty or hold a colon, as {odd[0]!r} does.")
    frames, genes = _with_common_names(cohorts)
    repeats = find_shared_patients(frames, patients)
    kept = {
        name: ~frame.index.isin(repeats["sample"][repeats["cohort"] == name])
        for name, frame in frames.items()
    }
    values = np.zeros((sum(mask.sum() for mask in kept.values()), len(genes)))
    labels: list[str] = []
    moments, gaps = {}, 0
    for name, whole in frames.items():
        frame, columns = whole[kept[name]], genes.get_indexer(whole.columns)
        if (count := frame.index.nunique()) < MIN_COHORT_SAMPLES:
            own = repeats[repeats["cohort"] == name]
            raise InputError(
                f"Cohort {name} has {count} samples{' of its own' * bool(len(own))}, and needs "
                f"{MIN_COHORT_SAMPLES} to be standardized. Leave it out, or merge it with another. "
                f"{describe_repeats(own) if len(own) else ''}".rstrip()
            )
        mean, scale = gene_moments(frame[~frame.index.duplicated()].to_numpy())
        standard = (frame.to_numpy() - mean) / scale
        gaps += int(np.isnan(standard[:, scale > 0]).sum())
        values[len(labels) : len(labels) + len(frame), columns] = np.nan_to_num(standard)
        labels += pooled_labels(name, frame.index)
        everywhere = np.full((2, len(genes)), np.nan)
        everywhere[:, columns] = mean, scale
        moments[name] = everywhere[0], everywhere[1]
    X = pd.DataFrame(values, pd.Index(labels, object, name=POOLED_INDEX), genes, copy=False)
    return PooledGenes(X, np.concatenate(list(kept.values())), repeats, moments, gaps)


def describe_repeats(repeats: pd.DataFrame) -> str:
    pairs = repeats.groupby(["cohort", "earlier_cohort"], sort=False)
    return " ".join(
        f"{len(found):,} samples of {later} are patients of {earlier} "
        f"({found['sample'].iloc[0]} is {found['earlier_sample'].iloc[0]}), and are left out."
        for (later, earlier), found in pairs
    )


def _with_common_names(
    cohorts: Mapping[str, pd.DataFrame],
) -> tuple[dict[str, pd.DataFrame], pd.Index]:
    """Dense frames in which each gene is named as the first cohort that has it does; all genes."""
    genes, frames = pd.Index([], dtype=object), {}
    rows = sum(map(len, cohorts.values()))
    for name, frame in cohorts.items():
        with naming(f"Cohort {name}"):
            own = distinct_index(as_labels(frame.columns, text=True)).to_numpy(copy=True)
            position = match_genes(own, genes) if len(genes) else np.full(len(own), -1)
            own[position >= 0] = genes[position[position >= 0]]
            genes = genes.append(pd.Index(own[position < 0], dtype=object))
            limits.refuse_past(limits.MAX_VALUES, rows * len(genes), "cells once pooled")
            values = numeric_values(frame)
            values = np.asarray(values.toarray() if sparse.issparse(values) else values, np.float64)
            if np.isinf(values).any():
                raise InputError("X holds infinite values, as the log of 0 is. Correct them.")
        frames[name] = pd.DataFrame(values, index=frame.index, columns=own, copy=False)
    counts = pd.Series(np.concatenate([frame.columns for frame in frames.values()])).value_counts()
    for name, frame in frames.items():
        others = genes[(counts[genes] > genes.isin(frame.columns)).to_numpy()]
        shared = int(frame.columns.isin(others).sum())
        if shared < max(1, MIN_OVERLAP * min(frame.shape[1], len(others))):
            raise InputError(
                f"Cohort {name} shares only {shared:,} genes with the others. It has ids such as "
                f"{list_some(frame.columns[:3])}, and they have {list_some(others[:3])}. Map "
                "probes to genes with an `id_map`."
            )
    return frames, genes
