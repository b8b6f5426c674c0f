"""Taking a new cohort's expression values to a fitted model's genes and scale."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.cohorts.patients import Rows
from netpen.cohorts.pooled_transfer import Likeness, usual_steps
from netpen.errors import InputError, list_some
from netpen.io.expression import ExpressionOptions, load_expression
from netpen.io.formats.id_map import read_id_map
from netpen.io.measurements import Measurements
from netpen.io.source import FilePath, naming
from netpen.models.features import Located
from netpen.models.fitted import FittedModel
from netpen.models.plausibility import LACKS_GENES, OFF_SCALE, lacks_genes, sample_faults
from netpen.preprocessing import Preparation
from netpen.preprocessing.gene_names import match_genes
from netpen.preprocessing.gene_values import to_genes
from netpen.preprocessing.genes import IdMap, best_id_map, plain_id
from netpen.preprocessing.library import refuse_lacking_reads
from netpen.preprocessing.rescaling import (
    describe_scale_difference,
    rescale,
    strays_within,
)
from netpen.preprocessing.scales import refuse_two_scales
from netpen.preprocessing.transforms import refuse_unlogged
from netpen.typing import Array, Floats, Indices, Mask, Notes

_MOST_DENSE_CELLS = 10_000_000


@dataclass(frozen=True, kw_only=True)
class TransferOptions:
    """What to do where a new cohort differs from the training one.

    Parameters
    ----------
    fill_missing_genes : bool, default False
        Hold the model's genes that were not measured at their training mean.
    gene_score_only : bool, default False
        Use no covariates, and give only the genes' part of the score.
    rescale : bool, default False
        Standardize each gene within the cohort. Absolute predictions are then withheld.
    reference : path, optional
        A larger expression file from the same platform, to standardize by instead.
    same_scale : bool, default False
        Vouch that the scales agree, though the values say otherwise.
    like : str, optional
        For a model of several cohorts: the one whose platform and population the samples share.
        They then get absolute predictions. Without it they are rescaled.

    Examples
    --------
    >>> other_platform = netpen.cohorts.TransferOptions(fill_missing_genes=True, rescale=True)
    """

    fill_missing_genes: bool = False
    gene_score_only: bool = False
    rescale: bool = False
    reference: FilePath | None = None
    same_scale: bool = False
    like: str | None = None

    def __post_init__(self) -> None:
        if self.like is not None and (self.rescale or self.reference is not None):
            raise InputError(
                "`like` uses a training cohort's scale, so leave out `rescale` and `reference`."
            )


class PreparedGenes(NamedTuple):
    X: pd.DataFrame
    faults: Array  # why each sample can get no prediction, or ""
    in_training: Mask
    notes: Notes


class ModelGenes:
    """A model's genes, and the steps that take a file's values to them."""

    def __init__(
        self,
        model: FittedModel,
        preparation: Preparation,
        options: ExpressionOptions,
        transfer: TransferOptions,
    ) -> None:
        features, self.model = model.features, model
        names = pd.Index(features.labels, dtype=object)
        is_gene = ~names.isin(preparation.covariate_features)
        medians = features.mean if features.medians is None else features.medians
        self.typical = pd.Series(np.where(np.isnan(medians), features.mean, medians), index=names)
        self.names = names[is_gene].to_numpy()
        self.mean, self.scale = features.mean[is_gene], features.scale[is_gene]
        self.weight = np.abs(model.per_sd[is_gene])
        self.options, self.transfer, self.pooling = options, transfer, preparation.pooling
        self.like = None if transfer.like is None else Likeness.of(self.pooling, transfer.like)
        self.steps = self.like.steps if self.like else usual_steps(preparation)
        self.is_rescaled = not self.like and bool(
            transfer.rescale or transfer.reference or self.pooling
        )
        self.transform = options.chosen_transform() or self.steps.transform
        files = self.pooling.files if self.pooling and not self.like else [self.steps]
        self.stored_maps: list[IdMap] = [one.id_map for one in files]
        self.given_maps: list[IdMap] = [read_id_map(path) for path in options.id_map]

    def load(self, path: FilePath, samples: set[str]) -> Measurements:
        ids = [label for id_map in self.stored_maps + self.given_maps for label in id_map]
        return load_expression(path, self.options.clues(samples, [*self.names, *ids]))

    def prepare(
        self, measurements: Measurements, rows: Rows, batches: Array | None
    ) -> PreparedGenes:
        """With `batches`, each is rescaled by itself."""
        transfer, columns = self.transfer, self._kept(measurements)
        values, notes = self._aligned(measurements, rows.positions, columns)
        names, needed = self.names[columns], self.weight[columns] > 0
        mean, scale = self.mean[columns], self.scale[columns]
        in_training = self.model.trained_on(self._located(values, names))
        never_measured = np.zeros(len(names), dtype=bool)
        if self.like is not None:
            own_mean, own_scale = self.like.moments(names)
            values, never_measured = (values - own_mean) / own_scale, np.isnan(own_scale)
            notes["standardized_like"] = self.like.cohort.name
        reference = self._reference(columns)
        is_stray, is_first = (
            np.zeros(len(values), dtype=bool),
            ~pd.Index(rows.positions).duplicated(),
        )
        for batch in [None] if batches is None else np.unique(batches):
            part = np.ones(len(values), dtype=bool) if batches is None else batches == batch
            own = values[part & is_first] if reference is None else reference
            # A stray would spoil the others' scale, so it is found before they are rescaled.
            is_stray[part] = strays_within(values[part], own)
            if self.is_rescaled:
                with naming(*filter(None, [transfer.reference, batch and f"Batch {batch}"])):
                    values[part] = rescale(values[part], own[~strays_within(own, own)], mean, scale)
                notes["rescaled_by"] = str(
                    transfer.reference or f"the {'batch' if batch else 'cohort'} itself"
                )
        if self.is_rescaled and not transfer.same_scale:
            refuse_two_scales(values[~is_stray], rows.clinical.index[~is_stray])
        if self.pooling is not None:
            # In training, the genes that a cohort lacked were 0.
            as_pooled = pd.DataFrame(np.nan_to_num(values), columns=names)
            in_training |= self.model.trained_on(as_pooled)
        if in_training.any():
            notes["samples_recognized_from_training"] = int(in_training.sum())

        gaps = np.isnan(values)
        absent = gaps.all(axis=0)
        is_vouched_for = "rescaled_by" in notes or transfer.same_scale
        other_scale = (
            ""
            if is_vouched_for or absent.all()
            else self._scale_fault(values[~is_stray], mean, scale)
        )
        try:
            notes |= self._settle_absent(
                names,
                absent & needed & ~never_measured,
                self.weight[columns],
                measurements,
                transfer,
            )
        except InputError as error:
            # Another platform usually has both faults, and one message spares a second try.
            raise InputError(f"{error} {other_scale}".rstrip()) from None
        if other_scale:
            raise InputError(other_scale)
        located = self._located(values, names)
        faults = sample_faults(self.model, located, genes=not transfer.same_scale)
        faults[is_stray] = OFF_SCALE
        faults[lacks_genes(self.model, located)] = LACKS_GENES
        notes["missing_values_imputed"] = int(gaps[faults == ""][:, needed & ~absent].sum())
        filled = np.where(gaps, np.where(absent, mean, self.typical[names].to_numpy()), values)
        kept = ~absent | needed
        X = pd.DataFrame(filled[:, kept], index=rows.clinical.index, columns=names[kept])
        return PreparedGenes(X, faults, in_training, notes)

    def _reference(self, columns: Indices) -> Floats | None:
        if (path := self.transfer.reference) is None:
            return None
        other = self.load(path, set())
        with naming(path):
            rows = Rows.of(other.samples, pd.DataFrame(index=range(len(other.samples))))
            return self._aligned(other, rows.without_normal_tissue().positions, columns)[0]

    def _located(self, values: Floats, names: Array) -> Located:
        is_measured = ~np.isnan(values).all(axis=0)
        return self.model.locate(pd.DataFrame(values[:, is_measured], columns=names[is_measured]))

    def _kept(self, measurements: Measurements) -> Indices:
        """A sparse matrix is made dense, so a large one only in the genes that the model uses."""
        cells = len(measurements.samples) * len(self.names)
        is_affordable = not sparse.issparse(measurements.values) or cells <= _MOST_DENSE_CELLS
        return np.flatnonzero((self.weight > 0) | is_affordable)

    def _aligned(
        self, measurements: Measurements, rows: Indices, columns: Indices
    ) -> tuple[Floats, Notes]:
        """Samples x the model's genes, with NaN where the file has no value."""
        ids = [plain_id(label) for label in measurements.ids]
        given, stored = best_id_map(ids, self.given_maps), best_id_map(ids, self.stored_maps)
        found = to_genes(
            measurements.values[rows],
            measurements.ids,
            self.transform,
            given or stored,
            self.steps,
            is_rescaled=self.is_rescaled,
        )
        values, genes, notes = found.values, found.genes, found.notes
        if self.pooling and self.is_rescaled and not self.options.transform:
            refuse_unlogged(values)
        if stored and not given:
            lacking = {str(stored[label]) for label in stored.keys() - set(ids)}
            partial = lacking & set(genes) & set(self.names[self.weight > 0])
            notes["model_genes_lacking_some_of_their_training_rows"] = sorted(partial)
        position = match_genes(self.names[columns], genes)
        is_per_million = self.transform.name == self.steps.transform.name == "log2cpm"
        if is_per_million and not (self.steps.library or self.is_rescaled):
            # With no library on record, the genes' mean logs tell their shares of the reads.
            shares = (
                pd.Series(np.exp2(self.mean[columns].clip(0, 20)) - 1, self.names[columns]) / 1e6
            )
            refuse_lacking_reads(shares[position < 0], len(shares))
        aligned = np.full((len(rows), len(columns)), np.nan)
        part = values[:, position[position >= 0]]
        aligned[:, position >= 0] = part.toarray() if sparse.issparse(part) else part
        return aligned, notes

    def _settle_absent(
        self,
        names: Array,
        absent: Array,
        weight: Floats,
        measurements: Measurements,
        transfer: TransferOptions,
    ) -> Notes:
        needed = int((weight > 0).sum())
        if not absent.any():
            return {"model_genes_measured": needed}
        share = weight[absent].sum() / weight.sum()
        heaviest_first = list(names[absent][np.argsort(-weight[absent], kind="stable")])
        if absent.sum() == needed:
            raise InputError(
                f"It has none of the model's {needed:,} genes, which carry 100% of the "
                f"coefficient weight: {list_some(heaviest_first)}. Its ids are such as "
                f"{list_some(measurements.ids[:4])}; if they are of another kind, give an `id_map`."
            )
        columns = pd.Index(self.model.features.labels).get_indexer(heaviest_first)
        if not (transfer.fill_missing_genes or self.model.can_do_without(columns)):
            raise InputError(
                f"It lacks {absent.sum():,} of the model's {needed:,} genes, which carry "
                f"{share:.1%} of the coefficient weight: {list_some(heaviest_first, 10)}. Fit "
                "again with this file as `restrict_genes`, or hold them at their training mean "
                "with `fill_missing_genes=True`."
            )
        return {
            "model_genes_measured": needed - int(absent.sum()),
            "model_genes_filled_in": heaviest_first,
            "share_of_coefficient_weight_filled_in": round(float(share), 4),
        }

    def _scale_fault(self, values: Floats, mean: Floats, scale: Floats) -> str:
        difference = describe_scale_difference(values, mean, scale)
        if not difference:
            return ""
        if self.like is not None:
            return (
                f"It is on another scale than cohort {self.like.cohort.name}: {difference}. Leave "
                "out `like`, which gives ranks and groups but no absolute probabilities."
            )
        return (
            f"It is on another scale than the training data: {difference}. Use `rescale=True` to "
            "standardize each gene within this cohort, which gives ranks and groups but no "
            f"absolute probabilities. If only the logs differ, set `transform` (it is "
            f"{self.transform.name}). If the scales do agree, say so with `same_scale=True`."
        )
