"""The record of a Bayesian fit, and what it found in words."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field

from netpen.fitting.fitter import Fit, linear_predictors
from netpen.fitting.training import Training
from netpen.models.features import freeze
from netpen.models.fitted import Cite, Method
from netpen.models.records import Record
from netpen.sampling.groups import Group
from netpen.sampling.posterior import Posterior
from netpen.sampling.sampler import CHAINS
from netpen.typing import Array, Floats, Mask

Chance = Annotated[float, Field(ge=0, le=1)]
# Bayes factors of 20 and 3: the usual marks for strong evidence, and for any worth a mention.
_STRONG, _SOME = np.log(20), np.log(3)
# On a short panel the prior alone gives some gene an effect with a chance of 0.8.
_SURE = 0.99
BORNE_OUT, NOT_BORNE_OUT = 0.95, 0.25
_PER_COLUMN = ("probabilities", "hub_probabilities", "errors")
_DECIMALS = 6


class _GroupRecord(Record):
    members: list[int]
    probability: Chance


class _BayesianRecord(Record):
    probabilities: list[Chance]
    hub_probabilities: list[Chance]
    errors: list[Chance]
    covariates: list[int]
    any_effect_probability: Chance = 0.0
    network_probability: Chance
    network_error: Chance
    groups: list[_GroupRecord]
    log_evidence: float
    selected_share: Chance
    sweeps: int
    has_converged: bool
    uses_network: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class BayesianFit(Method):
    """The arrays have one entry a column of X. docs/model-file.md describes each field."""

    kind: ClassVar[str] = "bayesian"

    probabilities: Floats
    hub_probabilities: Floats
    errors: Floats
    covariates: list[int]
    any_effect_probability: float
    network_probability: float
    network_error: float
    groups: tuple[Group, ...]
    log_evidence: float
    selected_share: float
    sweeps: int
    has_converged: bool
    uses_network: bool = False

    def __post_init__(self) -> None:
        freeze(self)

    @classmethod
    def of(cls, training: Training, fit: Fit, posterior: Posterior) -> BayesianFit:
        genes, is_covariate = training.null.penalized, training.inputs.factors == 0
        spread = {name: np.zeros(len(is_covariate)) for name in _PER_COLUMN}
        for name, values in spread.items():
            values[genes] = getattr(posterior, name).round(_DECIMALS)
        is_selected = spread["probabilities"] > 0.5
        spread["probabilities"][is_covariate] = 1.0
        return cls(
            **spread,
            covariates=np.flatnonzero(is_covariate).tolist(),
            any_effect_probability=posterior.any_effect_probability,
            network_probability=posterior.network_probability,
            network_error=posterior.network_error,
            groups=tuple(Group(genes[members], chance) for members, chance in posterior.groups),
            log_evidence=posterior.log_evidence,
            selected_share=_share_of_score(training, fit, is_selected, ~is_covariate),
            sweeps=posterior.sweeps,
            has_converged=posterior.has_converged,
            uses_network=training.network is not None and training.network.n_edges > 0,
        )

    @property
    def label(self) -> str:
        return "the Bayesian network model" if self.uses_network else "the Bayesian model"

    def selected(self, coef: Floats) -> Mask:
        return self.probabilities > 0.5

    def feature_columns(self) -> dict[str, Array]:
        return {"probability": self.probabilities, "probability_error": self.errors}

    def group_table(self, labels: Array) -> pd.DataFrame:
        rows = [(chance, labels[members].tolist()) for members, chance in self.groups]
        return pd.DataFrame(rows, columns=["probability", "members"])

    @property
    def monte_carlo_error(self) -> float:
        return max(float(self.errors.max()), self.network_error)

    @property
    def probable(self) -> Floats:
        """The probabilities of the selected genes."""
        genes = np.delete(self.probabilities, self.covariates)
        return genes[genes > 0.5]

    @property
    def expected_false(self) -> float:
        return float((1 - self.probable).sum())

    @property
    def has_own_effects(self) -> bool:
        """Whether some genes surely have them, even if correlated ones share the credit."""
        return bool(self.any_effect_probability > _SURE or (self.probable > 0.95).any())

    @property
    def has_signal(self) -> bool:
        """Whether there is strong evidence that the genes bear on the outcome at all."""
        return bool(self.log_evidence > _STRONG or self.has_own_effects)

    @property
    def doubts_genes(self) -> bool:
        return not self.has_signal

    @property
    def explanation(self) -> str:
        said = [self.about_genes, self.about_signal, self.about_groups]
        said += [self.about_network, self.about_sampling]
        return " ".join(filter(None, said))

    @property
    def about_genes(self) -> str:
        count = len(self.probable)
        if not count:
            return "No single gene is more likely than not to have an effect of its own."
        if count == 1:
            return f"1 gene probably has an effect of its own (probability {self.probable[0]:.2f})."
        false = f"about {self.expected_false:.1f}" if self.expected_false >= 0.1 else "under 0.1"
        return (
            f"{count:,} genes probably have an effect of their own; expect {false} of them to be "
            "false."
        )

    @property
    def about_signal(self) -> str:
        if len(self.probable):
            if self.selected_share >= 0.5:
                return f"That accounts for {self.selected_share:.0%} of the score's variation."
            return (
                f"That accounts for only {self.selected_share:.0%} of the score's variation: the "
                "rest is spread over other genes."
            )
        if self.has_own_effects:
            return "Yet the signal is real, and some genes do have such an effect."
        if self.has_signal:
            return "The signal is real, but spread over many genes."
        if self.log_evidence > _SOME:
            return "There is a hint of a signal spread over many genes, which could be chance."
        return "Nor do the genes together show a clear signal."

    @property
    def about_groups(self) -> str:
        count = len(self.groups)
        if not count:
            return ""
        where = "1 group" if count == 1 else f"each of {count:,} groups"
        return (
            f"In {where} of correlated genes one probably matters, but the data cannot say which."
        )

    @property
    def about_network(self) -> str:
        chance = self.network_probability
        if not self.uses_network:
            return ""
        stated = (
            "above 0.99" if chance > 0.99 else "below 0.01" if chance < 0.01 else f"{chance:.2f}"
        )
        if chance >= BORNE_OUT:
            return f"The network is borne out: such genes cluster on it (probability {stated})."
        if chance <= NOT_BORNE_OUT:
            return f"The network is not borne out (probability {stated}), so it counted for little."
        return (
            f"The data do not settle whether the network matters (probability {stated}, where 0.5 "
            "is no evidence)."
        )

    @property
    def about_sampling(self) -> str:
        error = f"Monte Carlo error of up to {self.monte_carlo_error:.2f}"
        if self.has_converged:
            return f"Probabilities have a {error}."
        return (
            f"The chains had not settled after {self.sweeps:,} sweeps, and probabilities have a "
            f"{error}: raise `max_sweeps` before relying on single genes."
        )

    def sentences(self, subject: str, cite: Cite) -> list[str]:
        recruiting = (
            " A gene with a large effect could raise its network neighbours' chance of one, by an "
            "amount learnt from the data, with even prior odds of none. How far they share its "
            "sign was learnt too."
        )
        return [
            f"{subject} under a Bayesian prior: a normal background effect for every gene, with a "
            "variance in proportion to its standard deviation, plus a spike-and-slab effect of its "
            f"own.{recruiting * self.uses_network}",
            f"The posterior was sampled by {CHAINS} Markov chains of {self.sweeps:,} sweeps. The "
            "largest Monte Carlo standard error of a probability was "
            f"{self.monte_carlo_error:.2f}. For Cox and logistic models the likelihood was "
            "expanded to second order, and the posterior mean was calibrated on approximate "
            "leave-one-out scores.",
        ]

    def to_summary(self) -> dict[str, Any]:
        posterior = {
            "network_probability": self.network_probability if self.uses_network else None,
            "expected_false_genes": self.expected_false,
            "log_evidence": self.log_evidence,
            "monte_carlo_error": self.monte_carlo_error,
            "converged": self.has_converged,
            "sweeps": self.sweeps,
        }
        return dict.fromkeys(("kkt", "penalty", "alpha", "relax")) | {"posterior": posterior}

    def to_record(self) -> dict[str, Any]:
        fields = vars(self) | {name: getattr(self, name).tolist() for name in _PER_COLUMN}
        fields["groups"] = [
            {"members": members.tolist(), "probability": chance} for members, chance in self.groups
        ]
        return _BayesianRecord.model_validate(fields).model_dump(mode="json")

    @classmethod
    def from_record(cls, record: dict[str, Any], column_count: int) -> Self:
        fields = dict(_BayesianRecord.model_validate(record))
        fields |= {name: np.array(fields[name]) for name in _PER_COLUMN}
        named = fields["covariates"] + [x for group in fields["groups"] for x in group.members]
        is_complete = all(len(fields[name]) == column_count for name in _PER_COLUMN)
        if not (is_complete and all(0 <= column < column_count for column in named)):
            raise ValueError("the probabilities do not match the features")
        fields["groups"] = tuple(
            Group(np.array(x.members), x.probability) for x in fields["groups"]
        )
        return cls(**fields)


def _share_of_score(training: Training, fit: Fit, is_selected: Mask, is_gene: Mask) -> float:
    """The variance of the selected genes' score, over that plus the other genes'."""
    if not is_selected.any():
        return 0.0
    parts = [is_selected[fit.columns], (is_gene & ~is_selected)[fit.columns]]
    fits = [Fit(fit.columns[part], fit.values[part], 0.0, 0.0) for part in parts]
    offset = training.inputs.family.offset[training.rows]
    variances = (linear_predictors(fits, training, training.rows) - offset).var(axis=1)
    return float(variances[0] / variances.sum())
