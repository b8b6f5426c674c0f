"""Section 4 of Pan et al. (2010): log survival times of TCGA glioblastoma deaths, on KEGG.

    python examples/pan_glioblastoma.py --data DIR

DIR holds cohorts/gbm_tcga_rnaseq/{expression.tsv.gz,clinical.tsv} and networks/kegg_2024.tsv.
Dropping the survivors follows the paper and biases the sample: for a study, use NetworkCoxCV.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import netpen
from netpen import plots

PENALTIES = {"Lasso": netpen.Lasso(), "Edge norm": netpen.EdgeNorm(2, "sqrt_degree")}
TRAINING_SHARE, SPLITS = 30 / 49, 20

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--data", type=Path, required=True)
parser.add_argument("--out", type=Path, default=Path(__file__).parent / "output")
options = parser.parse_args()
cohort, out = options.data / "cohorts" / "gbm_tcga_rnaseq", options.out / "gbm_tcga_rnaseq"
out.mkdir(parents=True, exist_ok=True)

deaths = netpen.read_clinical(cohort / "clinical.tsv").query("event == 1")
y = np.log(deaths["time"] / 365.25)
y = y[y > -3]  # the paper's rule for outliers
X = netpen.read_expression(cohort / "expression.tsv.gz").loc[y.index]
network = netpen.read_network(options.data / "networks" / "kegg_2024.tsv").align(X.columns)
X, y = X.loc[:, network.degrees > 0], y.to_numpy()
print(f"{len(y)} of {len(deaths)} deaths, {X.shape[1]} genes, {network.n_edges} edges")


def path_and_errors(penalty, seed):
    """The path on a random training part, and its squared errors on the rest."""
    train, tune = np.split(
        np.random.default_rng(seed).permutation(len(y)), [round(TRAINING_SHARE * len(y))]
    )
    path = netpen.fit_path(
        X.iloc[train], y[train], family="linear", penalty=penalty, network=network, min_ratio=0.05
    )
    predicted = path.intercept[:, None] + path.coef @ X.iloc[tune].to_numpy().T
    return path, ((predicted - y[tune]) ** 2).mean(axis=1)


print("\nFigure 2: does expression predict survival time?")
model = netpen.NetworkLinearCV(penalty="lasso", cv=10).fit(X, y)
print(model.choice_)
plots.cv_curve(model).figure.savefig(out / "cross_validation.png", dpi=150)

print("\nFigure 3: genes selected with a tuning set")
figure, axes = plt.subplots(2, 2, figsize=(11, 7), layout="constrained", sharey="row")
for (name, penalty), (above, below) in zip(PENALTIES.items(), axes.T, strict=True):
    path, errors = path_and_errors(penalty, seed=0)
    best = np.argmin(errors)
    genes = X.columns[path.coef[best] != 0]
    edges = network.among(np.isin(network.nodes, genes)).n_edges
    print(
        f"{name}: error {errors[best]:.3f} at s = {path.fraction[best]:.2f} "
        f"({errors[0]:.3f} with no gene); {len(genes)} genes, {edges} edges:",
        *genes,
    )
    plots.coefficient_path(path, ax=above).set_title(name)
    below.plot(path.fraction, errors)
    below.plot(path.fraction[best], errors[best], "o", color="black", mfc="white")
    below.set(xlabel="Fraction s", ylabel="Squared error on the tuning set")
    below.spines[["top", "right"]].set_visible(False)
figure.savefig(out / "paths.png", dpi=150)

print(f"\nOne split says little. Genes selected in {SPLITS} splits:")
for name, penalty in PENALTIES.items():
    fits = (path_and_errors(penalty, seed) for seed in range(SPLITS))
    sizes = sorted(np.count_nonzero(path.coef[np.argmin(errors)]) for path, errors in fits)
    print(f"{name}:", *sizes)
print(f"\nThe figures are in {out}")
