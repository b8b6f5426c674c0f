"""report.html: one file that works offline."""

from netpen.report.fit import write_report
from netpen.report.validation import write_validation_report

__all__ = ["write_report", "write_validation_report"]
