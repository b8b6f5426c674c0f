import os
import signal
import socket
import threading
import time
from contextlib import nullcontext

import numpy as np
import pytest
from joblib import parallel_config

import netpen
from netpen import InputError
from netpen.cli import main
from netpen.cluster import dask_cluster
from netpen.parallel import run_tasks, stop_if_cancelled
from tests.analysis.cohorts import cohort
from tests.io.samples import StudyFiles


def test_results_keep_the_order_of_the_tasks():
    assert run_tasks(pow, range(20), shared=(2,), n_jobs=2) == [2**k for k in range(20)]


def test_an_error_in_one_task_ends_the_others():
    def task(number):
        while number:
            stop_if_cancelled()
            time.sleep(0.001)
        raise InputError("the first task")

    with pytest.raises(InputError, match="the first task"):
        run_tasks(task, range(4), n_jobs=2)


@pytest.mark.parametrize("config", [{"n_jobs": 1}, {"backend": "sequential"}], ids=str)
@pytest.mark.parametrize("in_process", [False, True])
def test_joblibs_setting_of_one_thread_is_followed(config, in_process):
    with parallel_config(**config):
        threads = run_tasks(lambda _: threading.get_ident(), range(6), in_process=in_process)
    assert set(threads) == {threading.get_ident()}


@pytest.mark.parametrize(("setting", "given"), [(3, None), (1, 3)])
def test_joblibs_number_of_threads_is_the_default(setting, given):
    all_running = threading.Barrier(3)
    with parallel_config(n_jobs=setting):
        arrivals = run_tasks(lambda _: all_running.wait(30), range(3), n_jobs=given)
    assert sorted(arrivals) == [0, 1, 2]


def test_joblibs_processes_take_all_tasks_that_may_leave():
    with parallel_config(backend="loky", n_jobs=2):
        assert os.getpid() not in run_tasks(lambda _: os.getpid(), range(2))
        assert set(run_tasks(lambda _: os.getpid(), range(2), in_process=True)) == {os.getpid()}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("wakes_main_thread", [True, False])
def test_ctrl_c_ends_the_running_tasks_and_starts_no_more(wakes_main_thread):
    both_running, started, stopped = threading.Barrier(2), [], threading.Semaphore(0)

    def endless(number):
        started.append(number)
        if number < 2 and both_running.wait(30) == 0:
            # A signal that another thread receives is like one that comes just before a wait.
            time.sleep(0.05)
            receiver = threading.main_thread() if wakes_main_thread else threading.current_thread()
            signal.pthread_kill(receiver.ident, signal.SIGINT)
        try:
            while True:
                stop_if_cancelled()
                time.sleep(0.005)
        finally:
            stopped.release()

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_tasks(endless, range(100), n_jobs=2)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert stopped.acquire(timeout=30)
    assert stopped.acquire(timeout=30)
    assert len(started) == 2


def local_cluster(**shape):
    """A scheduler and workers of our own, on loopback."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(
        threads_per_worker=1, scheduler_kwargs=scheduler, **options | shape
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(n_workers=2) as started:
        yield started


def test_a_cluster_with_one_thread_runs_the_tasks():
    with (
        local_cluster(n_workers=1, processes=False, protocol="tcp://") as small,
        dask_cluster(small.scheduler_address) as client,
    ):
        assert run_tasks(pow, range(5), shared=(2,)) == [1, 2, 4, 8, 16]
        assert sum(finished_tasks(client).values()) >= 5


def analyses(data):
    model = netpen.NetworkCoxCV(n_alphas=8, cv=3, **data.options).fit(data.X, data.y)
    evaluation = netpen.evaluate(model, data.X, data.y, cv=3)
    return [
        netpen.stability_selection(model, data.X, data.y, n_subsamples=20).probabilities,
        evaluation.predictions.iloc[:, 1:].to_numpy(dtype=float),
        netpen.smoothness_test(data.X, data.y, family="cox", **data.options).null,
        netpen.validate(model, data.X, data.y, n_random=100).random_signatures.scores,
    ]


def finished_tasks(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_a_cluster_gives_the_result_of_threads(cluster):
    data = cohort()
    expected = analyses(data)
    with dask_cluster(cluster.scheduler_address) as client:
        results = analyses(data)
        assert sum(finished_tasks(client).values()) > 40
    for result, reference in zip(results, expected, strict=True):
        assert np.array_equal(result, reference)


def test_a_cluster_gives_the_bayesian_result_of_threads(cluster):
    def results():
        model = netpen.NetworkCoxBayes(max_sweeps=200, **data.options).fit(data.X, data.y)
        scores = netpen.evaluate(model, data.X, data.y, cv=3, baselines=[]).predictions["model"]
        stability = netpen.stability_selection(model, data.X, data.y, n_subsamples=10)
        return np.concatenate([model.probabilities_, scores, stability.probabilities])

    data = cohort()
    expected = results()
    with dask_cluster(cluster.scheduler_address) as client:
        before = sum(finished_tasks(client).values())
        assert np.array_equal(results(), expected)
        assert sum(finished_tasks(client).values()) > before + 10


def test_the_command_line_gives_the_files_of_threads(cluster, tmp_path):
    def fit(out, *more):
        options = "--time time --event event --stability --evaluate --folds 3 --penalty lnet"
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["fit", *StudyFiles(tmp_path).flags(), *options.split(), *more, "--out", str(out)])
        return {file.name: file.read_bytes() for file in out.rglob("*.*")}

    ours = fit(tmp_path / "threads", "--jobs", "1")
    with dask_cluster(cluster.scheduler_address) as client:
        before = sum(finished_tasks(client).values())
    theirs = fit(tmp_path / "dask", "--jobs", "1", "--scheduler", cluster.scheduler_address)
    with dask_cluster(cluster.scheduler_address) as client:
        assert sum(finished_tasks(client).values()) > before + 100
    assert [name for name in ours if ours[name] != theirs[name]] == ["summary.json"]


def test_shared_data_is_unpacked_once_a_worker(cluster, tmp_path):
    log = tmp_path / "unpacked"

    class Noted:
        def __reduce__(self):
            return os.open, (str(log), os.O_CREAT | os.O_WRONLY)

    def task(descriptor, number):
        time.sleep(0.05)
        return os.getpid(), descriptor

    with dask_cluster(cluster.scheduler_address):
        copies = set(run_tasks(task, range(30), shared=(Noted(),)))
    # Each unpacking opens the file anew, so a second one in a process has another descriptor.
    assert len(copies) == len({process for process, _ in copies}) == 2
    assert os.getpid() not in {process for process, _ in copies}


def test_a_worker_killed_midway_changes_nothing(cluster, monkeypatch):
    data = cohort()
    model = netpen.NetworkCox(**data.options)
    options = {"alphas": np.geomspace(0.5, 0.01, 30), "n_subsamples": 200, "progress": True}
    expected = netpen.stability_selection(model, data.X, data.y, **options)
    with dask_cluster(cluster.scheduler_address) as client:
        victim, results, left = min(client.run(os.getpid).values()), [], []

        def count_and_kill(steps):
            results.append(steps)
            if len(results) == 10:
                left.append(200 + 1 + before - sum(finished_tasks(client).values()))
                os.kill(victim, signal.SIGKILL if os.name == "posix" else signal.SIGTERM)

        before = sum(finished_tasks(client).values())
        monkeypatch.setattr("netpen.parallel.progress_bar", lambda *_: nullcontext(count_and_kill))
        result = netpen.stability_selection(model, data.X, data.y, **options)
        assert victim not in client.run(os.getpid).values()
    assert left[0] > 0
    assert np.array_equal(result.counts, expected.counts)


def test_an_input_error_on_a_worker_comes_back_as_one(cluster):
    def task(number):
        raise InputError("bad fold")

    with dask_cluster(cluster.scheduler_address), pytest.raises(InputError, match="bad fold"):
        run_tasks(task, range(3))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("netpen.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), dask_cluster(address):
            pass
