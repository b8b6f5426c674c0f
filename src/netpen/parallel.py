"""Running independent fits side by side, in threads or on a cluster."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import Any

from joblib import Parallel, cpu_count, delayed
from joblib.parallel import SequentialBackend, get_active_backend
from threadpoolctl import ThreadpoolController

from netpen.cluster import Parcel, pack, send
from netpen.progress import progress_bar

_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit: Any = None
_worker = threading.local()
_core_count = cache(cpu_count)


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


def stop_if_cancelled() -> None:
    """Called between the steps of a long fit, so that Ctrl-C also ends the worker threads."""
    if any(cancellation.is_set() for cancellation in getattr(_worker, "cancellations", ())):
        raise KeyboardInterrupt


def is_in_task() -> bool:
    """Whether this thread is running one of the tasks of `run_tasks`, such as an outer fold."""
    return bool(getattr(_worker, "cancellations", ()))


def run_tasks[Result](
    function: Callable[..., Result],
    tasks: Sequence[Any],
    *,
    shared: Sequence[Any] = (),
    n_jobs: int | None = None,
    progress: str | None = None,
    in_process: bool = False,
) -> list[Result]:
    """``[function(*shared, task) for task in tasks]``, side by side.

    Tasks run in threads, unless `joblib.parallel_config` names another backend and they need not
    stay `in_process`. `shared` goes to each Dask worker once. `n_jobs=None` means one inside
    another task, else joblib's setting, else every core. `progress` labels a bar on standard error.
    """
    outer = getattr(_worker, "cancellations", ())
    if n_jobs is None:
        n_jobs = 1 if outer else get_active_backend()[1] or -1
    backend = get_active_backend(prefer="threads")[0]
    if outer or in_process or n_jobs == 1 or getattr(backend, "supports_sharedmem", False):
        count = 1 if isinstance(backend, SequentialBackend) else n_jobs
        stream = _in_threads(partial(function, *shared), tasks, count, outer)
    elif hasattr(backend, "client"):
        stream = _on_cluster(function, shared, tasks, backend.client)
    else:
        stream = _in_processes(function, shared, tasks, n_jobs)
    results = []
    with one_blas_thread(), progress_bar(progress, len(tasks)) as advance, closing(stream):
        for result in stream:
            results.append(result)
            advance(1)
    return results


def _in_threads[Result](
    function: Callable[[Any], Result],
    tasks: Sequence[Any],
    n_jobs: int,
    outer: tuple[threading.Event, ...],
) -> Generator[Result]:
    """joblib's own threads look for results every 10 ms, which is as long as many folds take."""
    cancellation = threading.Event()
    run = partial(_run_task, (*outer, cancellation), function)
    count = min(len(tasks), n_jobs if n_jobs > 0 else _core_count() + 1 + n_jobs)
    if count <= 1:
        yield from map(run, tasks)
        return
    with ThreadPoolExecutor(count) as pool:
        try:
            yield from _in_order([pool.submit(run, task) for task in tasks])
        finally:
            cancellation.set()


def _on_cluster[Result](
    function: Callable[..., Result], shared: Sequence[Any], tasks: Sequence[Any], client: Any
) -> Generator[Result]:
    """Not through joblib, which would keep the tasks here if the cluster had only one thread."""
    parcel, pool = send(shared, client), client.get_executor(pure=False)
    try:
        calls = (partial(_run_elsewhere, function, task) for task in tasks)
        yield from _in_order([pool.submit(call, parcel) for call in calls])
    finally:
        pool.shutdown(wait=False)


def _in_processes[Result](
    function: Callable[..., Result], shared: Sequence[Any], tasks: Sequence[Any], n_jobs: int
) -> Generator[Result]:
    can_stream = getattr(get_active_backend()[0], "supports_return_generator", False)
    pool, parcel = Parallel(n_jobs, return_as="generator" if can_stream else "list"), pack(shared)
    yield from pool(delayed(_run_elsewhere)(function, task, parcel) for task in tasks)


def _in_order[Result](futures: list[Future[Result]]) -> Iterator[Result]:
    for future in futures:
        # A wait with no end would sleep through a Ctrl-C that came just as it began.
        while not future.done():
            wait([future], timeout=0.1)
        yield future.result()


def _run_task[Result](
    cancellations: tuple[threading.Event, ...], function: Callable[[Any], Result], task: Any
) -> Result:
    outer = getattr(_worker, "cancellations", ())
    _worker.cancellations = cancellations
    try:
        stop_if_cancelled()
        return function(task)
    finally:
        _worker.cancellations = outer


def _run_elsewhere[Result](function: Callable[..., Result], task: Any, parcel: Parcel) -> Result:
    with one_blas_thread():
        return _run_task((threading.Event(),), partial(function, *parcel.open()), task)
