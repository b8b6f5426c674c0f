"""A model written out, so that a reader can compute its score by hand."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from netpen.analysis.wording import capitalized, time_text
from netpen.families.hazard import Baseline
from netpen.models.fitted import FittedModel
from netpen.preprocessing import CategoricalCovariate
from netpen.report import cells
from netpen.report.methods import gene_scale
from netpen.report.page import Page

_EVENT_QUANTILES = (0.25, 0.5, 0.75, 0.95)


class Equation(NamedTuple):
    """score = constant + sum of coefficient * feature."""

    constant: float
    terms: list[tuple[object, float]]
    offset: str | None = None


def equation_of(model: FittedModel) -> Equation:
    table, preparation = model.summary().query("coefficient != 0"), model.preparation
    return Equation(
        float(model.level - model.features.mean @ model.coef) + 0.0,
        list(zip(table["feature"], table["coefficient"], strict=True)),
        (preparation and preparation.offset) or ("offset" if model.has_offset else None),
    )


def add(page: Page, model: FittedModel, horizon: float | None) -> None:
    """`horizon` is the time at which the report assesses risks."""
    _add_covariates(page, model)
    if model.baseline is not None:
        tables = baseline_tables(model.baseline, [horizon, model.horizon], model.time_unit)
        page.table("baseline", *tables)
    preparation = model.preparation
    page.section(
        "equation",
        "The model's equation",
        "Equation",
        equation=equation_of(model),
        competing=_competing_equation(model),
        gene_scale=gene_scale(preparation) if preparation else "the values of X",
    )


def _competing_equation(model: FittedModel) -> Equation | None:
    if model.baseline is None or (competing := model.baseline.competing) is None:
        return None
    features, columns = model.features, competing.columns
    terms = [*zip(features.labels[columns], competing.coef, strict=True)]
    terms += [("gene score", competing.gene_coef)] * bool(competing.gene_coef)
    return Equation(float(-features.mean[columns] @ competing.coef) + 0.0, terms)


def _add_covariates(page: Page, model: FittedModel) -> None:
    table, ratio = model.summary().query("not penalized"), model.family.words.ratio
    if table.empty:
        return
    references = {
        name: f"against {coding.reference}"
        for coding in (model.preparation.covariates if model.preparation else ())
        if isinstance(coding, CategoricalCovariate)
        for name in coding.feature_names
    }
    table = table[["feature", "coefficient"]].assign(
        comparison=[references.get(name, "per unit") for name in table["feature"]]
    )
    shown = {
        "Covariate": table["feature"].tolist(),
        "": table["comparison"].tolist(),
        "Coefficient": cells.numbers(table["coefficient"], "#.3g"),
    }
    if ratio:
        table[ratio.replace(" ", "_")] = ratios = np.exp(table["coefficient"].clip(upper=700))
        shown[capitalized(ratio)] = cells.numbers(ratios, "#.3g")
    page.table("covariates", table, pd.DataFrame(shown))


def baseline_tables(
    baseline: Baseline, horizons: list[float | None], time_unit: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Survival at a score of 0: in full, and as the page shows it."""
    events = np.concatenate([hazard.times for hazard in baseline.hazards.values()])
    rounded = [float(f"{time:.1g}") for time in np.quantile(events, _EVENT_QUANTILES)]
    times = np.unique([*rounded, *filter(None, horizons)])
    times, strata = times[times <= baseline.follow_up], np.array(list(baseline.hazards))
    survival = np.exp(-baseline.cumulative_hazard(np.zeros(len(strata)), strata, times))
    table = pd.DataFrame(survival, pd.Index(strata, name="stratum"), pd.Index(times, name="time"))
    shown = table.map("{:.4f}".format).rename(
        index=lambda stratum: stratum or "All",
        columns=lambda time: f"S({time_text(time, time_unit).removeprefix('time ')})",
    )
    long = table.stack().reset_index(name="survival")
    return long, shown.reset_index(names="Stratum" if len(strata) > 1 else "Patients")
