# Writes the reference values of R's survival and glmnet, with the data that they come from.
# Run from the project root: Rscript tests/references/make_references.R
suppressMessages({
  library(survival)
  library(glmnet)
})

to_json <- function(value, separator = ",") {
  if (is.matrix(value)) value <- lapply(seq_len(nrow(value)), function(row) unname(value[row, ]))
  if (is.list(value)) {
    items <- vapply(value, to_json, "")
    if (is.null(names(value))) return(paste0("[", paste(items, collapse = ","), "]"))
    return(paste0("{", paste0('"', names(value), '":', items, collapse = separator), "}"))
  }
  items <- if (is.character(value)) paste0('"', value, '"') else sprintf("%.12g", value)
  if (length(items) == 1) items else paste0("[", paste(items, collapse = ","), "]")
}

save_json <- function(value, package) {
  made_by <- list(made_by = paste(package, packageVersion(package)))
  writeLines(to_json(c(made_by, value), ",\n"), sprintf("tests/references/%s.json", package))
}

random_rows <- function(n, p) {
  X <- round(matrix(rnorm(n * p), n) + 0.5 * rnorm(n), 2)
  list(X = X, weights = round(runif(n, 0.3, 3), 2), offset = round(rnorm(n, 0.4, 0.5), 2))
}

# ---- survival: each mix of five features, under both tie rules
set.seed(1)
n <- 70
data <- random_rows(n, 3)
data$X[, 2] <- round(data$X[, 2] * 10 + 50, 1)
data$strata <- sample(3, n, replace = TRUE)
failure <- 6 * rexp(n, exp(data$X %*% c(0.6, -0.04, 0) + 1.3 + data$offset) * data$strata / 2)
censoring <- runif(n, 2, 16)
data$time <- round(pmin(failure, censoring), 4)
data$tied_time <- ceiling(data$time)
data$event <- as.numeric(failure <= censoring)
# Whole numbers, so that some rows enter exactly at a tied event time.
data$start <- floor(data$time * runif(n, 0, 0.9))
data$risk <- round(data$X[, 1], 1)
stopifnot(!anyDuplicated(data$time))
new <- list(
  X = rbind(c(0, 50, 0), c(1.2, 41, -0.5), c(-0.8, 63, 1)),
  offset = c(0, 0.7, -0.3), strata = c(2, 1, 3), times = c(0.5, 1, 2.5, 4, 6)
)

survival_case <- function(uses) {
  rows <- data.frame(x = data$X, shift = data$offset, site = data$strata)
  time <- if ("ties" %in% uses) data$tied_time else data$time
  rows$y <- if ("start" %in% uses) Surv(data$start, time, data$event) else Surv(time, data$event)
  rows$w <- if ("weights" %in% uses) data$weights else 1
  by_site <- if ("strata" %in% uses) "strata(site)"
  terms <- c("x.1", "x.2", "x.3", by_site, if ("offset" %in% uses) "offset(shift)")
  new_rows <- data.frame(x = new$X, shift = new$offset, site = new$strata)

  case <- lapply(c(efron = "efron", breslow = "breslow"), function(ties) {
    fit <- coxph(
      reformulate(terms, "y"), rows, weights = w, ties = ties, robust = FALSE, model = TRUE,
      control = coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 100, timefix = FALSE)
    )
    curves <- sapply(seq_len(nrow(new_rows)), function(row) {
      curve <- survfit(fit, new_rows[row, ], se.fit = FALSE)
      c(1, curve$surv)[findInterval(new$times, curve$time) + 1]
    })
    list(coef = unname(coef(fit)), log_likelihood = fit$loglik[2], survival = t(curves))
  })
  if (!"offset" %in% uses) {
    rows$risk <- data$risk
    score <- function(timewt) {
      formula <- reformulate(c("risk", by_site), "y")
      fit <- concordance(formula, rows, weights = w, reverse = TRUE, timewt = timewt, timefix = FALSE)
      c(fit$concordance, sqrt(fit$var))
    }
    case$harrell <- score("n")
    if (!"start" %in% uses) case$uno <- score("n/G2")
    case$kaplan_meier <- summary(survfit(y ~ 1, rows, weights = w, timefix = FALSE), new$times)$surv
  }
  case
}

features <- c("ties", "weights", "offset", "strata", "start")
mixes <- lapply(0:31, function(mask) features[bitwAnd(mask, 2^(0:4)) > 0])
names(mixes) <- c("plain", sapply(mixes[-1], paste, collapse = "+"))
save_json(c(list(data = data, new = new), lapply(mixes, survival_case)), "survival")

# ---- glmnet: lasso paths with more columns than rows, plain and with weights and offsets
set.seed(2)
n <- 40
data <- random_rows(n, 45)
signal <- drop(data$X[, 1:4] %*% c(1.2, -1, 0.7, -0.5))
data$X <- round(sweep(data$X, 2, rep(c(1, 3, 0.5), 15), "*") + 2, 2)
data$linear <- round(3 + 2 * signal + rnorm(n), 2)
data$logistic <- rbinom(n, 1, plogis(signal))
data$time <- ceiling(6 * rexp(n, exp(signal)))
data$event <- rbinom(n, 1, 0.8)

lasso_path <- function(y, family, weighted, ties = "breslow") {
  fit <- function(...) {
    glmnet(
      data$X, y, family, cox.ties = ties, ...,
      weights = if (weighted) data$weights, offset = if (weighted) data$offset,
      control = list(thresh = 1e-22, maxit = 1e8, fdev = 0)
    )
  }
  alphas <- signif(fit(nlambda = 5, lambda.min.ratio = 0.5)$lambda[1] * 0.95 * 0.7^(0:6), 4)
  path <- fit(lambda = alphas)
  intercept <- if (family == "cox") 0 * alphas else unname(path$a0)
  list(alphas = alphas, coef = t(as.matrix(path$beta)), intercept = intercept)
}

paths <- list(data = data)
for (weighted in c(FALSE, TRUE)) {
  name <- function(family) paste0(family, if (weighted) "+weights+offset")
  paths[[name("linear")]] <- lasso_path(data$linear, "gaussian", weighted)
  paths[[name("logistic")]] <- lasso_path(data$logistic, "binomial", weighted)
  for (ties in c("breslow", "efron")) {
    paths[[name(paste0("cox+", ties))]] <- lasso_path(Surv(data$time, data$event), "cox", weighted, ties)
  }
}
save_json(paths, "glmnet")
