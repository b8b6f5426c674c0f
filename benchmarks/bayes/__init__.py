"""The Bayesian model against `auto`, on simulations and real cohorts."""
