"""Held-out performance against the number of genes."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from netpen.analysis import SizeCurve
from netpen.plots import style


def signature_sizes(result: SizeCurve, *, ax: Axes | None = None) -> Axes:
    """Draw the out-of-fold score of signatures of each size, beside the lasso at each size.

    Parameters
    ----------
    result : SizeCurve
        The `sizes` of ``evaluate(..., n_genes=20)``.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> result = netpen.evaluate(netpen.NetworkCox(), data.X, data.y, baselines=[], n_genes=10)
    >>> ax = netpen.plots.signature_sizes(result.sizes)
    """
    ax, table = style.prepare(ax), result.table
    ours, lasso = (table[table["method"] == method] for method in ("signature", "lasso"))
    ax.fill_between(ours["genes"], ours["low"], ours["high"], color=style.BLUE, alpha=0.12, lw=0)
    ax.plot(ours["genes"], ours["score"], "o-", color=style.BLUE, ms=3, label="Signature")
    ax.plot(lasso["genes"], lasso["score"], "s--", color=style.RED, ms=3, lw=1, label="Lasso")
    ax.axhline(result.whole.value, color=style.INK, lw=1, ls=":", label="Whole model")
    chosen = (result.n_genes, result.chosen.value)
    ax.plot(*chosen, "o", color=style.INK, mfc="none", ms=8, mew=1.2, label="Chosen size")
    if ax.get_ylim()[0] < result.chance + 0.05:
        ax.axhline(result.chance, color=style.PALE, lw=1, ls="--", zorder=0)
    ax.set(xscale="log", xlabel="Genes, at most", ylabel=f"{result.metric} on held-out samples")
    ticks = [size for size in (1, 2, 5, 10, 20, 50, 200, 1000) if size <= ours["genes"].max()]
    ax.set_xticks(ticks, list(map(str, ticks)))
    ax.minorticks_off()
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    style.legend_above(ax)
    return ax
