# Serves glmnet to peers.py, which describes the exchange.
suppressMessages({
  library(glmnet)
  library(parallel)
  library(survival)
})

read_numbers <- function(folder, name) {
  file <- file.path(folder, name)
  readBin(file, "double", file.size(file) / 8)
}

load_problem <- function(folder) {
  settings <- as.list(read.dcf(file.path(folder, "settings"))[1, ])
  n <- as.integer(settings$samples)
  y <- matrix(read_numbers(folder, "y"), n)
  list(
    folder = folder, X = matrix(read_numbers(folder, "X"), n),
    y = if (settings$family == "cox") Surv(y[, 1], y[, 2]) else y[, 1],
    family = c(cox = "cox", linear = "gaussian", logistic = "binomial")[[settings$family]],
    l1_ratio = as.numeric(settings$l1_ratio), alphas = read_numbers(folder, "alphas"),
    folds = if (file.exists(file.path(folder, "folds"))) read_numbers(folder, "folds") + 1
  )
}

solve <- function(problem, tolerance) {
  is_default <- !length(problem$alphas) # glmnet's own grid, and its own limit on passes
  fit <- function(method, ...) {
    method(
      problem$X, problem$y, family = problem$family, alpha = problem$l1_ratio,
      lambda = if (!is_default) problem$alphas, cox.ties = "breslow",
      control = list(thresh = tolerance, maxit = if (is_default) 1e5 else 1e8), ...
    )
  }
  began <- Sys.time()
  # X is standardized already, but the training rows of a fold are not.
  path <- if (is.null(problem$folds)) fit(glmnet, standardize = FALSE) else
    fit(cv.glmnet, foldid = problem$folds)$glmnet.fit
  seconds <- as.numeric(Sys.time() - began, units = "secs")
  intercept <- if (problem$family == "cox") 0 else path$a0
  writeBin(c(rbind(intercept, as.matrix(path$beta))), file.path(problem$folder, "fits"))
  seconds
}

solve_within <- function(problem, tolerance, cap) {
  if (is.infinite(cap)) return(solve(problem, tolerance))
  child <- mcparallel(solve(problem, tolerance), silent = TRUE)
  answer <- mccollect(child, wait = FALSE, timeout = cap)
  if (!is.null(answer)) return(answer[[1]])
  tools::pskill(child$pid, tools::SIGKILL)
  suppressWarnings(mccollect(child))
  Inf
}

reply <- function(text) {
  cat(gsub("\n", " ", text), "\n")
  flush(stdout())
}

reply(paste(packageVersion("glmnet"), glmnet.control()$thresh))
requests <- file("stdin", "r")
problem <- NULL
while (length(line <- readLines(requests, 1))) {
  fields <- strsplit(line, "\t")[[1]]
  if (!identical(problem$folder, fields[1])) problem <- load_problem(fields[1])
  reply(try(solve_within(problem, as.numeric(fields[2]), as.numeric(fields[3])), silent = TRUE))
}
