"""Connecting to a Dask cluster, and sending it the data once."""

import pickle
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from joblib import parallel_config

from netpen.errors import InputError

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Parcel:
    """What all tasks share, packed once here and unpacked once in each worker process."""

    def __init__(self, packed: bytes) -> None:
        self._packed, self._lock = packed, threading.Lock()
        self._contents: Sequence[Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self._packed,)

    def __sizeof__(self) -> int:
        return len(self._packed)

    def open(self) -> Sequence[Any]:
        with self._lock:
            if self._contents is None:
                self._contents = pickle.loads(self._packed)
            return self._contents


def pack(shared: Sequence[Any]) -> Parcel:
    return Parcel(pickle.dumps(tuple(shared)))


def send(shared: Sequence[Any], client: Any) -> Any:
    """The future of the parcel on a Dask cluster.

    It is the result of a task rather than scattered data, so the scheduler can make it again if
    every worker that holds it is lost.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(Parcel, pickle.dumps(tuple(shared)), pure=False)


@contextmanager
def dask_cluster(address: str) -> Iterator[Any]:
    """Within the block, resampling runs on the Dask scheduler at `address`. Yields the client.

    The data travels to the cluster, and every worker needs this version of netpen.

    Parameters
    ----------
    address : str
        As ``dask scheduler`` prints it.

    Examples
    --------
    >>> with netpen.dask_cluster("tcp://127.0.0.1:8786"):  # doctest: +SKIP
    ...     evaluation = netpen.evaluate(model, X, y)
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install netpen with its extra, [dask].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        _check_workers(client, address)
        with parallel_config(backend="dask", client=client):
            yield client


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The scheduler at {address} has no worker. Start some with `dask worker {address}`."
        ) from None
    ours = version("netpen")
    for worker, theirs in client.run(version, "netpen", on_error="return").items():
        if theirs != ours:
            found = f"netpen {theirs}" if isinstance(theirs, str) else "no netpen"
            raise InputError(f"The worker {worker} has {found}. Install netpen {ours} there.")
