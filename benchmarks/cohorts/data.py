"""The cohorts, and the training and test sets made from them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

import netpen
from netpen.datasets import plant_modules

# The rules of penalty="auto" were chosen on these, so the others are the fair test.
TUNING = (
    "breast_desmedt_hatzis614",
    "breast_wang2005_sub150",
    "dlbcl_lenz_chop",
    "gbm_tcga_rnaseq",
)
HELD_OUT = (
    "breast_gse42568",
    "breast_nki_sub150",
    "breast_scanb400",
    "dlbcl_lenz_rchop",
    "ovarian_tcga511",
)
COHORTS = tuple(sorted(TUNING + HELD_OUT))
NETWORKS = {"STRING": "string_v12_800.tsv", "KEGG": "kegg_2024.tsv"}
FOLDS = 5


@dataclass
class Trial:
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray
    network: netpen.Network
    seed: int
    coef: np.ndarray | None = None


@cache
def load_network(folder, name):
    return netpen.read_network(folder / "networks" / NETWORKS[name])


@cache
def load_cohort(folder, name):
    X = netpen.read_expression(folder / "cohorts" / name / "expression.tsv.gz")
    clinical = netpen.read_clinical(folder / "cohorts" / name / "clinical.tsv").loc[X.index]
    return X, netpen.survival(clinical["time"], clinical["event"])


def _split(X, y, network, seed, fold, coef=None):
    splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    train, test = list(splitter.split(X, y["event"]))[fold]
    if X.isna().any(axis=None):
        X = X.fillna(X.iloc[train].median())
    return Trial(X.iloc[train], y[train], X.iloc[test], y[test], network, seed, coef)


def outer_fold(folder, cohort, seed, fold):
    X, y = load_cohort(folder, cohort)
    return _split(X, y, load_network(folder, "STRING").align(X.columns), seed, fold)


def transfer(folder, cohort, target, seed):
    """Two cohorts on the genes they share, each standardized by itself, as platforms differ."""
    (X, y), (X_test, y_test) = load_cohort(folder, cohort), load_cohort(folder, target)
    genes = X.columns.intersection(X_test.columns)
    X, X_test = (
        ((part - part.mean()) / part.std()).fillna(0) for part in (X[genes], X_test[genes])
    )
    return Trial(X, y, X_test, y_test, load_network(folder, "STRING").align(genes), seed)


def planted(folder, cohort, network, seed):
    X, _ = load_cohort(folder, cohort)
    data = plant_modules(X, load_network(folder, network), random_state=seed)
    return _split(data.X, data.y, data.network, seed, 0, data.coef)
