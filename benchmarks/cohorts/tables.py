"""Means over cohorts, and paired differences between methods."""

from benchmarks.cohorts.data import HELD_OUT
from benchmarks.replicates import markdown, mean_and_error

BASELINES = ("lasso", "elastic net", "elastic net 0.05", "ridge")


def _complete(results):
    """The cases that every method has finished, so that all comparisons are paired."""
    keys = [name for name in ("cohort", "target", "network", "seed", "fold") if name in results]
    counts = results.groupby(keys)["method"].transform("size")
    return results[counts == counts.max()], keys


def by_cohort(title, results):
    """Each cohort counts once, and standard errors are over cohorts."""
    results, _ = _complete(results)
    means = results.pivot_table("c_index", "cohort", "method", sort=False).sort_index()
    groups = {"held-out cohorts": means[means.index.isin(HELD_OUT)], "all cohorts": means}
    rows = [
        {"cohort": name + ("" if name in HELD_OUT else " (tuning)"), **row.map("{:.3f}".format)}
        for name, row in means.iterrows()
    ]
    for name, part in groups.items():
        rows.append({"cohort": f"**mean, {name}**", **part.mean().map("{:.3f}".format)})
    sizes = results.groupby("method")["selected"]
    rows.append({"cohort": "genes, median", **sizes.median().map("{:,.0f}".format)})
    empty = sizes.apply(lambda size: f"{(size == 0).mean():.0%}")
    rows.append({"cohort": "fits with no gene", **empty})
    yield markdown(f"{title}: C-index, {results['seed'].nunique()} seeds", rows)

    baselines = [name for name in BASELINES if name in means]
    rows = [
        {"method": method, "over": name}
        | {f"minus {base}": mean_and_error(part[method] - part[base], 3, "+") for base in baselines}
        for method in means.columns.drop(baselines)
        for name, part in groups.items()
    ]
    yield markdown(f"{title}: differences (standard error over cohorts)", rows)


def planted(results):
    results, keys = _complete(results)
    results = results.set_index(keys)
    reference = results.loc[results["method"] == "elastic net", "c_index"]
    rows = []
    for method, part in results.groupby("method", sort=False):
        row = {"method": method}
        for network, on_network in part.groupby("network"):
            row[f"MCC, {network}"] = mean_and_error(on_network["mcc"], 2)
        row["genes, median"] = f"{part['selected'].median():,.0f}"
        row["C-index"] = mean_and_error(part["c_index"])
        row["minus elastic net"] = mean_and_error(part["c_index"] - reference, 3, "+")
        rows.append(row)
    return markdown(f"Planted modules: {len(part)} data sets", rows)
