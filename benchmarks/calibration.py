"""How often the evidence functions find something where there is nothing.

    python -m benchmarks.calibration DATA

Outcomes are shuffled over real expression data, so every finding is false. Sun's Model 3 then
shows that the same functions do find a real signal. It runs in one thread.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import netpen
from netpen.cohorts import Columns, read_cohort
from netpen.datasets import make_sun

COHORTS = {"gbm_tcga_rnaseq": "kegg_2024.tsv", "breast_wang2005_sub150": "string_v12_800.tsv"}


def default_model(network):
    return netpen.NetworkCoxBayes(network=network, n_jobs=1)


def shuffles(y, count):
    return (np.random.default_rng([2014, number]).permutation(y) for number in range(count))


def smoothness(X, y, network, count):
    for null, draws, runs in (("outcome", 99, count), ("pairs", 99, count // 50)):
        options = {"family": "cox", "network": network, "null": null, "n_permutations": draws}
        p_values = [
            netpen.smoothness_test(X, noise, random_state=seed, n_jobs=1, **options).p_value
            for seed, noise in enumerate(shuffles(y, runs))
        ]
        print(f"  smoothness, null={null}: rejects {np.sum(np.array(p_values) <= 0.05)} of {runs}")


def stability(X, y, network, count):
    tuned = {
        penalty: netpen.NetworkCoxCV(penalty=penalty, network=network, n_jobs=1)
        for penalty in ("auto", "edge")
    }
    for name, estimator in ({"Bayesian": default_model(network)} | tuned).items():
        sizes = [
            len(netpen.stability_selection(estimator, X, noise, n_jobs=1).selected)
            for noise in shuffles(y, count)
        ]
        print(f"  stability, {name}: mean {np.mean(sizes):.2f}, most {max(sizes)}, {count} runs")


def evaluation(X, y, network, count):
    estimator = default_model(network)
    results = [netpen.evaluate(estimator, X, noise, n_jobs=1) for noise in shuffles(y, count)]
    scores = pd.DataFrame([result.scores.loc["model"] for result in results])
    covered = ((scores["low"] <= 0.5) & (scores["high"] >= 0.5)).sum()
    print(
        f"  evaluate: mean C {scores['score'].mean():.3f} (SD {scores['score'].std():.3f}); of "
        f"{count}, the interval holds 0.5 in {covered}, "
        f"genes claimed in {sum(result.genes_help for result in results)}, "
        f"network in {sum(result.network_helps for result in results)}"
    )


def gene_claims(X, y, network, count):
    """The verdict on the genes needs no other baseline, so it can be tried far more often."""
    estimator = default_model(network)
    claims = [
        netpen.evaluate(estimator, X, noise, baselines=(), n_jobs=1).genes_help
        for noise in shuffles(y, count)
    ]
    print(f"  evaluate, without baselines: genes claimed in {sum(claims)} of {count}")


def signal(count):
    print("Sun's Model 3")
    for seed in range(count):
        data = make_sun(3, random_state=seed)
        estimator = default_model(data.network)
        stable = set(netpen.stability_selection(estimator, data.X, data.y, n_jobs=1).selected)
        test = netpen.smoothness_test(data.X, data.y, family="cox", network=data.network, n_jobs=1)
        result = netpen.evaluate(estimator, data.X, data.y, n_jobs=1)
        print(
            f"  seed {seed}: {len(stable & set(data.true_genes))} true and "
            f"{len(stable - set(data.true_genes))} false stable genes; "
            f"smoothness p {test.p_value:.3f}; "
            f"C {result.scores['score'].round(3).to_dict()}; network helps: {result.network_helps}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds cohorts/ and networks/")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of runs")
    arguments = parser.parse_args()
    for name, network in COHORTS.items():
        folder = arguments.data / "cohorts" / name
        cohort = read_cohort(
            folder / "expression.tsv.gz",
            folder / "clinical.tsv",
            columns=Columns(time="time", event="event"),
            network=arguments.data / "networks" / network,
        )
        print(f"{name} with {network}, outcomes shuffled")
        studies = [(smoothness, 1000), (stability, 10), (evaluation, 10)]
        studies += [(gene_claims, 100)] * (cohort.X.shape[1] < 1000)  # too slow on a whole genome
        for study, count in studies:
            study(cohort.X, cohort.y, cohort.network, max(round(count * arguments.scale), 2))
    signal(max(round(3 * arguments.scale), 1))


if __name__ == "__main__":
    main()
