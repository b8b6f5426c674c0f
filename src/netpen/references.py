"""The papers that a methods paragraph cites."""

SUN = (
    "Sun H, Lin W, Feng R, Li H (2014). Network-regularized high-dimensional Cox regression for "
    "analysis of genomic data. Statistica Sinica 24(3)."
)
PAN = (
    "Pan W, Xie B, Shen X (2010). Incorporating predictor network in penalized regression with "
    "application to microarray data. Biometrics 66(2)."
)
ZOU = (
    "Zou H, Hastie T (2005). Regularization and variable selection via the elastic net. Journal of "
    "the Royal Statistical Society B 67, 301-320."
)
MEINSHAUSEN = (
    "Meinshausen N, Bühlmann P (2010). Stability selection. Journal of the Royal Statistical "
    "Society B 72, 417-473."
)
SHAH = (
    "Shah RD, Samworth RJ (2013). Variable selection with error control: another look at stability "
    "selection. Journal of the Royal Statistical Society B 75, 55-80."
)
VENET = (
    "Venet D, Dumont JE, Detours V (2011). Most random gene expression signatures are "
    "significantly associated with breast cancer outcome. PLoS Computational Biology 7, "
    "e1002240."
)
