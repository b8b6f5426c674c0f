"""A frozen model on several new cohorts."""

from collections.abc import Mapping

from netpen.analysis.across_cohorts import AcrossCohorts, CohortResult
from netpen.analysis.validation.result import Validation
from netpen.errors import InputError


def combine_validations(validations: Mapping[str, Validation]) -> AcrossCohorts:
    """Summarize one model's validations in several cohorts by random effects.

    Parameters
    ----------
    validations : dict of Validation
        By cohort. The cohorts must not share patients. One that the model was fitted to is left
        out, with a note.

    Returns
    -------
    AcrossCohorts

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model = netpen.NetworkCox().fit(data.X, data.y)
    >>> new = {name: data.draw(100, random_state=seed) for seed, name in enumerate("AB", start=1)}
    >>> found = {name: netpen.validate(model, one.X, one.y) for name, one in new.items()}
    >>> netpen.analysis.combine_validations(found).table("gene_score")["cohort"].tolist()
    ['A', 'B', 'Random effects']
    """
    results = {
        str(name): CohortResult(one.outcome, one.subjects, one.estimates["model"], one.effects)
        for name, one in validations.items()
        if not one.is_training
    }
    if not results:
        raise InputError("No cohort is new to the model, so there is nothing to validate it on.")
    notes = [
        f"The model was fitted to the patients of {name}, so it is left out of the summary."
        for name, one in validations.items()
        if one.is_training
    ]
    notes += [
        f"{name} measures only {one.coverage:.0%} of the genes' coefficient weight."
        for name, one in validations.items()
        if one.coverage < 0.995 and not one.is_training
    ]
    return AcrossCohorts(results, notes=tuple(notes))
