"""The Bayesian model and its sampler, as arrays."""
