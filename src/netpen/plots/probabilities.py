"""The genes that a Bayesian model finds likeliest to have an effect."""

import numpy as np
from matplotlib.axes import Axes

from netpen.errors import InputError
from netpen.models.base import Fitted, fitted_model
from netpen.models.bayesian_fit import BayesianFit
from netpen.plots import style


def probabilities(model: Fitted, *, most: int = 20, ax: Axes | None = None) -> Axes:
    """Each leading gene's chance of an effect of its own, with two Monte Carlo standard errors.

    Parameters
    ----------
    model : a fitted Bayesian estimator.
    most : how many genes are drawn.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> ax = probabilities(netpen.NetworkCoxBayes(network=data.network).fit(data.X, data.y))
    """
    fitted = fitted_model(model)
    if not isinstance(fitted.method, BayesianFit):
        raise InputError("Only a Bayesian model, such as NetworkCoxBayes, has probabilities.")
    genes = fitted.summary().query("penalized").nlargest(most, "probability")
    ax = style.prepare(ax, (5.0, 1.4 + 0.22 * len(genes)))
    chance, rows = genes["probability"].to_numpy(), np.arange(len(genes))
    rises, (lower, higher) = genes["per_sd"].to_numpy() > 0, fitted.family.words.directions
    for side, color, label in ((~rises, style.BLUE, lower), (rises, style.RED, higher)):
        if side.any():
            ax.barh(rows[side], chance[side], 0.7, color=color, label=label.capitalize())
    margin = 2 * genes["probability_error"].to_numpy()
    ax.hlines(
        rows, np.maximum(chance - margin, 0), np.minimum(chance + margin, 1), style.INK, lw=0.8
    )
    ax.axvline(0.5, color=style.GREY, lw=0.8, ls="--")
    ax.set_yticks(rows, [style.literal(name) for name in genes["feature"]])
    ax.set(xlim=(0, 1), ylim=(len(genes) - 0.4, -0.6), xlabel="Chance of an effect of its own")
    style.percent_axis(ax.xaxis)
    ax.tick_params(axis="y", length=0)
    style.legend_above(ax)
    return ax
