"""Outcomes as users give them, checked and put in one form."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.errors import InputError, list_some
from netpen.typing import Array, Floats, Mask

_LARGEST_SQUARABLE = 1e150


class SurvivalArray(np.ndarray):
    """A structured array that remembers the index of the Series that it was made from."""

    samples: pd.Index | None = None

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if not isinstance(part, SurvivalArray):
            return part
        if part.dtype != self.dtype or part.ndim != 1:
            return part.view(np.ndarray)
        rows = np.arange(len(self))[key]
        # Whoever reorders the rows, as in a permutation test, has taken charge of their order.
        if self.samples is not None and (np.diff(rows) > 0).all():
            part.samples = self.samples[rows]
        return part

    def copy(self, order: Any = "C") -> Any:
        return _labelled(self.view(np.ndarray).copy(order), self.samples)

    def __deepcopy__(self, memo: object) -> Any:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return _labelled, (self.view(np.ndarray), self.samples)


def _labelled(outcome: Array, samples: pd.Index | None) -> Array:
    if samples is None:
        return outcome
    labelled = outcome.view(SurvivalArray)
    labelled.samples = samples
    return labelled


def survival(
    time: ArrayLike,
    event: ArrayLike,
    *,
    start: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    competing: ArrayLike | None = None,
) -> Array:
    """Build a survival outcome.

    Parameters
    ----------
    time : array-like
        When each sample's follow-up ended.
    event : array-like
        1 or True where it ended with the event, and 0 or False elsewhere.
    start : array-like, optional
        With it, a row is at risk on (start, time].
    strata : array-like, optional
        Each stratum has its own baseline hazard. Labels are kept as text.
    competing : array-like, optional
        1 or True where follow-up ended by another cause, which rules the event out.

    Returns
    -------
    ndarray
        A structured array with a field for each part. Made from pandas Series, it remembers
        their index, so that an X whose samples are in another order is refused.

    Examples
    --------
    >>> y = netpen.survival([5.0, 8.5, 2.0], [1, 0, 1])
    >>> y["event"]
    array([ True, False,  True])
    """
    if time is None or event is None:
        raise InputError("A survival outcome needs both time and event.")
    given = {"time": time, "event": event, "start": start, "strata": strata, "competing": competing}
    given = {name: values for name, values in given.items() if values is not None}
    shapes = {name: np.shape(values) for name, values in given.items()}  # type: ignore[arg-type]
    if len(set(shapes.values())) > 1 or len(shapes["time"]) != 1:
        found = ", ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
        raise InputError(f"A survival outcome needs one value a sample, but {found}.")
    indexes = [values.index for values in given.values() if isinstance(values, pd.Series)]
    if any(is_reordered(index, indexes[0]) for index in indexes):
        raise InputError("The parts of the outcome list their samples in different orders.")
    samples = indexes[0] if indexes else None

    status, stop = _as_flags(event, "event", samples), as_numbers(time, "time", samples)
    refuse_samples(stop < 0, "time is negative", samples)
    fields: dict[str, Array] = {"event": status, "time": stop}
    if start is not None:
        fields["start"] = as_numbers(start, "start", samples)
        refuse_samples(fields["start"] < 0, "start is negative", samples)
        refuse_samples(fields["start"] >= stop, "start is not before time", samples)
    if strata is not None:
        fields["strata"] = stratum_labels(strata, samples)
    if competing is not None:
        fields["competing"] = _as_flags(competing, "competing", samples)
        refuse_samples(fields["competing"] & status, "both event and competing are set", samples)
    outcome = np.empty(len(stop), dtype=[(name, values.dtype) for name, values in fields.items()])
    for name, values in fields.items():
        outcome[name] = values
    return _labelled(outcome, samples)


def _as_flags(values: Any, name: str, samples: pd.Index | None) -> Mask:
    numbers = as_numbers(values, name, samples)
    if not np.isin(numbers, (0, 1)).all():
        raise InputError(
            f"{name} must be 0/1 or False/True, but holds {list_some(np.unique(numbers))}. "
            "Say which value is the event, as in `status == 2`."
        )
    return numbers.astype(bool)


def as_survival(y: Any) -> Array:
    """Check the result of `survival`, scikit-survival's array, or a frame with those columns."""
    names = list(y.columns if hasattr(y, "columns") else _field_names(y))
    if {"time", "event"} <= set(names):
        optional = {name: y[name] for name in ("start", "strata", "competing") if name in names}
        return survival(y["time"], y["event"], **optional).view(np.ndarray)
    if len(names) == 2 and np.asarray(y[names[0]]).dtype == bool:
        return survival(y[names[1]], y[names[0]]).view(np.ndarray)
    raise InputError(
        "A Cox model requires y to be passed, but the target y is None."
        if y is None
        else "y must be a survival outcome: build it with netpen.survival(time, event)."
    )


def stratum_labels(strata: Any, samples: pd.Index | None = None) -> Array:
    """Labels as text, with 1 and 1.0 the same stratum."""
    values = np.asarray(strata, dtype=object)
    refuse_samples(pd.isna(values), "the stratum is missing", samples)
    codes, distinct = pd.factorize(values.ravel())
    labels = [
        str(int(value) if isinstance(value, float | np.floating) and value % 1 == 0 else value)
        for value in distinct
    ]
    return np.array(labels, dtype=str)[codes].reshape(values.shape)


def as_numbers(values: Any, name: str, samples: pd.Index | None = None) -> Floats:
    """Finite float64 values, or an error that names the samples at fault."""
    if isinstance(values, pd.Series):
        samples = values.index
    try:
        given = np.asarray(values)
        if given.dtype.kind in "mMc":
            raise TypeError(f"{given.dtype} values are not real numbers")
        if given.dtype == object:
            given = np.where(pd.isna(given), np.nan, given)
        numbers = given.astype(np.float64)
        if isinstance(values, np.ma.MaskedArray):
            numbers[np.ma.getmaskarray(values)] = np.nan
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
    refuse_samples(~np.isfinite(numbers), f"{name} is missing (NaN) or infinite", samples)
    return numbers


def per_sample(values: Any, name: str, count: int, default: float) -> Floats:
    """One finite number a sample, from an array, a single number or None."""
    if values is None:
        return np.full(count, default)
    numbers = as_numbers(values, name)
    if numbers.shape not in ((), (count,)):
        raise InputError(f"{name} has shape {numbers.shape}, but X has {count:,} samples.")
    refuse_samples(np.abs(numbers) > _LARGEST_SQUARABLE, f"{name} is too large")
    return np.full(count, numbers)


def plain_outcome(y: Any, model_name: str) -> Array | pd.Series:
    """One known value a sample."""
    from sklearn.utils import column_or_1d  # slow to import, and reading files does not need it

    # Among text in a list, NumPy would turn a NaN into the label "nan".
    given = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if given.dtype.names:
        raise InputError(f"y is a survival outcome: use a Cox model, not a {model_name} one.")
    if given.ndim == 0 or given.shape[1:] not in ((), (1,)):
        raise InputError(f"y should be a 1d array, one value a sample, not of shape {given.shape}.")
    missing = pd.isna(given) | (y.mask if isinstance(y, np.ma.MaskedArray) else False)
    refuse_samples(missing, "y is missing (NaN)", sample_index(y))
    return y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)


def refuse_samples(faulty: Mask, fault: str, samples: pd.Index | None = None) -> None:
    """Raise an error that names the samples where `faulty` is True, if there are any."""
    if faulty.any():
        rows = np.flatnonzero(faulty)
        where = f"rows {list_some(rows)}" if samples is None else list_some(samples[rows])
        raise InputError(f"For {len(rows):,} of the samples {fault}: {where}.")


def sample_index(values: object) -> pd.Index | None:
    """The samples' labels, if the values carry any."""
    if isinstance(values, SurvivalArray):
        return values.samples
    if hasattr(values, "obs_names"):  # AnnData
        return values.obs_names
    return values.index if isinstance(values, pd.Series | pd.DataFrame) else None


def check_same_order(X: object, **others: object) -> None:
    """Rows are matched by position, so labelled inputs must not list the samples differently."""
    reference = sample_index(X)
    for name, other in others.items():
        index = sample_index(other)
        if reference is not None and index is not None and is_reordered(index, reference):
            remedy = f"Pass {name}.loc[X.index]."
            if isinstance(other, SurvivalArray):
                remedy = f"Build {name} from clinical.loc[X.index]."
            raise InputError(f"X and {name} list their samples in different orders. {remedy}")


def is_reordered(index: pd.Index, reference: pd.Index) -> bool:
    """Whether two pandas objects have some sample in different rows.

    Integers may be mere row numbers, so they count only where both hold the same ones.
    """
    if index.equals(reference) or len(index) != len(reference):
        return False
    if "i" in (index.dtype.kind, reference.dtype.kind):
        return set(index) == set(reference)
    known = set(reference)
    return any(a != b and a in known for a, b in zip(index, reference, strict=True))


def _field_names(y: Any) -> tuple[str, ...]:
    return getattr(getattr(y, "dtype", None), "names", None) or ()
