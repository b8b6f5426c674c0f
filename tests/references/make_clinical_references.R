# Writes clinical.json: what R gives for the statistics of a clinical paper, with their data.
# Run from the project root: Rscript tests/references/make_clinical_references.R
packages <- c("survival", "cmprsk", "metafor", "pROC", "riskRegression", "pec", "prodlim")
for (package in packages) suppressMessages(library(package, character.only = TRUE))
set.seed(3)
n <- 150
d <- data.frame(
  score = round(rnorm(n), 2), age = round(rnorm(n, 60, 10)),
  stage = sample(c("I", "II", "III"), n, TRUE), arm = sample(c("A", "B"), n, TRUE),
  site = sample(2, n, TRUE), weight = round(runif(n, 0.4, 2.5), 2), subject = sample(100, n, TRUE)
)
eta <- d$score * ifelse(d$arm == "A", 0.9, 0.3) + 0.4 * (d$stage == "III")
ends <- cbind(runif(n, 1, 25), rexp(n, 0.08 * exp(eta)), rexp(n, 0.05 * exp((d$age - 60) / 15)))
d$time <- round(apply(ends, 1, min), 5)
d$cause <- apply(ends, 1, which.min) - 1
d$tied <- ceiling(d$time)
d$start <- floor(d$tied * runif(n, 0, 0.6))
d$event <- as.integer(d$cause == 1)
d$risk <- round(plogis(d$score - 0.7), 3)
d$response <- rbinom(n, 1, plogis(eta - 0.5))
d$size <- round(eta + 0.02 * d$age + rnorm(n), 2)
times <- c(2.5, 6.5, 11.5)
out <- list(data = d, times = times)
out$made_by <- sapply(packages, function(name) paste(name, packageVersion(name)), USE.NAMES = FALSE)

# ---- tests between groups
out$log_rank <- list(
  plain = survdiff(Surv(tied, event) ~ stage, d)$chisq,
  strata = survdiff(Surv(tied, event) ~ stage + strata(site), d)$chisq,
  rho = survdiff(Surv(tied, event) ~ stage + strata(site), d, rho = 1)$chisq,
  start = coxph(Surv(start, time, event) ~ stage, d)$score,
  robust = coxph(Surv(start, tied, event) ~ stage + strata(site), d, weights = weight,
    cluster = subject, ties = "breslow")$rscore[1]
)
out$gray <- list(
  plain = cuminc(d$time, d$cause, d$arm)$Tests[1, "stat"],
  tied = cuminc(d$tied, d$cause, d$stage, d$site)$Tests[1, "stat"]
)

# ---- Aalen and Johansen
state <- function(formula, ...) {
  fit <- summary(survfit(formula, d, id = seq_len(n), ...), times = times)
  list(incidence = fit$pstate[, 2], competing = fit$pstate[, 3], error = fit$std.err[, 2])
}
out$incidence <- state(Surv(tied, factor(cause)) ~ 1)
fit <- summary(survfit(Surv(start, tied, factor(cause)) ~ 1, d, weights = weight, id = seq_len(n)), times = times)
out$late_incidence <- fit$pstate[, 2]

# ---- scores at a time, with deaths of other causes as censoring and as competing events
scores <- function(formula) {
  found <- Score(list(matrix(d$risk, n, 3)), formula, d, times = times, null.model = FALSE, plots = "roc")
  list(auc = found$AUC$score$AUC, error = found$AUC$score$se, brier = found$Brier$score$Brier)
}
out$censored <- scores(Hist(time, event) ~ 1)
out$competing <- scores(Hist(time, cause) ~ 1)
out$wolbers <- unlist(cindex(list(matrix(d$risk, n, 3)), Hist(time, cause) ~ 1, d,
  eval.times = times, cause = 1, cens.model = "marginal")$AppCindex, use.names = FALSE)
out$net_benefit <- sapply(c(0.1, 0.3, 0.5), function(cut) {
  treated <- d[d$risk >= cut, ]
  cases <- timepoints(cuminc(treated$tied, treated$cause), times[2])$est[1]
  nrow(treated) / n * (cases - (1 - cases) * cut / (1 - cut))
})

# ---- two classes
curve <- roc(d$response, d$risk, direction = "<", quiet = TRUE)
out$roc <- list(
  auc = as.numeric(curve$auc), error = sqrt(var(curve)),
  sensitivity = rev(curve$sensitivities), specificity = rev(curve$specificities)
)
wilson <- function(right) c(mean(right), prop.test(sum(right), length(right), correct = FALSE)$conf.int)
called <- d$risk > 0.4
out$cutoff <- rbind(
  wilson(called[d$response == 1]), wilson(!called[d$response == 0]),
  wilson(d$response[called] == 1), wilson(d$response[!called] == 0)
)

# ---- random effects
out$meta <- lapply(list(c(5, 0.3), c(2, 0.5), c(12, 0.1), c(4, 0)), function(case) {
  errors <- round(runif(case[1], 0.05, 0.3), 3)
  values <- round(rnorm(case[1], 0.4, case[2] + 0.02), 3)
  fit <- rma(values, sei = errors, control = list(threshold = 1e-12))
  list(
    values = values, errors = errors, weights = unname(weights(fit)) / 100,
    summary = c(fit$b, fit$se, fit$tau2, fit$I2 / 100, fit$QE, fit$QEp, fit$pval),
    intervals = with(unclass(predict(fit)), c(ci.lb, ci.ub, pi.lb, pi.ub))
  )
})

# ---- ratios, and the test of interaction
d$z <- (d$score - mean(d$score)) / sd(d$score)
fitters <- list(
  cox = function(terms) coxph(reformulate(terms, "Surv(tied, event)"), d, eps = 1e-11),
  logistic = function(terms) glm(reformulate(terms, "response"), binomial, d, epsilon = 1e-13),
  linear = function(terms) lm(reformulate(terms, "size"), d)
)
out$ratios <- lapply(fitters, function(fitter) {
  rows <- function(terms) {
    fit <- fitter(terms)
    limits <- if (class(fit)[1] == "lm") confint(fit) else confint.default(fit)
    table <- cbind(coef(fit), limits, coef(summary(fit))[, ncol(coef(summary(fit)))])
    unname(table[names(coef(fit)) != "(Intercept)", , drop = FALSE])
  }
  plain <- fitter(c("z", "stage"))
  crossed <- fitter("z * stage")
  list(
    univariable = rbind(rows("z"), rows("age"), rows("stage")),
    multivariable = rows(c("z", "age", "stage")),
    interaction = unlist(tail(as.data.frame(
      if (class(plain)[1] == "glm") anova(plain, crossed, test = "LRT") else anova(plain, crossed)
    ), 1)[-1], use.names = FALSE) |> tail(1)
  )
})
out$patients <- c(kruskal.test(age ~ called, d)$p.value, chisq.test(d$stage, called, correct = FALSE)$p.value)

# ---- cumulative incidence from two Cox models
causes <- coxph(Surv(time, factor(cause)) ~ score + age, d, id = seq_len(n))
out$predicted_incidence <- t(summary(survfit(causes, d[1:6, ]), times = times)$pstate[, , 2])

jsonlite::write_json(out, "tests/references/clinical.json", digits = 12, auto_unbox = TRUE, dataframe = "columns")
