# Writes the small R files that the tests read. Run it in this folder: Rscript make.R
suppressMessages({library(Biobase); library(SummarizedExperiment); library(Matrix)})

genes <- c("TP53", "EGFR", "MYC")
samples <- c("S1", "S2", "S3")
values <- matrix(c(1.5, 4, 7.5, 2.25, NA, 8, -3, 6.125, 9.75), 3, dimnames = list(genes, samples))
counts <- matrix(c(0L, 3L, 0L, 1L, NA, 0L, 0L, 0L, 7L), 3, dimnames = list(genes, samples))
clinical <- data.frame(
  age = c(50L, NA, 70L), time = c(12.5, 3, 30.25), dead = c(TRUE, FALSE, NA),
  site = factor(c("Z\u00fcrich", NA, "Bern")), note = c("a", NA, "c"), row.names = samples
)
probes <- values
rownames(probes) <- c("1_at", "2_at", "3_at")
annotation <- data.frame(Gene.Symbol = genes, row.names = rownames(probes))

saveRDS(values, "matrix.rds")
saveRDS(as.data.frame(t(values)), "samples_in_rows.rds", compress = "xz")
saveRDS(data.frame(gene = genes, values, row.names = NULL), "frame.rds", compress = "bzip2")
saveRDS(clinical, "clinical.rds", compress = FALSE)
saveRDS(Matrix(replace(counts, 5, 0), sparse = TRUE), "sparse.rds")
saveRDS(data.frame(from = genes[1:2], to = genes[2:3]), "edges.rds")
saveRDS(data.frame(values, row.names = c(7157L, 1956L, 4609L)), "entrez.rds")
saveRDS(unname(values), "nameless.rds")
set <- ExpressionSet(probes, AnnotatedDataFrame(clinical), AnnotatedDataFrame(annotation))
saveRDS(list(series = set), "expression_set.rds")  # in a list, as GEOquery returns it
assays <- list(logs = unname(values), counts = unname(counts))
experiment <- SummarizedExperiment(assays, colData = clinical, rowData = data.frame(symbol = genes))
experiment$treatments <- list(1, 2:3, "x")
metadata(experiment) <- list(design = ~ age, fit = function(x) x)  # as DESeq2 keeps them
saveRDS(experiment, "experiment.rds")
ranges <- GRanges("chr1", IRanges(1:3, 4:6), gene_name = genes)
names(ranges) <- c("E1", "E2", "E3")
saveRDS(SummarizedExperiment(assays, rowRanges = ranges, colData = clinical), "ranged.rds")
seed <- 1
save(values, seed, file = "one.RData")
save(values, clinical, file = "two.RData")
