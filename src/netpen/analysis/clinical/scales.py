"""A fitted model as the scales of a nomogram."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.analysis.absolute_risk import check_horizon
from netpen.analysis.wording import capitalized, time_text
from netpen.errors import InputError
from netpen.metrics.inputs import per_sample
from netpen.models.base import Fitted, fitted_model
from netpen.models.fitted import FittedModel
from netpen.preprocessing.preparation import CategoricalCovariate
from netpen.typing import Floats

POINTS, OTHER_POINTS, TOTAL = "Points", "Competing points", "Total points"
MOST_SCALES = 40
_CHANCES = np.array([1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99]) / 100
_GRID = 2000

# A scale, the label of one of its ticks, the tick's points, and the ruler that they are read on.
_Tick = tuple[str, str, float, str]


def nomogram(model: Fitted, gene_scores: ArrayLike, horizon: float | None = None) -> pd.DataFrame:
    """The ticks of a nomogram of the gene score and the covariates, for `plots.nomogram`.

    It is the model's own equation, with nothing refitted; a term worth about one point or less
    is left out. With competing events there is a second set of points,
    whose total says on which scale to read the risk.

    Parameters
    ----------
    model : estimator or FittedModel
    gene_scores : some patients' `gene_score`, whose range that scale covers.
    horizon : for a Cox model, the time by which the risk is read.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model = netpen.NetworkCox().fit(data.X, data.y)
    >>> netpen.analysis.nomogram(model, model.gene_score(data.X), 1)["scale"].unique().tolist()
    ['Points', 'Gene score', 'Total points', 'Risk by time 1']
    """
    fitted = fitted_model(model)
    check_horizon(horizon, fitted.family)
    if fitted.baseline is not None and not 0 < (horizon or 0) <= fitted.baseline.follow_up:
        raise InputError(f"A nomogram needs a `horizon` of up to {fitted.baseline.follow_up:g}.")
    if fitted.has_offset or not len(fitted.used):
        raise InputError("A nomogram needs a model with some gene or covariate, and no offset.")
    scores = per_sample(gene_scores, "gene_scores", np.size(gene_scores))
    own = _Points(POINTS, _effects(fitted, scores, fitted.coef, 1.0))
    ticks = list(own.ticks())
    # The competing linear predictor at which each scale of predictions holds.
    competing_at: dict[str, float | None] = {"": None}
    if competing := fitted.baseline and fitted.baseline.competing:
        coef = np.zeros(len(fitted.coef))
        coef[competing.columns] = competing.coef
        other = _Points(OTHER_POINTS, _effects(fitted, scores, coef, competing.gene_coef))
        ticks += other.ticks()
        competing_at = {
            f", at {total:g} competing points": other.eta(total)
            for total in _round_values(0, other.most, 6, cover=True)
        }
    totals = np.linspace(0, own.most, _GRID)
    readings = [
        (name, label, points, TOTAL)
        for name, predicted in _predictions(fitted, own.eta(totals), competing_at, horizon)
        for label, points in _readings(predicted, totals, fitted.family.predicts_probability)
    ]
    reach = [points for _, _, points, _ in readings]
    if len(reach) < 2:
        raise InputError("The model's predictions vary too little for a nomogram.")
    ruler = _round_values(min(reach), max(reach), 10, cover=True)
    ticks += [(TOTAL, f"{total:g}", total, TOTAL) for total in ruler] + readings
    table = pd.DataFrame(ticks, columns=["scale", "label", "points", "ruler"])
    if (count := table.groupby(["ruler", "scale"]).ngroups) > MOST_SCALES:
        raise InputError(f"This nomogram would have {count} scales; the limit is {MOST_SCALES}.")
    return table


class _Points:
    """Terms of a linear predictor as points, of which the widest term spans 100."""

    def __init__(self, ruler: str, effects: dict[str, dict[str, float]]) -> None:
        self._ruler, self._effects = ruler, effects
        spans = [np.ptp(list(each.values())) for each in effects.values()]
        self._per_point = max(spans, default=0) / 100 or 1.0
        self._least = sum(min(each.values()) for each in effects.values())
        self.most = float(sum(spans) / self._per_point)

    def eta[Total: (float, Floats)](self, total: Total) -> Total:
        return self._least + self._per_point * total

    def ticks(self) -> Iterator[_Tick]:
        if self.most:
            yield from ((self._ruler, f"{n}", float(n), self._ruler) for n in range(0, 101, 10))
        for name, effects in self._effects.items():
            least = min(effects.values())
            points = {label: (each - least) / self._per_point for label, each in effects.items()}
            # No reader could tell the ticks of a shorter scale apart.
            if max(points.values()) >= 1.5:
                yield from ((name, label, each, self._ruler) for label, each in points.items())


def _effects(
    model: FittedModel, gene_scores: Floats, coef: Floats, gene_coef: float
) -> dict[str, dict[str, float]]:
    """Each term's part of the centred linear predictor, at each of its ticks."""
    features, effects = model.features, {}
    if len(model.used_genes):
        values = _round_values(gene_scores.min(), gene_scores.max(), 8, cover=True)
        effects["Gene score"] = {f"{value:g}": gene_coef * value for value in values}
    place = {str(features.labels[j]): j for j in np.flatnonzero(~features.penalized)}
    for coding in model.preparation.covariates if model.preparation else ():
        if isinstance(coding, CategoricalCovariate) and coding.features:
            columns = [place.pop(name) for name in coding.feature_names]
            parts = np.append(0, coef[columns]) - features.mean[columns] @ coef[columns]
            levels = [coding.reference, *coding.features]
            effects[coding.column] = dict(zip(levels, parts.tolist(), strict=True))
    for name, j in place.items():
        if model.coef[j]:
            mean, spread = features.mean[j], features.scale[j]
            low, high = np.nan_to_num(features.low[j], nan=mean - 2 * spread), features.high[j]
            values = _round_values(low, np.nan_to_num(high, nan=mean + 2 * spread), 8)
            if math.isclose(spread**2, mean * (1 - mean)):
                values = [0, 1]
            effects[name] = {f"{value:g}": coef[j] * (value - mean) for value in values}
    return effects


def _predictions(
    model: FittedModel, eta: Floats, competing_at: dict[str, float | None], horizon: float | None
) -> Iterator[tuple[str, Floats]]:
    name = capitalized(model.family.words.prediction)
    if model.baseline is None or horizon is None:
        yield name, model.family.mean(eta + model.level)
        return
    for stratum in model.baseline.hazards:
        strata = np.full(len(eta), stratum)
        for condition, at in competing_at.items():
            other = None if at is None else np.full(len(eta), at)
            risk = model.baseline.incidence(eta, other, strata, np.array([horizon]))[:, 0]
            where = f", {stratum}" * bool(stratum)
            yield f"{name} by {time_text(horizon, model.time_unit)}{where}{condition}", risk


def _readings(predicted: Floats, totals: Floats, are_chances: bool) -> Iterable[tuple[str, float]]:
    values = _CHANCES[(predicted[0] <= _CHANCES) & (predicted[-1] >= _CHANCES)].tolist()
    if not are_chances or len(values) < 4:
        values = _round_values(predicted[0], predicted[-1], 8)
    for value in values:
        if predicted[0] <= value <= predicted[-1] and predicted[0] < predicted[-1]:
            label = f"{100 * value:.3g}%" if are_chances else f"{value:g}"
            yield label, float(np.interp(value, predicted, totals))


def _round_values(low: float, high: float, most: int, *, cover: bool = False) -> list[float]:
    """Evenly spaced round numbers from about `low` to `high`; with `cover`, at least that far."""
    if not high > low:
        return [low]
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * size for size in (1, 2, 2.5, 5, 10) if unit * size * most >= high - low)
    first, last = round(low / step), round(high / step)
    if cover:
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [float(f"{number * step:.12g}") for number in range(first, last + 1)]
