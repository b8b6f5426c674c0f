"""Evidence about a model: stability, smoothness, nested evaluation, validation and enrichment."""

from netpen.analysis.calibration import Calibration
from netpen.analysis.comparison import Evaluation
from netpen.analysis.diagnostics import selection_diagnostics
from netpen.analysis.evaluation import evaluate
from netpen.analysis.evidence import Evidence, gather_evidence
from netpen.analysis.hubs import Subnetworks, subnetworks
from netpen.analysis.one_gene import one_gene_fits
from netpen.analysis.pathways import enrichment
from netpen.analysis.random_signatures import RandomSignatures
from netpen.analysis.smoothness import Smoothness, smoothness_test
from netpen.analysis.stability import Stability, stability_selection
from netpen.analysis.transfer import Validation
from netpen.analysis.validation import validate

__all__ = [
    "Calibration",
    "Evaluation",
    "Evidence",
    "RandomSignatures",
    "Smoothness",
    "Stability",
    "Subnetworks",
    "Validation",
    "enrichment",
    "evaluate",
    "gather_evidence",
    "one_gene_fits",
    "selection_diagnostics",
    "smoothness_test",
    "stability_selection",
    "subnetworks",
    "validate",
]
