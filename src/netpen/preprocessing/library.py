"""Library sizes that compare between a training file and a new one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.preprocessing.gene_names import match_genes
from netpen.typing import Array, Floats, Matrix

# What is lacking is made up by its training share. A sample's own share differs by a fraction of
# that, which leaves an error of a percent or two.
_MOST_READS_LACKING = 0.05
# Standardizing each gene afterwards removes a common shift, but not the noise of a small library.
_MOST_READS_LACKING_IF_RESCALED = 0.5


def learn_library(counts: Matrix, ids: Array) -> dict[str, float]:
    """Each row id's mean share of a sample's reads, to three digits. Silent rows are left out."""
    known = _known(counts)
    sizes = known.sum(axis=1)
    shares = pd.Series((1 / np.where(sizes > 0, sizes, 1)) @ known / len(sizes)).groupby(ids).sum()
    return {str(label): float(f"{share:.3g}") for label, share in shares[shares > 0].items()}


def library_sizes(
    counts: Matrix, ids: Array, genes: Array, library: Mapping[str, float], is_rescaled: bool
) -> Floats:
    """Each sample's reads in the rows of a training `library`; in all rows if that is empty.

    The library's ids may match the rows' `ids` or, where an id map was used, their `genes`.
    """
    if not library:
        return _known(counts).sum(axis=1)
    shares = pd.Series(library) / sum(library.values())

    def match(labels: Array) -> tuple[pd.Series, Floats]:
        codes, distinct = pd.factorize(labels)
        position = match_genes(shares.index.to_numpy(), distinct)
        return shares[position < 0], np.isin(codes, position[position >= 0]).astype(np.float64)

    lacking, counted = min(map(match, (ids, genes)), key=lambda found: found[0].sum())
    refuse_lacking_reads(lacking, len(shares), is_rescaled)
    return _known(counts) @ counted / (1 - lacking.sum())


def refuse_lacking_reads(lacking: pd.Series, count: int, is_rescaled: bool = False) -> None:
    """`lacking` has the training share of each of the `count` rows that a file lacks."""
    if lacking.sum() > (_MOST_READS_LACKING_IF_RESCALED if is_rescaled else _MOST_READS_LACKING):
        raise InputError(
            f"It lacks {len(lacking):,} of the training file's {count:,} rows "
            f"({list_some(lacking.nlargest(3).index)} first), which held {lacking.sum():.0%} of "
            "the reads, so counts per million would not compare. Give the whole table of counts; "
            "or give counts per million of the whole library, with `transform='log2'`."
        )


def _known(counts: Matrix) -> Matrix:
    """The counts with 0 where one is missing."""
    if not sparse.issparse(counts):
        return np.nan_to_num(counts) if np.isnan(counts).any() else counts
    known = sparse.csr_array(counts, copy=True)
    known.data = np.nan_to_num(known.data)
    return known
