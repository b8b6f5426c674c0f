from .fit import write_report as write_report
from .output import write_table as write_table
from .simulation import write_simulation as write_simulation
from .validation import write_validation_report as write_validation_report
from .validation import write_validations_report as write_validations_report
