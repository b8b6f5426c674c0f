"""Which samples stand for their patients."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from netpen.cohorts.join import PATIENT, SAMPLE_TYPE
from netpen.errors import InputError, list_some
from netpen.preprocessing.cells import is_missing
from netpen.preprocessing.sample_ids import parse_barcode
from netpen.typing import Array, Indices, Mask, Notes

_NORMAL = re.compile(r"(?i)\bnormal|_normal|adjacent|non[- ]?tumou?r")
_PRIMARY = re.compile(r"(?i)primary|diagnos|initial|baseline|\bpre[-_ ]?treat")
_LATER = re.compile(r"(?i)recurr|relaps|(?<!non-)metasta|progress|\bpost[-_ ]?treat|new primary")


@dataclass(frozen=True)
class Rows:
    """The rows of a cohort: their `clinical` text by sample id, and their expression `positions`.

    `notes` grows as rows are dropped.
    """

    clinical: pd.DataFrame
    positions: Indices
    notes: Notes

    @classmethod
    def of(cls, samples: Array, joined: pd.DataFrame) -> Self:
        positions = joined.index.to_numpy(dtype=np.int64)
        unmatched = list(np.delete(samples, positions))
        clinical = joined.set_axis(pd.Index(samples[positions], dtype=object, name="sample"))
        notes: Notes = {"with_expression": len(samples), "without_clinical_data_dropped": unmatched}
        return cls(clinical, positions, notes)

    def without(self, dropped: Mask, reason: str) -> Self:
        """Drop rows, and note their samples under `reason`."""
        names = list(dict.fromkeys(self.clinical.index[dropped]))
        if dropped.all():
            raise InputError(
                f"No sample is left: all {len(names):,} ({list_some(names, 3)}) are "
                f"{reason.removesuffix('_dropped').replace('_', ' ')}."
                + " To use them, add `all_samples=True`."
                * reason.startswith("normal")
            )
        notes = {**self.notes, reason: names}
        return type(self)(self.clinical[~dropped], self.positions[~dropped], notes)

    def in_order_of_id(self) -> Self:
        """Sorted with S2 before S10, so that folds do not depend on the order of a file."""

        def key(row: int) -> tuple[list[str], str]:
            sample = self.clinical.index[row]
            return [x.zfill(30) if x.isdecimal() else x for x in re.split(r"(\d+)", sample)], sample

        order = sorted(range(len(self.positions)), key=key)
        return replace(self, clinical=self.clinical.iloc[order], positions=self.positions[order])

    @property
    def patients(self) -> Array:
        """Each row's patient: from its TCGA barcode or a patient column, else the sample itself."""
        labels = [
            barcode.patient
            if (barcode := parse_barcode(sample))
            else sample
            if is_missing(given)
            else given
            for sample, given in zip(self.clinical.index, self._text(PATIENT), strict=True)
        ]
        return np.array(labels, dtype=object)

    def without_normal_tissue(self) -> Self:
        barcodes = map(parse_barcode, self.clinical.index)
        normal = [
            (barcode is not None and barcode.is_normal) or bool(_NORMAL.search(kind))
            for barcode, kind in zip(barcodes, self._text(SAMPLE_TYPE), strict=True)
        ]
        return self.without(np.array(normal), "normal_tissue_dropped")

    def one_sample_a_patient(self) -> Self:
        """Keep the primary tumour, then the lowest TCGA type code, then the first id."""
        ranks = [
            (
                barcode.preference if (barcode := parse_barcode(sample)) else 0,
                2 if _LATER.search(kind) else 0 if _PRIMARY.search(kind) else 1,
                sample,
            )
            for sample, kind in zip(self.clinical.index, self._text(SAMPLE_TYPE), strict=True)
        ]
        patients = self.patients
        best = dict(sorted(zip(patients, ranks, strict=True), reverse=True))
        kept = [best[one] for one in patients]
        others = [rank != top for rank, top in zip(ranks, kept, strict=True)]
        rows = self.without(np.array(others), "further_samples_of_a_patient_dropped")
        ties = {
            top[-1]
            for rank, top in zip(ranks, kept, strict=True)
            if rank != top and rank[:2] == top[:2]
        }
        stated = {"first_id_kept_as_no_sample_type_chooses": sorted(ties)}
        return replace(rows, notes=rows.notes | stated)

    def _text(self, prefix: str) -> list[str]:
        """Each row's cells in the columns whose names begin so."""
        names = [name for name in self.clinical if name.startswith(prefix)]
        return [" ".join(cells) for cells in self.clinical[names].to_numpy()]
