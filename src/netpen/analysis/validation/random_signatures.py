"""Whether a signature predicts better than random genes do (Venet, Dumont and Detours 2011)."""

from dataclasses import dataclass

import numpy as np

from netpen.analysis.study import Study, seeded_batches
from netpen.analysis.wording import with_interval
from netpen.metrics import Estimate
from netpen.parallel import one_blas_thread, run_tasks
from netpen.typing import Floats, Indices, Seed

_SETS_A_TASK = 50
_POWER_STEPS = 20


@dataclass(frozen=True, eq=False)
class RandomSignatures:
    """The gene score's C-index, AUC or correlation, and that of random sets of `size` genes.

    A random set is scored by its first principal component in the new cohort, turned whichever
    way predicts better there.

    Attributes
    ----------
    observed, scores : the `metric` of the gene score, and of each random set.
    gain : the paired difference from the median set.
    """

    observed: float
    scores: Floats
    gain: Estimate
    size: int
    metric: str

    @property
    def share_as_good(self) -> float:
        return float(np.mean(self.scores >= self.observed))

    @property
    def p_value(self) -> float:
        return float((1 + np.sum(self.scores >= self.observed)) / (1 + len(self.scores)))

    @property
    def are_beaten(self) -> bool:
        """Large random sets all score alike, so a lead over them must also outlast sampling."""
        return self.p_value <= 0.05 and self.gain.interval()[0] > 0

    def describe(self) -> str:
        """The finding in plain words."""
        gain = with_interval([self.gain.value, *self.gain.interval()], "+.3f")
        finding = "beat random ones" if self.are_beaten else "do not clearly beat random ones"
        if self.p_value <= 0.05 and not self.are_beaten:
            finding = "lead random ones here, but by too little to rule out chance"
        return (
            f"The genes {finding}: "
            f"{np.sum(self.scores >= self.observed):,} of {len(self.scores):,} random sets of as "
            f"many genes did as well, and the {self.metric} differs from the median set's by "
            f"{gain}."
        )


def random_signatures(
    study: Study,
    gene_score: Floats,
    pool: Indices,
    size: int,
    *,
    count: int,
    random_state: Seed,
    n_jobs: int | None,
    progress: bool,
) -> RandomSignatures:
    """Compare `gene_score` with `count` sets of `size` genes from the columns in `pool`."""
    tasks, shared = seeded_batches(random_state, count, _SETS_A_TASK), (study, pool, size)
    label = "Random signatures" if progress else None
    batches = run_tasks(_score_sets, tasks, shared=shared, n_jobs=n_jobs, progress=label)
    family = study.inputs.family
    leads = np.concatenate(batches) - family.chance
    median = np.argsort(np.abs(leads))[count // 2]
    with one_blas_thread():
        typical = _components(*shared, tasks[median // _SETS_A_TASK])[median % _SETS_A_TASK]
    ours = family.association(gene_score, study.subjects)
    theirs = family.association(np.copysign(1, leads[median]) * typical, study.subjects)
    scores = family.chance + np.abs(leads)
    return RandomSignatures(ours.value, scores, ours - theirs, size, family.words.association)


def _components(study: Study, pool: Indices, size: int, task: tuple[int, int]) -> Floats:
    """sets x rows, by power iteration."""
    seed, count = task
    random, components = np.random.default_rng(seed), []
    for _ in range(count):
        genes = study.whole.columns(random.choice(pool, size, replace=False))
        component = random.standard_normal(size) @ genes
        for _ in range(_POWER_STEPS):
            component = (genes @ (component / np.linalg.norm(component))) @ genes
        components.append(component)
    return np.array(components)


def _score_sets(study: Study, pool: Indices, size: int, task: tuple[int, int]) -> Floats:
    return study.inputs.family.associations(_components(study, pool, size, task))
