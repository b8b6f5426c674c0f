"""The joined files of several cohorts, or the batches of one file, as one cohort."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from netpen.cohorts import responses
from netpen.cohorts.agreement import common_time_unit, refuse_disagreement
from netpen.cohorts.cohort import (
    Account,
    Cohort,
    code_covariates,
    describe_covariates,
    learn_covariates,
)
from netpen.cohorts.pooled_genes import PooledGenes, pool_genes
from netpen.cohorts.pooling import indicators, stack_outcomes
from netpen.cohorts.study_files import Joined
from netpen.errors import InputError
from netpen.io.expression import as_frame
from netpen.preprocessing import Preparation, SurvivalOutcome, Transform
from netpen.preprocessing.cells import column_levels
from netpen.preprocessing.outcomes import convert_times
from netpen.preprocessing.pooled_scale import cohorts_of
from netpen.preprocessing.preparation import TimeUnit
from netpen.typing import Array, Mask, Notes


def pool_files(files: Mapping[str, Joined]) -> Cohort:
    """The pooled cohort, as yet without a network. Its columns are named as the first file's."""
    joined = list(files.values())
    first, parts = joined[0], _split_batches(files)
    refuse_disagreement(files)
    unit, unit_notes = common_time_unit(files)
    genes = pool_genes(
        {name: _gene_frame(joined[at])[rows] for name, (at, rows) in parts.items()},
        {name: _patient_keys(joined[at]) for name, (at, _) in parts.items()},
    )

    def stack(values: Sequence[Array | None], default: float = np.nan) -> Array | None:
        if all(one is None for one in values):
            return None
        pieces = [
            np.full(rows.sum(), default) if (one := values[at]) is None else one[rows]
            for at, rows in parts.values()
        ]
        return np.concatenate(pieces)[genes.kept]

    outcomes = {name: _in_unit(joined[at], unit)[rows] for name, (at, rows) in parts.items()}
    y = stack_outcomes(outcomes)[genes.kept]
    names = [*first.columns.covariates, *first.columns.subgroups]
    texts = [one.clinical[[*one.columns.covariates, *one.columns.subgroups]] for one in joined]
    clinical = pd.DataFrame(stack([text.to_numpy() for text in texts]), genes.X.index, names)
    clinical = clinical.loc[:, ~clinical.columns.duplicated()]
    covariates = learn_covariates(clinical, first.columns, set(genes.X.columns))
    coded = code_covariates(covariates, clinical)
    subjects = [
        f"{at}:"
        + pd.Series(one.clinical.index if one.response.groups is None else one.response.groups)
        for at, one in enumerate(joined)
    ]
    is_grouped = any(one.response.groups is not None for one in joined)

    outcome, has_intercepts = first.steps.outcome, not y.dtype.names
    if isinstance(outcome, SurvivalOutcome):
        outcome = outcome.model_copy(update={"time_unit": unit})
    transforms = {one.steps.transform for one in joined}
    file_of = {name: at for name, (at, _) in parts.items()}
    preparation = Preparation(
        transform=transforms.pop() if len(transforms) == 1 else Transform(),
        covariates=covariates,
        outcome=outcome,
        offset=first.columns.offset,
        pooling=genes.record([one.steps for one in joined], file_of, has_intercepts),
    )
    account = _account(files, genes, y)
    account["outcome"] |= unit_notes
    return Cohort(
        X=pd.concat([genes.X, coded, indicators(genes, has_intercepts)], axis=1),
        y=y,
        network=None,
        gene_sets=None,
        sample_weight=stack([one.response.sample_weight for one in joined], 1.0),
        offset=stack([one.response.offset for one in joined]),
        groups=stack([one.to_numpy() for one in subjects]) if is_grouped else None,
        preparation=preparation,
        account=account | {"covariates": describe_covariates(covariates, coded)},
        files=[path for one in joined for path in one.files.paths],
        subgroups=responses.read_subgroups(clinical, first.columns),
    )


def _split_batches(files: Mapping[str, Joined]) -> dict[str, tuple[int, Mask]]:
    """Each cohort's file, by its position, and its rows there."""
    parts = {}
    for at, (name, one) in enumerate(files.items()):
        if one.columns.batch is None:
            parts[name] = at, np.ones(len(one.clinical), dtype=bool)
            continue
        levels = column_levels(one.clinical[one.columns.batch]).str.replace(":", ".")
        if levels.nunique() < 2 and len(files) == 1:
            raise InputError(f"`batch` is {one.columns.batch!r}, which has only one value.")
        for level in sorted(set(levels)):
            parts[level if len(files) == 1 else f"{name} {level}"] = (
                at,
                (levels == level).to_numpy(),
            )
    return parts


def _gene_frame(one: Joined) -> pd.DataFrame:
    return as_frame(one.genes.values, one.clinical.index, one.genes.genes)


def _patient_keys(one: Joined) -> pd.Series:
    """Ids mean the same in cohorts that share their clinical tables."""
    if one.columns.batch is not None:
        return pd.Series(dtype=object)  # A file's own rules have dealt with its patients.
    keys = [f"{one.files.clinical_paths} {patient}" for patient in one.patients]
    return pd.Series(keys, index=one.clinical.index).groupby(level=0).first()


def _in_unit(one: Joined, unit: TimeUnit | None) -> Array:
    y, outcome = np.array(one.response.y), one.steps.outcome
    if unit is not None and isinstance(outcome, SurvivalOutcome):
        for field in {"time", "start"} & set(y.dtype.names or ()):
            y[field] = convert_times(y[field], outcome.time_unit, unit)
    return y


def _account(files: Mapping[str, Joined], genes: PooledGenes, y: Array) -> Account:
    """Each file's own notes under its name, then those of the whole."""
    first, is_alone = next(iter(files.values())), len(files) == 1
    account: Account = {}
    samples: Notes = {}
    for name, one in files.items():
        for heading, notes in (one.account | {"genes": one.genes.notes}).items():
            if heading != "samples":
                account[heading if is_alone else f"{heading} of {name}"] = dict(notes)
        for key, value in one.account["samples"].items():
            samples[key] = samples.get(key, type(value)()) + value  # type: ignore[operator]
    repeats = [f"{row.sample} of {row.cohort}" for row in genes.repeats.itertuples()]
    samples |= {"patients_of_an_earlier_cohort_dropped": repeats, "used": genes.X.index.nunique()}

    outcome: Notes = {"family": first.account["outcome"]["family"]}
    if y.dtype.names:
        outcome |= {"events": int(y["event"].sum()), "strata": len(set(y["strata"]))}
        outcome["competing_events"] = (
            int(y["competing"].sum()) if "competing" in y.dtype.names else 0
        )
    elif "cases" in first.account["outcome"]:
        outcome["cases"] = int(y.sum())
    measured = {name: scale > 0 for name, (_, scale) in genes.moments.items()}
    sizes = pd.Series(genes.X.index).groupby(cohorts_of(genes.X)).nunique()
    described = [f"{x} ({sizes[x]:,} samples, {measured[x].sum():,} genes)" for x in measured]
    own_genes: Notes = {
        "restricted_to_the_genes_of": first.genes.notes["restricted_to_the_genes_of"],
        "measured_in_every_cohort": int(np.all(list(measured.values()), axis=0).sum()),
        "missing_values_imputed": 0,
        "missing_values_filled_with_the_cohort_mean": genes.gaps,
        "used": genes.X.shape[1],
    }
    return account | {
        "cohorts": {"pooled": "; ".join(described)},
        "samples": samples,
        "outcome": account.get("outcome", {}) | outcome,
        "genes": account.get("genes", {}) | own_genes,
    }
