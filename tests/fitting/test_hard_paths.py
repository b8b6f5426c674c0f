"""Paths near saturation, and on real networks."""

import math
from functools import cache

import numpy as np
import pytest

import netpen
from netpen import EdgeNorm, ElasticNet, Laplacian, Lasso
from tests.oracle import Problem
from tests.problems import path


@pytest.mark.parametrize("ties", ["breslow", "efron"])
@pytest.mark.parametrize(
    "penalty",
    [Lasso(), ElasticNet(), Laplacian(signs="same"), Laplacian(0.05, "same"), Laplacian()],
    ids=str,
)
def test_suns_model_4_is_optimal_down_to_a_hundredth_of_alpha_max(penalty, ties):
    data = netpen.datasets.make_sun(4)
    problem = Problem("cox", data.X.to_numpy(), data.y, data.network.edges.tolist(), ties=ties)
    fits = path(problem, penalty, min_ratio=0.01)
    assert len(fits.alphas) == 50
    assert fits.alphas[-1] == pytest.approx(0.01 * fits.alphas[0])
    signs = None
    if penalty == Laplacian():
        signs = np.sign(path(problem, ElasticNet(0.0), alphas=[penalty.sign_alpha]).coef[0])
    root = problem.root_of_q(penalty, signs)
    for alpha, coef, reported in zip(fits.alphas, fits.coef, fits.kkt, strict=True):
        measured = problem.kkt(penalty, alpha, coef, 0.0, root=root)
        assert measured <= reported + 1e-8, "kkt must not be understated"
        assert reported <= 1e-4


@cache
def scanb(folder):
    cohort = folder / "cohorts/breast_scanb400"
    X = netpen.read_expression(cohort / "expression.tsv.gz")
    clinical = netpen.read_clinical(cohort / "clinical.tsv").loc[X.index]
    return X, netpen.survival(clinical["time"], clinical["event"])


@cache
def network_of(file):
    return netpen.read_network(file)


def edge_norm_objective(X, y, network, gamma):
    """The objective under "degree" weights, vectorized for networks too large for the oracle."""
    problem = Problem("cox", X.to_numpy(), y)
    network = network.align(X.columns).among(problem.varies)
    ends, degree = network.edges, network.degrees

    def value(alpha, coef):
        b = coef * problem.scale
        norms = np.linalg.norm(b[ends] / degree[ends], gamma, axis=1)
        size = 2 ** (1 - 1 / gamma) * network.weights @ norms + np.abs(b[degree == 0]).sum()
        return problem.loss(problem.eta(coef, 0.0)) + alpha * size

    return value


@pytest.mark.parametrize("gamma", [2, 8, math.inf])
@pytest.mark.parametrize("name", ["kegg_2024.tsv", "string_v12_800.tsv", "biogrid_4.4.232.tsv.gz"])
def test_whole_paths_and_cold_starts_are_certified_on_real_networks(shared_data, name, gamma):
    X, y = scanb(shared_data)
    options = {
        "penalty": EdgeNorm(gamma, "degree"),
        "network": network_of(shared_data / "networks" / name),
    }
    fits = netpen.fit_path(X, y, family="cox", **options)
    assert fits.kkt.max() <= 1e-4
    assert not fits.coef[0].any()
    assert np.count_nonzero(fits.coef[-1]) > 50
    objective = edge_norm_objective(X, y, options["network"], gamma)
    for step in (3, len(fits.alphas) // 2):
        alpha = fits.alphas[step]
        cold = netpen.NetworkCox(alpha=alpha, **options).fit(X, y)
        assert cold.kkt_ <= 1e-4
        assert objective(alpha, cold.coef_) == pytest.approx(
            objective(alpha, fits.coef[step]), rel=1e-6
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("penalty", ["auto", "edge"])
def test_correlation_weights_to_the_sixth_power_converge(shared_data, penalty):
    cohort = shared_data / "cohorts/dlbcl_lenz_chop"
    X = netpen.read_expression(cohort / "expression.tsv.gz")
    clinical = netpen.read_clinical(cohort / "clinical.tsv").loc[X.index]
    network = network_of(shared_data / "networks/string_v12_800.tsv")
    model = netpen.NetworkCoxCV(
        penalty=penalty, network=network.with_correlation_weights(X, power=6)
    )
    assert model.fit(X, netpen.survival(clinical["time"], clinical["event"])).kkt_ <= 1e-4


@pytest.mark.filterwarnings("error")
def test_overlapping_pathways_converge(shared_data):
    cohort = shared_data / "cohorts/gdsc_drug499"
    response = netpen.read_clinical(cohort / "clinical.tsv")["RDEA119"].dropna()
    X = netpen.read_expression(cohort / "expression.tsv.gz").loc[response.index]
    penalty = EdgeNorm(gene_sets=netpen.read_gene_sets(shared_data / "networks/kegg_2024.gmt"))
    assert netpen.NetworkLinearCV(penalty=penalty, relax=True).fit(X, response).kkt_ <= 1e-4
