"""netpen demo"""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from netpen.cli.fit import RESULT_FILES, TuningFlags, describe_fit, fit_into
from netpen.cli.inputs import StudyFlags
from netpen.cli.options import ExpressionFlags, NetworkFlags, OutcomeFlags, Overwrite, Seed, option
from netpen.cli.resampling import EvidenceFlags
from netpen.cli.terminal import show, tell

_STUDY = StudyFlags(
    expression=["expression.tsv"],
    clinical=["clinical.tsv"],
    network="network.tsv",
    outcome_flags=OutcomeFlags(time="time", event="event"),
    expression_flags=ExpressionFlags(),
    network_flags=NetworkFlags(),
)


def demo(
    *,
    out: Annotated[Path | None, option("Keep the input files and the results here.", "DIR")] = None,
    evidence: EvidenceFlags,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Fit a simulated study, and see how many true genes are found."""
    from netpen.datasets import make_sun
    from netpen.report.output import staged
    from netpen.report.simulation import simulation_tables, write_simulation

    data = make_sun(model=4, random_state=seed)
    names = (*simulation_tables(data), *RESULT_FILES)
    with staged(out, names, overwrite=overwrite) if out else TemporaryDirectory() as draft:
        tell(f"Simulated Sun's Model 4, in which {len(data.true_genes)} genes affect survival.")
        folder = Path(draft).absolute()
        write_simulation(data, folder)
        with chdir(folder):  # so that summary.json names the inputs as they will lie beside it
            model, gathered = fit_into(
                folder, _STUDY, TuningFlags(seed=seed), evidence, "A simulated study: Sun's Model 4"
            )
    found = len(set(model.selected) & set(data.true_genes))
    show(describe_fit(model, gathered))
    show(
        f"Found {found} of the {len(data.true_genes)} true genes, and selected "
        f"{len(model.selected) - found} of the {data.X.shape[1] - len(data.true_genes):,} others."
    )
    show(
        f"The inputs and results are in {out}: open report.html"
        if out
        else "Add --out DIR to keep the files and the report."
    )
