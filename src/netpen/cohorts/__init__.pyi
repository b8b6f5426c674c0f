from .cohort import Cohort as Cohort
from .cohort import read_cohort as read_cohort
from .columns import Columns as Columns
from .fitting import fit_cohort as fit_cohort
from .model_genes import TransferOptions as TransferOptions
from .new_cohort import NewCohort as NewCohort
from .new_cohort import prepare_cohort as prepare_cohort
from .predictions import predict_cohort as predict_cohort
