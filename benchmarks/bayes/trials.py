"""The training and test sets. Seeds from 1000 up, and the TUNING cohorts, set the priors."""

from dataclasses import dataclass, replace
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
COVARIATES = ["age", "age_at_diagnosis", "stage", "grade", "nhg", "size", "nodes"]
CLASSES = ["er", "er_status", "pgr_status", "her2_status", "stage", "grade", "nhg", "response"]
_FEWEST_IN_LEVEL = 20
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
    covariates: list[str] | None = None
    groups: np.ndarray | None = None


@cache
def load_network(folder, name):
    return netpen.read_network(folder / "networks" / NETWORKS[name])


@cache
def load_cohort(folder, name):
    X = netpen.read_expression(folder / "cohorts" / name / "expression.tsv.gz")
    clinical = load_clinical(folder, name).loc[X.index]
    return X, netpen.survival(clinical["time"], clinical["event"])


@cache
def load_clinical(folder, name):
    return netpen.read_clinical(folder / "cohorts" / name / "clinical.tsv")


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
    train, test = list(splitter.split(X, y["event"] if y.dtype.names else y))[fold]
    if X.isna().to_numpy().any():
        X = X.fillna(X.iloc[train].median())
    return Trial(X.iloc[train], y[train], X.iloc[test], y[test], network, seed, coef)


def outer_fold(folder, cohort, seed, fold):
    return _split(*load_cohort(folder, cohort), network_of(folder, cohort), seed, fold)


def covariate_table(folder, cohort):
    """The cohort's `COVARIATES`. Rare levels join the commonest, and medians fill the gaps."""
    table = load_clinical(folder, cohort).filter(COVARIATES)
    numbers, words = table.select_dtypes("number"), table.select_dtypes(exclude="number")
    levels = {
        f"{name} {level}": words[name] == level
        for name in words
        for level, count in words[name].value_counts().iloc[1:].items()
        if count >= _FEWEST_IN_LEVEL
    }
    return numbers.fillna(numbers.median()).assign(**levels).astype(float)


def with_covariates(folder, cohort, seed, fold):
    (X, y), table = load_cohort(folder, cohort), covariate_table(folder, cohort)
    trial = _split(X.join(table), y, load_network(folder, "STRING"), seed, fold)
    return replace(trial, covariates=list(table))


def class_table(folder, cohort):
    """For each of the cohort's `CLASSES` with enough on both sides: is it the commonest level?"""
    table = load_clinical(folder, cohort).filter(CLASSES).dropna(axis=1, how="all")
    found = {name: table[name].dropna() == table[name].mode()[0] for name in table}
    return {k: y for k, y in found.items() if min(y.sum(), (~y).sum()) >= _FEWEST_IN_LEVEL}


def real_class(folder, cohort, outcome, seed, fold):
    X, y = load_cohort(folder, cohort)[0], class_table(folder, cohort)[outcome]
    X, y = X.align(y, join="inner", axis=0)
    return _split(X, y.to_numpy(bool), network_of(folder, cohort), seed, fold)


def paired_class(folder, cohort, outcome, seed, fold):
    """Cases and controls in pairs, with a third patient's genes making up 64% of both."""
    trial, rng = real_class(folder, cohort, outcome, seed, fold), np.random.default_rng(seed)
    order, values = rng.permutation(len(trial.y)), trial.X.to_numpy()
    # Half of the patients lend their genes, so that no sample serves twice.
    lenders, others = np.array_split(order, 2)
    pairs = np.array([*zip(others[trial.y[others]], others[~trial.y[others]], strict=False)])
    rows, groups = pairs.ravel(), np.arange(pairs.size) // 2
    X = 0.6 * trial.X.iloc[rows] + 0.8 * values[lenders[groups]]
    y, count = trial.y_test, min(trial.y_test.sum(), (~trial.y_test).sum())
    test = np.append(np.flatnonzero(y)[:count], np.flatnonzero(~y)[:count]).repeat(5)
    X_test = 0.6 * trial.X_test.iloc[test] + 0.8 * rng.choice(trial.X_test.to_numpy(), len(test))
    return Trial(X, trial.y[rows], X_test, y[test], trial.network, seed, groups=groups)


def transfer(folder, cohort, target, seed):
    """Two cohorts on the genes they share. The second is rescaled, as `--rescale` does it."""
    (X, y), (X_test, y_test) = load_cohort(folder, cohort), load_cohort(folder, target)
    genes = X.columns.intersection(X_test.columns)
    X, X_test = X[genes].fillna(X[genes].median()), X_test[genes]
    X_test = X.mean() + X.std() * ((X_test - X_test.mean()) / X_test.std()).fillna(0)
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


def fixed_signal(folder, cohort, family, truth, signal, seed):
    """A linear predictor with a standard deviation of `signal`, whatever the prior expects."""
    X, rng = load_cohort(folder, cohort)[0], np.random.default_rng(seed)
    coef = rng.normal(size=X.shape[1]) / np.sqrt(X.shape[1]) * (truth != "3 genes")
    coef[rng.choice(len(coef), 3, replace=False)] += 0.8 * (truth != "all genes")
    score = ((X - X.mean()) / X.std()).fillna(0).to_numpy() @ coef
    y = draw_outcome(family, signal * score / score.std() - 1, rng, censored=0.4)
    return _split(X, y if family == "cox" else y > 0, network_of(folder, cohort), seed)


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
