"""The options that name a study's files, as `fit`, `check` and `validate` take them."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from netpen.cli.cohort_file import each_cohort
from netpen.cli.options import (
    Categorical,
    Clinical,
    Cohorts,
    ExpressionFlags,
    Expressions,
    NetworkFlags,
    OutcomeFlags,
    TransferFlags,
    option,
    split_commas,
)

if TYPE_CHECKING:
    from netpen.cohorts import Cohort, CohortFiles


@dataclass(kw_only=True)
class StudyFlags:
    """The inputs of `fit` and `check`. See `netpen.cohorts.read_cohort`."""

    expression: Expressions = None
    cohorts: Cohorts = None
    clinical: Clinical = None
    network: Annotated[
        str | None,
        option(
            "An edge list, STRING, BioGRID, SIF, KGML, GraphML or GMT; or none, coexpression, or "
            "string to download STRING. [default: human STRING, as shipped]",
            "FILE",
        ),
    ] = None
    outcome_flags: OutcomeFlags
    family: Annotated[
        Literal["linear", "logistic"] | None,
        option("By default, logistic for two values of --outcome."),
    ] = None
    covariates: Annotated[list[str] | None, option("Clinical columns to adjust for.", "A,B")] = None
    categorical: Categorical = None
    gene_sets: Annotated[
        str | None,
        option(
            "GMT pathways to test for enrichment; groups under --penalty edge or no network.",
            "FILE",
        ),
    ] = None
    restrict_genes: Annotated[
        list[str] | None, option("Keep only the genes of this list or expression file.", "FILE")
    ] = None
    one_scale: Annotated[
        bool, option("Vouch that all samples are on one scale.", None, "--same-scale")
    ] = False
    expression_flags: ExpressionFlags
    network_flags: NetworkFlags

    def read(self) -> Cohort:
        from netpen.cohorts import read_cohorts
        from netpen.io import NetworkOptions

        cohort = read_cohorts(
            {name: flags.to_files() for name, flags in each_cohort(self).items()},
            network=self.network or "default",
            gene_sets=self.gene_sets,
            restrict_genes=self.restrict_genes or (),
            network_options=NetworkOptions(**asdict(self.network_flags)),
            same_scale=self.one_scale,
        )
        return replace(cohort, files=[self.cohorts, *cohort.files]) if self.cohorts else cohort

    def to_files(self) -> CohortFiles:
        return _cohort_files(self, family=self.family)

    @property
    def paths(self) -> list[str]:
        """The files that the options name."""
        own = [path for flags in each_cohort(self).values() for path in flags.to_files().paths]
        named = [self.cohorts, self.network, self.gene_sets, self.network_flags.string_info]
        return [*own, *filter(None, named), *(self.restrict_genes or ())]


@dataclass(kw_only=True)
class NewCohortFlags:
    """The inputs of `validate`. See `netpen.cohorts.prepare_cohorts`."""

    expression: Expressions = None
    cohorts: Cohorts = None
    clinical: Clinical = None
    outcome_flags: OutcomeFlags
    covariates: Annotated[
        list[str] | None,
        option("Clinical columns to adjust the gene score for, besides the model's.", "A,B"),
    ] = None
    categorical: Categorical = None
    transfer: TransferFlags
    expression_flags: ExpressionFlags

    def to_files(self) -> CohortFiles:
        return _cohort_files(self)


def _cohort_files(flags: StudyFlags | NewCohortFlags, **more: Any) -> CohortFiles:
    """From the options of one cohort, as `each_cohort` gives them."""
    from netpen.cohorts import CohortFiles

    assert flags.expression
    columns = flags.outcome_flags.to_columns(
        covariates=split_commas(flags.covariates),
        categorical=split_commas(flags.categorical),
        **more,
    )
    options = flags.expression_flags.to_options()
    return CohortFiles(
        flags.expression[0], flags.clinical or (), columns=columns, expression_options=options
    )
