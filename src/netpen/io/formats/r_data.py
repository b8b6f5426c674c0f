"""R's .rds and .RData files: a matrix, a data frame, an ExpressionSet or a SummarizedExperiment."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.io import limits
from netpen.io.measurements import Clues, Measurements, from_matrix, from_table
from netpen.io.source import Source
from netpen.io.table import Table
from netpen.typing import Array, Matrix

_CODE = ("CLO", "LANG", "BCODE", "PROM", "EXPR", "EXTPTR")


def read_r_table(source: Source) -> Table:
    """A data frame or a matrix, or the table of an experiment's samples."""
    with _opened(source, prefer=lambda found: isinstance(found, pd.DataFrame)) as found:
        return _as_table(_describe_samples(found) if _is_experiment(found) else found)


def read_r_expression(source: Source, clues: Clues) -> Measurements:
    """An experiment gives its first assay, or the one that `clues.layer` names."""
    with _opened(source, prefer=lambda found: not isinstance(found, pd.DataFrame)) as found:
        if not _is_experiment(found):
            clues.refuse_layer()
            if hasattr(found, "Dimnames"):
                genes, samples = map(_text, found.Dimnames)
                return from_matrix(_values(found).T, samples, {"row names": genes}, clues)
            return from_table(_as_table(found), clues)
        is_set = hasattr(found, "assayData")
        assays = _named(found.assayData if is_set else found.assays.data.listData)
        layer = clues.layer or ("exprs" if is_set else next(iter(assays)))
        if layer not in assays:
            raise InputError(f"It has no assay {layer!r}. `layer` may be {list_some(assays, 20)}.")
        clinical = _describe_samples(found)
        genes = found.featureData.data if is_set else _describe_rows(found)
        annotations = {"row names": _text(genes.index)} if _has_names(genes) else {}
        annotations |= {str(name): _text(column) for name, column in genes.items()}
        if not annotations or not _has_names(clinical):
            raise InputError("Its genes or samples have no names. Set rownames and colnames.")
        text = {str(name): _text(column) for name, column in clinical.items()}
        samples = _text(clinical.index)
        described = pd.DataFrame(text, index=samples, dtype=object)
        return from_matrix(_values(assays[layer]).T, samples, annotations, clues, described, layer)


@contextmanager
def _opened(source: Source, prefer: Callable[[Any], bool]) -> Iterator[Any]:
    """The object that the path names after a #, or else the only one of the preferred kind."""
    import rdata

    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = rdata.parser.parse_data(source.data.to_pybytes())
            _drop_code(parsed.object)
            content = rdata.conversion.convert(parsed, default_encoding="utf_8")
        usable = {name: found for name, found in _named(content).items() if _is_usable(found)}
        if not usable:
            raise InputError(
                "It holds no matrix, data frame, ExpressionSet or SummarizedExperiment."
            )
        names = (
            [source.part] if source.part else [x for x in usable if prefer(usable[x])] or [*usable]
        )
        if len(names) > 1 or names[0] not in usable:
            raise InputError(
                f"It holds {list_some(usable, 20)}. Name one after the file, as in "
                f"'{source.path}#{next(iter(usable))}'."
            )
        yield usable[names[0]]
    except InputError:
        raise
    except Exception as error:  # rdata reports a bad file by many kinds of error
        raise InputError(
            f"It is damaged, or holds R objects that cannot be read ({type(error).__name__}: "
            f"{str(error)[:100]}). Save the matrix or data frame alone with saveRDS."
        ) from None


def _drop_code(root: Any) -> None:
    """Turn functions and formulas into NULL. Experiments hold some, and rdata fails on them."""
    from rdata.parser import RObject, RObjectType

    waiting = [root]
    while waiting:
        one = waiting.pop()
        if isinstance(one, list | tuple):
            waiting += one
        elif isinstance(one, RObject) and one.info.type.name in _CODE:
            one.info = replace(one.info, type=RObjectType.NILVALUE, object=False)
            one.attributes = None
        elif isinstance(one, RObject):
            waiting += (
                [one.attributes] if one.info.type.name == "STR" else [one.attributes, one.value]
            )
        elif is_dataclass(one):  # an environment's parts
            waiting += vars(one).values()


def _named(content: Any) -> dict[str, Any]:
    """The members of a workspace or a list, which are numbered if they have no names."""
    if isinstance(content, Mapping):
        return {str(name): member for name, member in content.items()}
    members = content if isinstance(content, list) else [content]
    return {str(number): member for number, member in enumerate(members, start=1)}


def _is_experiment(found: Any) -> bool:
    return not hasattr(found, "ndim") and (hasattr(found, "assayData") or hasattr(found, "assays"))


def _is_usable(found: Any) -> bool:
    return getattr(found, "ndim", 0) == 2 or _is_experiment(found) or hasattr(found, "Dimnames")


def _describe_samples(experiment: Any) -> pd.DataFrame:
    if hasattr(experiment, "phenoData"):
        return experiment.phenoData.data
    return _s4_frame(experiment.colData, experiment.colData.rownames)


def _describe_rows(experiment: Any) -> pd.DataFrame:
    if not hasattr(experiment, "rowRanges"):
        return _s4_frame(experiment.elementMetadata, experiment.NAMES)
    rows = experiment.rowRanges
    named = rows.ranges if hasattr(rows, "ranges") else rows.partitioning
    return _s4_frame(rows.elementMetadata, named.NAMES)


def _s4_frame(frame: Any, names: Array | str) -> pd.DataFrame:
    """Bioconductor's DataFrame, less its columns of lists. rdata gives NULL as a str."""
    columns = _named(frame.listData).items()
    return pd.DataFrame(
        {name: _text(column) for name, column in columns if getattr(column, "ndim", 0) == 1},
        index=pd.RangeIndex(frame.nrows[0]) if isinstance(names, str) else names,
    )


def _has_names(frame: pd.DataFrame) -> bool:
    return not pd.api.types.is_integer_dtype(frame.index)


def _values(matrix: Any) -> Matrix:
    if hasattr(matrix, "Dimnames"):
        return sparse.csc_array((_values(matrix.x), matrix.i, matrix.p), shape=tuple(matrix.Dim))
    stored = matrix.to_numpy() if hasattr(matrix, "to_numpy") else matrix
    # R's NA is a signalling NaN, about which NumPy would warn in every sum.
    return np.where(
        np.ma.getmaskarray(stored) | pd.isna(np.ma.getdata(stored)), np.nan, stored
    ).astype(float)


def _text(column: Any) -> Array:
    cells = column.tolist()  # A masked cell becomes None.
    return np.array(["" if pd.isna(x) is True else str(x).strip() for x in cells], dtype=object)


def _as_table(found: Any) -> Table:
    if isinstance(found, pd.DataFrame):
        frame = found
    elif hasattr(found, "dims") and found.dims[1] in found.coords:
        frame = found.to_pandas()
    else:
        raise InputError("Its matrix has no column names. Set rownames and colnames.")
    limits.refuse_past(limits.MAX_VALUES, frame.size, "cells")
    names = [str(name) for name in frame.columns]
    columns = [
        pa.array(_values(column), from_pandas=True)
        if pd.api.types.is_float_dtype(column)
        else pa.array(_text(column), pa.string())
        for _, column in frame.items()
    ]
    # Whole numbers name the rows, as Entrez ids may, unless they count them or a column has text.
    is_counted = frame.index.equals(pd.RangeIndex(1, len(frame) + 1))
    are_numbers = all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
    if _has_names(frame) or (are_numbers and not is_counted):
        names, columns = ["", *names], [pa.array(_text(frame.index), pa.string()), *columns]
    return Table(names, columns, lambda row: f"row {row + 1}").without_blanks()
