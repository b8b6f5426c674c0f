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
GRAY = (
    "Gray RJ (1988). A class of K-sample tests for comparing the cumulative incidence of a "
    "competing risk. Annals of Statistics 16, 1141-1154."
)
BLANCHE = (
    "Blanche P, Dartigues JF, Jacqmin-Gadda H (2013). Estimating and comparing time-dependent "
    "areas under receiver operating characteristic curves for censored event times with competing "
    "risks. Statistics in Medicine 32, 5381-5397."
)
WOLBERS = (
    "Wolbers M, Blanche P, Koller MT, Witteman JC, Gerds TA (2014). Concordance for prognostic "
    "models with competing risks. Biostatistics 15, 526-539."
)
VICKERS = (
    "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating "
    "prediction models. Medical Decision Making 26, 565-574."
)
