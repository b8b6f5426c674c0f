"""Section 5 of Sun et al. (2014) on a breast cancer cohort and the KEGG network.

    python examples/sun_breast_cancer.py --data DIR --cohort breast_scanb400

DIR holds cohorts/NAME/{expression.tsv.gz,clinical.tsv} and networks/kegg_2024.tsv. The genes of
breast_wang2005_sub150 were picked partly by their link to its outcome, which flatters any fit.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import netpen
from netpen import plots

PENALTIES = {"Lasso": "lasso", "Enet": "enet", "Lnet": "lnet", "AdaLnet": "adalnet"}

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--data", type=Path, required=True)
parser.add_argument("--cohort", default="breast_wang2005_sub150")
parser.add_argument("--out", type=Path, default=Path(__file__).parent / "output")
options = parser.parse_args()
cohort, out = options.data / "cohorts" / options.cohort, options.out / options.cohort
out.mkdir(parents=True, exist_ok=True)

X = netpen.read_expression(cohort / "expression.tsv.gz")
clinical = netpen.read_clinical(cohort / "clinical.tsv").loc[X.index]
y = netpen.survival(clinical["time"], clinical["event"])
network = netpen.read_network(options.data / "networks" / "kegg_2024.tsv").align(X.columns)
X = X.loc[:, network.degrees > 0]
print(f"{len(X)} patients, {y['event'].sum()} events, {X.shape[1]} genes, {network.n_edges} edges")

print("\n5.1 Are the effects of linked genes alike?")
figure, axes = plt.subplots(1, 2, figsize=(11, 3.4), layout="constrained")
for null, ax in zip(("pairs", "outcome"), axes, strict=True):
    test = netpen.smoothness_test(X, y, family="cox", network=network, null=null)
    print(test.describe())
    plots.smoothness(test, ax=ax)
figure.savefig(out / "smoothness.png", dpi=150)

print("\n5.2 Genes and subnetworks, by tenfold cross-validation")
models = {}
for name, penalty in PENALTIES.items():
    model = netpen.NetworkCoxCV(penalty=penalty, network=network, cv=10, ties="breslow").fit(X, y)
    linked = (model.summary()["selected_neighbors"] > 0).sum()
    print(f"{name}: {len(model.selected_)} genes, {linked} linked to another; {model.penalty_}")
    plots.subnetworks(model).figure.savefig(out / f"subnetworks_{penalty}.png", dpi=150)
    models[name] = model

print("\n5.3 Stability of the selected genes: 100 half-samples, the maximum over the grid")
summaries = {
    name: netpen.stability_selection(model, X, y, sampling="halves", alphas="tuning").summary()
    for name, model in models.items()
}
table = pd.concat(summaries).swaplevel().loc[["all", "linked"]]
print(table.round(2).to_string())
table.to_csv(out / "stability.tsv", sep="\t")

print("\nThe maximum over a wide grid is high for noise too. With false genes held to one:")
bounded = netpen.stability_selection(models["AdaLnet"], X, y)
print(bounded.describe())
plots.stability(bounded).figure.savefig(out / "stability.png", dpi=150)
print(f"\nThe figures are in {out}")
