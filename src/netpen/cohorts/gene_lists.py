"""What a list of genes, to which a cohort was restricted, means for evidence from that cohort."""

import re
from pathlib import Path

from netpen.cohorts.cohort import Cohort
from netpen.errors import InputError
from netpen.io.source import FilePath
from netpen.models import load

# The first line of each table of genes that netpen writes.
_RESULT_HEADER = re.compile(rb'"?feature"?[\t,;]"?(coefficient|probability)\b')


def list_assumptions(cohort: Cohort, assay: FilePath | None = None) -> tuple[str, ...]:
    """What held-out figures take for granted. Genes picked on the same patients are refused."""
    lists = cohort.account["genes"].get("restricted_to_the_genes_of")
    paths = [Path(path) for path in lists] if isinstance(lists, list) else []
    paths += [Path(assay)] if assay else []
    for path in filter(_is_result, paths):
        _refuse_unless_independent(path, cohort)
    return tuple(
        f"This assumes that the genes of {path.name} were chosen without these patients' outcomes; "
        "if they were not, it is too optimistic."
        for path in paths
    )


def _is_result(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _RESULT_HEADER.search(file.readline(100)) is not None


def _refuse_unless_independent(path: Path, cohort: Cohort) -> None:
    files = (path.with_name(name) for name in ("model.json", "signature.json"))
    models = [load(file).model_ for file in files if file.is_file()]
    if shared := max((int(model.trained_on(cohort.X).sum()) for model in models), default=0):
        fault = f"netpen picked these genes by the outcomes of {shared:,} of these same samples"
    elif not any(model.can_recognize(cohort.X) for model in models):
        fault = (
            "these are netpen's results, and no model beside them shows that they come from others"
        )
    else:
        return
    raise InputError(
        f"{path}: {fault}. No patient would then be held out, and every figure would be too "
        "good. Leave the list out, and ask for a short list with `n_genes`; or test the "
        "earlier model on other patients."
    )
