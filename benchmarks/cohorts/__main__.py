"""Compare the default model with glmnet's tuned lasso, elastic net and ridge on real cohorts.

The data folder holds cohorts/NAME/{expression.tsv.gz,clinical.tsv} and networks/.
"""

from functools import partial
from itertools import permutations, product
from pathlib import Path

from benchmarks.cohorts import data, tables
from benchmarks.cohorts.glmnet import Glmnet
from benchmarks.cohorts.methods import netpen_methods, with_glmnet
from benchmarks.replicates import make_parser, run_sections

PLANTED_COHORTS = ("breast_scanb400", "ovarian_tcga511")


def nested(runner, folder, glmnet):
    cases = [
        {"cohort": cohort, "seed": seed, "fold": fold}
        for seed, cohort, fold in product(runner.seeds(2), data.COHORTS, range(data.FOLDS))
    ]
    methods = netpen_methods(rewired=[100]) | {"glmnet": partial(with_glmnet, glmnet)}
    results = runner.run("nested", cases, partial(data.outer_fold, folder), methods)
    yield from tables.by_cohort("Nested cross-validation", results)


def transfer(runner, folder, glmnet):
    cases = [
        {"cohort": cohort, "target": target, "seed": seed}
        for seed, (cohort, target) in product(runner.seeds(2), permutations(data.COHORTS, 2))
        if cohort.split("_")[0] == target.split("_")[0]
    ]
    methods = netpen_methods(rewired=[100]) | {"glmnet": partial(with_glmnet, glmnet)}
    results = runner.run("transfer", cases, partial(data.transfer, folder), methods)
    yield from tables.by_cohort("Training on one cohort, testing on the others", results)


def planted(runner, folder, glmnet):
    cases = [
        {"cohort": cohort, "network": network, "seed": seed}
        for seed, cohort, network in product(runner.seeds(5), PLANTED_COHORTS, data.NETWORKS)
    ]
    methods = netpen_methods(rewired=[25, 50, 100]) | {"glmnet": partial(with_glmnet, glmnet)}
    results = runner.run("planted", cases, partial(data.planted, folder), methods)
    yield tables.planted(results)


def main():
    sections = {"nested": nested, "transfer": transfer, "planted": planted}
    parser = make_parser("cohorts", __doc__, sections)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rscript", default="Rscript", help="of an R that has glmnet 5")
    options = parser.parse_args()
    with Glmnet(options.rscript) as glmnet:
        run_sections(options, sections, options.data, glmnet)


if __name__ == "__main__":
    main()
