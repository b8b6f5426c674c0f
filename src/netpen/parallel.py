"""Running independent fits side by side, in threads or on a cluster."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from netpen.cluster import Parcel, send
from netpen.progress import progress_bar

Result = TypeVar("Result")

_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit: Any = None
_worker = threading.local()


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the kernels call SciPy's BLAS, so it must be loaded by now)

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS on one thread: folds already fill the cores, and sums then round the same way.

    The limit is process-wide, so the first thread to enter sets it and the last one lifts it.
    """
    global _blas_users, _blas_limit
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit = _thread_pools().limit(limits=1, user_api="blas")
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.restore_original_limits()


class _Cancellation:
    """Tells the threads of one `run_tasks` call to stop. Other processes get an unset copy."""

    def __init__(self) -> None:
        self.requested = False


def stop_if_cancelled() -> None:
    """Called between the steps of a long fit, so that Ctrl-C also ends the worker threads."""
    if any(cancellation.requested for cancellation in getattr(_worker, "cancellations", ())):
        raise KeyboardInterrupt


def _run_task(
    cancellations: tuple[_Cancellation, ...], function: Callable[..., Result], *arguments: Any
) -> Result:
    outer = getattr(_worker, "cancellations", ())
    _worker.cancellations = cancellations
    try:
        return function(*arguments)
    finally:
        _worker.cancellations = outer


def _run_elsewhere(function: Callable[..., Result], parcel: Parcel, task: Any) -> Result:
    with one_blas_thread():
        return _run_task((_Cancellation(),), function, *parcel.open(), task)


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[Any],
    *,
    shared: Sequence[Any] = (),
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[Result]:
    """``[function(*shared, task) for task in tasks]`` through joblib, in threads by default.

    `n_jobs=None` uses every core, or one inside another task. `progress` labels a bar on
    standard error. Tasks follow `joblib.parallel_config`; `shared` goes to each Dask worker once.
    """
    outer = getattr(_worker, "cancellations", ())
    cancellation = _Cancellation()
    if n_jobs is None:
        n_jobs = 1 if outer else -1
    backend = get_active_backend(prefer="threads")[0]
    if outer or n_jobs == 1 or getattr(backend, "supports_sharedmem", False):
        call = partial(delayed(_run_task), (*outer, cancellation), function, *shared)
        options: dict[str, Any] = {"prefer": "threads", "require": "sharedmem"}
    else:
        call = partial(
            delayed(_run_elsewhere), function, send(shared, getattr(backend, "client", None))
        )
        options = {"batch_size": 1, "pre_dispatch": "all"}
    try:
        with one_blas_thread(), progress_bar(progress, len(tasks)) as advance:
            pool = Parallel(n_jobs, return_as="generator", **options)
            results = []
            for result in pool(map(call, tasks)):
                results.append(result)
                advance(1)
            return results
    finally:
        cancellation.requested = True


def take_turns(
    function: Callable[[Any], Any], tasks: Sequence[Any], n_jobs: int | None
) -> list[Any]:
    """``[function(task) for task in tasks]`` in threads, for short tasks that share their state.

    joblib looks for results every 10 ms, which is as long as many folds take. A generator function
    gives its return value, and near the end hands its thread on at each yield: five equal folds on
    two threads then take two and a half turns, not three.
    """
    outer, cancellation = getattr(_worker, "cancellations", ()), _Cancellation()
    count = 1 if n_jobs == 1 or (n_jobs is None and outer) else _thread_count(n_jobs)
    waiting = deque(enumerate(_steps(function, task) for task in tasks))
    results: list[Any] = [None] * len(tasks)

    def work() -> None:
        while not cancellation.requested:
            try:
                number, steps = waiting.popleft()
            except IndexError:
                return
            try:
                next(steps)
                while not 0 < len(waiting) < count:
                    next(steps)
            except StopIteration as end:
                results[number] = end.value
            else:
                waiting.append((number, steps))

    if min(count, len(tasks)) <= 1:
        _run_task((*outer, cancellation), work)
        return results
    with ThreadPoolExecutor(count) as pool:
        try:
            threads = [pool.submit(_run_task, (*outer, cancellation), work) for _ in range(count)]
            for thread in as_completed(threads):
                thread.result()
        finally:
            cancellation.requested = True
    return results


@cache
def _thread_count(n_jobs: int | None) -> int:
    with parallel_config(backend="threading"):
        return int(effective_n_jobs(n_jobs or -1))


def _steps(function: Callable[[Any], Any], task: Any) -> Generator[None, None, Any]:
    result = function(task)
    return (yield from result) if isinstance(result, Generator) else result
