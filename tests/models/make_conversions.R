# Writes glmnet's fits under the settings that docs/converting.md translates.
# Run from the project root: Rscript tests/models/make_conversions.R
suppressMessages(library(glmnet))

set.seed(1)
X <- round(sweep(matrix(rnorm(200), 40) + 0.5 * rnorm(40), 2, c(1, 2, 0.5, 3, 1), "*"), 2)
eta <- drop(X %*% c(1, -0.5, 1, 0, 0))
rows <- data.frame(
  x = X, linear = round(3 * (eta + rnorm(40)), 2), logistic = as.numeric(eta + rlogis(40) > 0),
  time = ceiling(5 * sqrt(rexp(40, exp(eta)))), event = rbinom(40, 1, 0.8),
  weight = round(runif(40, 0.5, 2), 2), offset = round(rnorm(40), 2)
)
families <- c(linear = "gaussian", logistic = "binomial", cox = "cox")
fits <- expand.grid(family = names(families), mix = c(1, 0.3, 0), standardize = c(TRUE, FALSE))
coefficients <- t(mapply(function(family, mix, standardize) {
  y <- if (family == "cox") survival::Surv(rows$time, rows$event) else rows[[family]]
  fit <- glmnet(
    X, y, families[[family]], weights = rows$weight, offset = rows$offset, alpha = mix,
    lambda = 0.05, standardize = standardize, penalty.factor = c(1, 3, 0, 2, 2),
    cox.ties = "breslow", control = list(thresh = 1e-20, maxit = 1e7)
  )
  round(as.numeric(fit$beta), 9)
}, as.character(fits$family), fits$mix, fits$standardize, USE.NAMES = FALSE))

write.csv(rows, "tests/models/conversion-data.csv", row.names = FALSE)
write.csv(cbind(fits, b = coefficients), "tests/models/conversion-glmnet.csv", row.names = FALSE)
