"""The results of resampling: stability, nested evaluation, and the two randomization tests."""

from itertools import cycle, islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator, PercentFormatter

from netpen.analysis import Evaluation, RandomSignatures, Smoothness, Stability
from netpen.analysis.wording import p_text
from netpen.plots import style
from netpen.typing import Floats

_MOST_PATHS = 200


def stability(result: Stability, *, labelled: int = 10, ax: Axes | None = None) -> Axes:
    """How often the leading genes are selected as the penalty weakens, with the cut-off.

    Of a grid over l1_ratio, the ratio nearest the model's is drawn.

    Parameters
    ----------
    result : from `stability_selection`.
    labelled : how many genes are named.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model = netpen.NetworkCox(network=data.network).fit(data.X, data.y)
    >>> ax = stability(netpen.stability_selection(model, data.X, data.y, n_subsamples=10))
    """
    ax = style.prepare(ax)
    distance = np.abs(result.l1_ratios - result.l1_ratio)
    points = np.flatnonzero((distance == distance.min(initial=1)) & (result.alphas > 0))
    alphas, shares = result.alphas[points], result.counts[points] / result.n_subsamples
    if len(result.ranks):
        alphas, shares = result.ranks.astype(float), result.counts / result.n_subsamples
    if not shares.any():
        return style.say_nothing_to_show(ax, "No half-sample selected a gene")
    if len(alphas) == 1:
        alphas, shares = alphas * [1.1, 0.9], np.repeat(shares, 2, axis=0)
    genes = np.lexsort([-shares.sum(axis=0), -shares.max(axis=0)])[:_MOST_PATHS]
    genes = genes[shares[:, genes].any(axis=0)]
    named = genes[:labelled][np.argsort(-shares[-1, genes[:labelled]], kind="stable")]
    others = [np.column_stack([alphas, shares[:, gene]]) for gene in genes[labelled:]]
    ax.add_collection(LineCollection(others, colors=style.PALE, linewidths=0.6))
    colors = list(islice(cycle((*style.COLORS, style.INK)), len(named)))
    for gene, color in zip(named, colors, strict=True):
        ax.plot(alphas, shares[:, gene], color=color, lw=1.6 if result.is_stable[gene] else 0.8)
    cutoff = f"Cut-off, {result.threshold:.0%}"
    ax.axhline(result.threshold, color=style.INK, lw=1, ls="--", label=cutoff)
    ax.set(xlim=(alphas[0], alphas[-1]), ylim=(0, 1.02), ylabel="Half-samples that select the gene")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if len(result.ranks):
        ax.set_xlabel("Genes kept from each half, by effect")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    else:
        style.falling_log_axis(ax, "Penalty strength (alpha)")
        if alphas[0] < 5 * alphas[-1]:
            ax.xaxis.set_major_locator(MaxNLocator(5))
    style.label_line_ends(
        ax, list(result.model.features.labels[named]), list(shares[-1, named]), colors
    )
    style.legend_above(ax)
    return ax


def performance(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Each method's out-of-fold score, with its 95% interval.

    Parameters
    ----------
    result : from `evaluate`.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> ax = performance(netpen.evaluate(netpen.NetworkCox(), data.X, data.y, baselines=[]))
    """
    scores = result.scores
    ax = style.prepare(ax, (6.0, 1.0 + 0.45 * len(scores)))
    for row, (score, low, high, _) in enumerate(scores.to_numpy()):
        color = style.GREY if row else style.BLUE
        ax.plot([low, high], [row, row], color=color, lw=2)
        ax.plot(score, row, "o" if row else "D", color=color)
        ax.annotate(
            f"{score:.3f}",
            (score, row),
            (0, 6),
            textcoords="offset points",
            ha="center",
            fontsize="small",
        )
    ax.axvline(result.outcome.chance, color=style.PALE, lw=1, ls="--", zorder=0)
    ax.set_yticks(range(len(scores)), [result.labels[method] for method in scores.index])
    ax.set(ylim=(len(scores) - 0.5, -0.7), xlabel=f"{result.metric} on held-out samples")
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax


def smoothness(result: Smoothness, *, ax: Axes | None = None) -> Axes:
    """The null distribution of `smoothness_test`, and the observed statistic.

    Parameters
    ----------
    result : from `smoothness_test`.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> test = netpen.smoothness_test(data.X, data.y, family="cox", network=data.network)
    >>> ax = smoothness(test)
    """
    draws = "Shuffled outcomes" if result.method == "outcome" else "Random gene pairs"
    ax = _against_null(
        ax, result.null, draws, result.statistic, f"Observed, {p_text(result.p_value)}"
    )
    ax.set_xlabel("Difference between linked genes' effects")
    return ax


def random_signatures(result: RandomSignatures, *, ax: Axes | None = None) -> Axes:
    """The scores of random gene sets, from `Validation.random_signatures`, and the model's own.

    Parameters
    ----------
    result : the `random_signatures` of a `Validation`.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model, new = netpen.NetworkCox(penalty="lasso").fit(data.X, data.y), data.draw(100)
    >>> ax = random_signatures(netpen.validate(model, new.X, new.y, n_random=20).random_signatures)
    """
    ax = _against_null(ax, result.scores, "Random gene sets", result.observed, "The model's genes")
    ax.set_xlabel(result.metric[0].upper() + result.metric[1:])
    return ax


def _against_null(ax: Axes | None, null: Floats, draws: str, observed: float, label: str) -> Axes:
    ax = style.prepare(ax, (6.0, 3.2))
    counts, edges = np.histogram(null.round(12), 30)
    ax.stairs(counts, edges, fill=True, color=style.PALE, label=draws)
    ax.axvline(observed, color=style.RED, lw=2, label=label)
    ax.set_ylabel("Draws")
    style.legend_above(ax)
    return ax
