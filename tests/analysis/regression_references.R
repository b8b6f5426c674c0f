# Writes what R's coxph and cox.zph give on the stored rows, for test_regression.py.
# Run from the project root: Rscript tests/analysis/regression_references.R
library(survival)
set.seed(6)
n <- 60
rows <- data.frame(x = round(rnorm(n), 2), z = round(rnorm(n), 2), site = sample(2, n, TRUE))
rows$time <- ceiling(8 * rexp(n, exp(0.7 * rows$x + 0.4 * rows$z)))
rows$event <- rbinom(n, 1, 0.75)
rows$start <- floor(rows$time * runif(n, 0, 0.7))
rows$weight <- round(runif(n, 0.4, 2.5), 2)
rows$subject <- sample(40, n, TRUE)
write.csv(rows, "tests/analysis/regression_rows.csv", row.names = FALSE)

cases <- expand.grid(ties = c("efron", "breslow"), strata = 0:1, start = 0:1, robust = 0:1)
results <- t(apply(cases, 1, function(case) {
  uses <- function(name) case[[name]] == "1"
  outcome <- if (uses("start")) "Surv(start, time, event)" else "Surv(time, event)"
  robust <- if (uses("robust")) list(weights = rows$weight, cluster = rows$subject)
  fit <- function(terms) {
    formula <- as.formula(paste(outcome, "~", terms, if (uses("strata")) "+ strata(site)"))
    do.call(coxph, c(list(formula, rows, ties = case[["ties"]], eps = 1e-11), robust))
  }
  adjusted <- fit("x + z")
  c(coef = coef(adjusted)[[1]], error = sqrt(vcov(adjusted)[1, 1]), zph = cox.zph(fit("x"))$table[1, "p"])
}))
write.csv(cbind(cases, results), "tests/analysis/regression_results.csv", row.names = FALSE)
