"""Coefficients, their paths, and tuning curves."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from netpen.analysis.wording import capitalized
from netpen.errors import InputError
from netpen.fitting import Path
from netpen.models.base import Fitted, fitted_model
from netpen.plots import style

_SCORES = {
    "likelihood": "Held-out loss (lower is better)",
    "pooled_likelihood": "Held-out loss (lower is better)",
    "squared_error": "Held-out squared error",
    "deviance": "Held-out deviance",
    "c_index": "Tuning C-index (optimistic)",
    "auc": "Tuning AUC (optimistic)",
}


def coefficients(model: Fitted, *, most: int = 20, ax: Axes | None = None) -> Axes:
    """The `most` largest gene effects, per standard deviation.

    Parameters
    ----------
    model : a fitted estimator, or a `FittedModel`.
    most : how many genes are drawn.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> ax = coefficients(netpen.NetworkCox().fit(data.X, data.y), most=5)
    """
    fitted = fitted_model(model)
    genes, words = fitted.summary().query("penalized").head(most), fitted.family.words
    ax = style.prepare(ax, (5.0, 1.2 + 0.22 * len(genes)))
    if genes.empty:
        return style.say_nothing_to_show(ax, "No gene is selected")
    effects, rows = genes["per_sd"].to_numpy(), np.arange(len(genes))
    ax.barh(rows, effects, 0.7, color=np.where(effects > 0, style.RED, style.BLUE))
    ax.set_yticks(rows, [style.literal(name) for name in genes["feature"]])
    ax.axvline(0, color=style.GREY, lw=0.8)
    lower, higher = words.directions
    reach = 1.05 * np.abs(effects).max()
    label = f"{words.effect.capitalize()} per standard deviation\n← {lower}  |  {higher} →"
    ax.set(xlim=(-reach, reach), ylim=(len(genes) - 0.4, -0.6), xlabel=label)
    ax.xaxis.set_major_locator(MaxNLocator(5, symmetric=True))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax


def coefficient_path(path: Path, *, labelled: int = 8, ax: Axes | None = None) -> Axes:
    """Each coefficient of `fit_path` against alpha. The largest at the end are named.

    Parameters
    ----------
    path : from `fit_path`.
    labelled : how many genes are named.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> ax = coefficient_path(netpen.fit_path(data.X, data.y, family="cox", penalty="lasso"))
    """
    ax = style.prepare(ax)
    order = np.argsort(-path.alphas)[: np.count_nonzero(path.alphas)]
    alphas, coef = path.alphas[order], path.coef[order]
    used = np.flatnonzero(coef.any(axis=0))
    if not len(used) or len(alphas) < 2:
        return style.say_nothing_to_show(ax, "The path needs two alphas, and a selected gene")
    used = used[np.argsort(-np.abs(coef[-1, used]), kind="stable")]
    named, colors = used[:labelled], []
    lines = [np.column_stack([alphas, coef[:, column]]) for column in used[labelled:]]
    ax.add_collection(LineCollection(lines, colors=style.PALE, linewidths=0.6))
    for column, color in zip(named, cycle(style.COLORS)):
        ax.plot(alphas, coef[:, column], color=color, lw=1.4)
        colors.append(color)
    ax.set(xlim=(alphas[0], alphas[-1]), ylabel="Coefficient")
    style.falling_log_axis(ax, "Penalty strength (alpha)")
    names = named if path.feature_names is None else path.feature_names[named]
    style.label_line_ends(ax, list(names), list(coef[-1, named]), colors)
    return ax


def cv_curve(model: Fitted, *, ax: Axes | None = None) -> Axes:
    """Each candidate's tuning score against its number of genes, and the point that was chosen.

    Refits are dashed. The band is one standard error about the chosen curve.

    Parameters
    ----------
    model : a fitted CV estimator.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> ax = cv_curve(netpen.NetworkCoxCV(penalty="lasso", n_alphas=10).fit(data.X, data.y))
    """
    tuning = getattr(fitted_model(model).method, "tuning", None)
    if tuning is None:
        raise InputError("cv_curve needs a fitted CV estimator, such as NetworkCoxCV.")
    ax, results = style.prepare(ax), tuning.results
    chosen = results[results["chosen"]].iloc[0]
    for (number, tried), color in zip(results.groupby("candidate"), cycle(style.COLORS)):
        label = style.wrapped(capitalized(tuning.labels[number]), 48)
        for relax, curve in tried.groupby(tried["relax"].fillna(0)):
            sizes, scores, is_chosen = (
                curve["mean_selected"],
                curve["mean_score"],
                curve["chosen"].any(),
            )
            width = 2.0 if is_chosen else 0.8 if relax else 1.3
            ax.plot(
                sizes,
                scores,
                "--" if relax else "-",
                color=color,
                lw=width,
                label=None if relax else label,
            )
            if is_chosen:
                errors = curve["std_error"].fillna(0)
                ax.fill_between(
                    sizes, scores - errors, scores + errors, color=color, alpha=0.12, lw=0
                )
    ax.plot(
        chosen["mean_selected"],
        chosen["mean_score"],
        "o",
        color=style.INK,
        mfc="white",
        mew=1.6,
        label="Chosen",
        clip_on=False,
        zorder=5,
    )
    _zoom_to_contenders(ax, results, chosen)
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set_xlim(0, 1.1 * max(results["mean_selected"].max(), 1))
    ax.set(
        xlabel="Genes in the model (mean over folds)", ylabel=_SCORES.get(tuning.scoring, "Score")
    )
    style.legend_above(ax)
    return ax


def _zoom_to_contenders(ax: Axes, results: pd.DataFrame, chosen: pd.Series) -> None:
    """Overfitted models can be far worse than none, and would flatten the part that matters."""
    scores, best = results["mean_score"], chosen["mean_score"]
    empty = scores[results["mean_selected"].idxmin()]
    reach = max(2 * abs(empty - best), 3 * np.nan_to_num(chosen["std_error"]))
    if reach > 0:
        margin = max(0.1 * reach, 1.2 * np.nan_to_num(chosen["std_error"]))
        low, high = max(scores.min(), best - reach), min(scores.max(), best + reach)
        ax.set_ylim(low - margin, high + margin)
