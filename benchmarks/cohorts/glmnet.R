# Serves cv.glmnet to glmnet.py: each line of input names a folder that holds one problem.
suppressMessages({
  library(glmnet)
  library(survival)
})

read_numbers <- function(folder, name) {
  file <- file.path(folder, name)
  readBin(file, "double", file.size(file) / 8)
}

# The end of glmnet's default Cox path takes minutes and is far too weak a penalty. So the path is
# short at first, and is lengthened while the best fit lies near its end.
tune <- function(X, y, l1_ratio) {
  end <- if (l1_ratio == 0) 0.005 else if (l1_ratio < 0.1) 0.1 else 0.2
  for (count in c(20, 28, 36, 44)) {
    fit <- suppressWarnings(cv.glmnet(
      X, Surv(y[, 1], y[, 2]), family = "cox", cox.ties = "efron", alpha = l1_ratio,
      foldid = y[, 3], nlambda = count, lambda.min.ratio = end^((count - 1) / 19)
    ))
    if (which.min(fit$cvm) <= count - 4) break
  }
  fit
}

input <- file("stdin", "r")
while (length(folder <- readLines(input, 1))) {
  y <- matrix(read_numbers(folder, "y"), ncol = 3) # time, event, fold
  X <- matrix(read_numbers(folder, "X"), nrow(y))
  fits <- sapply(read_numbers(folder, "l1_ratios"), function(l1_ratio) {
    fit <- tune(X, y, l1_ratio)
    c(min(fit$cvm), as.numeric(coef(fit, s = "lambda.min")))
  })
  writeBin(c(fits), file.path(folder, "fits"))
  cat("done\n")
  flush(stdout())
}
