"""The training and test sets. Seeds from 1000 up, and the TUNING cohorts, set the priors."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

import netpen
from benchmarks.papers import pan as pan_paper
from benchmarks.papers import sun as sun_paper
from netpen.datasets import make_sun, plant_modules
from netpen.datasets.outcomes import draw_outcome
from netpen.network import rewire

TUNING = (
    "breast_desmedt_hatzis614",
    "breast_nki295",
    "breast_wang2005_sub150",
    "dlbcl_lenz_chop",
    "gbm_tcga_rnaseq",
    "glioma_freije",
    "tcga_blca_1500g",
    "tcga_lgg_1500g",
    "tcga_luad_1500g",
)
HELD_OUT = (
    "bladder_imvigor210",
    "breast_gse42568",
    "breast_metabric_489g",
    "breast_nki_sub150",
    "breast_scanb400",
    "dlbcl_lenz_rchop",
    "gbm_ducray",
    "glioma_phillips",
    "lung_gse50081",
    "ovarian_gse51088",
    "ovarian_tcga511",
    "tcga_coadread_1500g",
    "tcga_hnsc_1500g",
    "tcga_kirc_1500g",
    "tcga_lihc_1500g",
    "tcga_lusc_full",
)
NETWORKS = {"STRING": "string_v12_800.tsv", "KEGG": "kegg_2024.tsv"}
FOLDS = 4
_SAME_DISEASE = {"gbm": "glioma", "tcga_luad": "lung", "tcga_blca": "bladder"}
_SAME_PATIENTS = {"breast_nki295", "breast_nki_sub150"}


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


def pairs(cohorts):
    """(source, target) for every two cohorts of one disease."""

    def disease(name):
        known = (value for key, value in _SAME_DISEASE.items() if name.startswith(key))
        return next(known, name if name.startswith("tcga") else name.split("_")[0])

    return [
        (one, other)
        for one in cohorts
        for other in cohorts
        if one != other and disease(one) == disease(other) and {one, other} != _SAME_PATIENTS
    ]


@cache
def network_of(folder, cohort, name="STRING"):
    return load_network(folder, name).align(load_cohort(folder, cohort)[0].columns)


def _split(X, y, network, seed, fold=0, coef=None):
    splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    train, test = list(splitter.split(X, y["event"]))[fold]
    if X.isna().to_numpy().any():
        X = X.fillna(X.iloc[train].median())
    return Trial(X.iloc[train], y[train], X.iloc[test], y[test], network, seed, coef)


def outer_fold(folder, cohort, seed, fold):
    return _split(*load_cohort(folder, cohort), network_of(folder, cohort), seed, fold)


def transfer(folder, cohort, target, seed):
    """Two cohorts on the genes they share, each standardized by itself, as platforms differ."""
    (X, y), (X_test, y_test) = load_cohort(folder, cohort), load_cohort(folder, target)
    genes = X.columns.intersection(X_test.columns)
    X, X_test = (
        ((part - part.mean()) / part.std()).fillna(0) for part in (X[genes], X_test[genes])
    )
    return Trial(X, y, X_test, y_test, load_network(folder, "STRING").align(genes), seed)


def whole(folder, cohort, seed):
    """For what a fit finds, and how long it takes. The test rows are the training ones."""
    X, y = load_cohort(folder, cohort)
    X = X.fillna(X.median()) if X.isna().to_numpy().any() else X
    return Trial(X, y, X, y, network_of(folder, cohort), seed)


def shuffled(folder, cohort, seed):
    X, y = load_cohort(folder, cohort)
    y = y[np.random.default_rng(seed).permutation(len(y))]
    return _split(X, y, network_of(folder, cohort), seed)


def sun(model, seed):
    train, test, *_ = sun_paper.draw(model, seed)
    return Trial(train.X, train.y, test.X, test.y, train.network, seed, train.coef)


def pan(setup, seed):
    train, tune, test = pan_paper.draw(setup, 10, seed)
    X = train.X.reindex(range(100))
    X[:], y = np.vstack([train.X, tune.X]), np.append(train.y, tune.y)
    return Trial(X, y, test.X, test.y, train.network, seed, train.coef)


def planted(folder, cohort, edges, truth, seed):
    """`truth` is modules, walks, scattered, polygenic, or rewired: modules, wrong network."""
    X, network = load_cohort(folder, cohort)[0], network_of(folder, cohort, edges)
    if truth in ("modules", "rewired"):
        made = plant_modules(X, network, random_state=seed)
        given = rewire(network, random_state=seed) if truth == "rewired" else network
        return _split(X, made.y, given, seed, coef=made.coef)
    rng, coef = np.random.default_rng(seed), np.zeros(X.shape[1])
    if truth == "walks":
        genes = _walk(network, rng) + _walk(network, rng)
    else:
        genes = rng.choice(len(coef), 10 if truth == "scattered" else 1000, replace=False)
    coef[genes] = rng.choice([-1, 1], len(genes)) / X.std().to_numpy()[genes]
    score = X.to_numpy() @ coef
    y = draw_outcome("cox", 2 * (score - score.mean()) / score.std(), rng, censored=0.3)
    return _split(X, y, network, seed, coef=coef)


def _walk(network, rng, length=8):
    adjacency, genes = network.adjacency, []
    while len(genes) < length:
        around = adjacency[[genes[-1]]].indices if genes else np.flatnonzero(network.degrees)
        around = np.setdiff1d(around, genes)
        genes = [*genes, rng.choice(around)] if len(around) else []
    return genes


def large(rows, genes, seed):
    train = make_sun(4, rows, round(genes / 11), seed)
    test = train.draw(500)
    return Trial(train.X, train.y, test.X, test.y, train.network, seed, train.coef)
