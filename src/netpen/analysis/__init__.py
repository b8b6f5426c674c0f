"""Evidence about a model: stability, smoothness, nested evaluation, validation and enrichment."""

from netpen.analysis.across_cohorts import AcrossCohorts
from netpen.analysis.calibration import Calibration
from netpen.analysis.clinical.associations import ratios, subgroup_effects
from netpen.analysis.clinical.evidence import ClinicalEvidence
from netpen.analysis.clinical.patients import patient_table
from netpen.analysis.clinical.scales import nomogram
from netpen.analysis.evaluation.nested import evaluate
from netpen.analysis.evaluation.result import Evaluation
from netpen.analysis.evaluation.sizes import SizeCurve
from netpen.analysis.evidence import Evidence, gather_evidence
from netpen.analysis.network.hubs import Subnetworks, subnetworks
from netpen.analysis.network.one_gene import one_gene_fits
from netpen.analysis.network.pathways import enrichment
from netpen.analysis.network.smoothness import Smoothness, smoothness_test
from netpen.analysis.selection.diagnostics import selection_diagnostics
from netpen.analysis.selection.stability import Stability, stability_selection
from netpen.analysis.validation.frozen import validate
from netpen.analysis.validation.random_signatures import RandomSignatures
from netpen.analysis.validation.result import Validation
from netpen.analysis.validation.several import combine_validations

__all__ = [
    "AcrossCohorts",
    "Calibration",
    "ClinicalEvidence",
    "Evaluation",
    "Evidence",
    "RandomSignatures",
    "SizeCurve",
    "Smoothness",
    "Stability",
    "Subnetworks",
    "Validation",
    "combine_validations",
    "enrichment",
    "evaluate",
    "gather_evidence",
    "nomogram",
    "one_gene_fits",
    "patient_table",
    "ratios",
    "selection_diagnostics",
    "smoothness_test",
    "stability_selection",
    "subgroup_effects",
    "subnetworks",
    "validate",
]
