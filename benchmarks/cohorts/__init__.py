"""The default model against glmnet on real cohorts."""
