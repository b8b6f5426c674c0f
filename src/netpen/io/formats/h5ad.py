"""AnnData files."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.io import limits
from netpen.io.measurements import Clues, Measurements, from_matrix
from netpen.io.source import Source


def read_h5ad(source: Source, clues: Clues) -> Measurements:
    """X, the layer that `clues` names, or "raw". A sparse matrix stays sparse."""
    with _opened(source) as (file, read):
        layers = {name: f"layers/{name}" for name in file.get("layers", ())}
        places = {"X": "X", **layers, "raw": "raw/X"}
        places = {name: place for name, place in places.items() if place in file}
        layer = clues.layer or "X"
        if layer not in places:
            raise InputError(f"It has no layer {layer!r}. `layer` may be {list_some(places, 20)}.")
        stored = file[places[layer]]
        size = math.prod(stored.shape if hasattr(stored, "shape") else stored["data"].shape)
        limits.refuse_past(limits.MAX_VALUES, size, "stored values")
        values = read(stored)
        genes = _as_text(read(file["raw/var" if places[layer] == "raw/X" else "var"]))
        clinical = _as_text(read(file["obs"]))
        annotations = {"index": genes.index.to_numpy(dtype=object)}
        annotations |= {name: column.to_numpy(dtype=object) for name, column in genes.items()}
        if not sparse.issparse(values):
            values = np.asarray(values, dtype=np.float64)
        samples = clinical.index.to_numpy(dtype=object)
        return from_matrix(values, samples, annotations, clues, clinical, layer)


def read_obs(source: Source) -> pd.DataFrame:
    with _opened(source) as (file, read):
        return _as_text(read(file["obs"]))


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Any, Any]]:
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError:
        raise InputError("Reading h5ad needs: pip install 'netpen[anndata]'") from None
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            h5py.File(pa.BufferReader(source.data)) as file,
        ):
            yield file, read_elem
    except InputError:
        raise
    except Exception as error:  # h5py and anndata report a bad file by many kinds of error
        raise InputError(
            f"It is damaged, cut short, or not an h5ad file of anndata 0.8 or later ({error})."
        ) from None


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    text = frame.astype(object).where(frame.notna(), "").map(str).astype(object)
    return text.set_axis(pd.Index(frame.index.map(str), dtype=object, name="obs_names"))
