"""Running independent fits side by side, with a progress bar."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import Progress
from threadpoolctl import ThreadpoolController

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


@contextmanager
def progress_bar(label: str | None, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on standard error. Without a label there is no bar."""
    if label is None:
        yield lambda steps: None
        return
    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task(label, total=total)
        yield lambda steps: bar.advance(task, steps)
        bar.update(task, completed=total)


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[Any],
    *,
    shared: Sequence[Any] = (),
    n_jobs: int | None = None,
    progress: str | None = None,
    share_memory: bool = False,
) -> list[Result]:
    """``[function(*shared, task) for task in tasks]`` through joblib, in threads by default.

    `n_jobs=None` uses every core, or one inside another task. `progress` labels a bar on
    standard error. `share_memory` keeps tasks that change shared state in this process.
    """
    outer = getattr(_worker, "cancellations", ())
    cancellation = _Cancellation()
    if n_jobs is None:
        n_jobs = 1 if outer else -1
    calls = (delayed(_run_task)((*outer, cancellation), function, *shared, task) for task in tasks)
    try:
        with one_blas_thread(), progress_bar(progress, len(tasks)) as advance:
            require = "sharedmem" if share_memory else None
            pool = Parallel(n_jobs, prefer="threads", require=require, return_as="generator")
            results = []
            for result in pool(calls):
                results.append(result)
                advance(1)
            return results
    finally:
        cancellation.requested = True
