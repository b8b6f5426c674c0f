import os
import signal
import socket
import threading
import time
from contextlib import nullcontext

import numpy as np
import pytest

import netpen
from netpen import InputError
from netpen.cli import main
from netpen.cluster import dask_cluster
from netpen.parallel import run_tasks, stop_if_cancelled, take_turns
from tests.analysis.cohorts import cohort
from tests.io.samples import StudyFiles


def test_results_keep_the_order_of_the_tasks():
    assert run_tasks(pow, range(20), shared=(2,), n_jobs=2) == [2**k for k in range(20)]


@pytest.mark.parametrize("n_jobs", [1, 2, 3])
def test_tasks_that_take_turns_give_their_return_values_in_order(n_jobs):
    def total(count):
        for _ in range(count):
            yield
        return -count

    assert take_turns(total, range(8), n_jobs) == [-k for k in range(8)]
    assert take_turns(abs, range(-3, 1), n_jobs) == [3, 2, 1, 0]


def test_an_error_in_one_turn_ends_the_other_tasks():
    def task(number):
        while number:
            stop_if_cancelled()
            yield
        raise InputError("the first task")

    with pytest.raises(InputError, match="the first task"):
        take_turns(task, range(4), 2)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("run", [run_tasks, take_turns])
def test_ctrl_c_ends_the_running_tasks_and_starts_no_more(run):
    both_running, started, stopped = threading.Barrier(2), [], threading.Semaphore(0)

    def endless(number):
        started.append(number)
        if number < 2 and both_running.wait(30) == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        try:
            while True:
                stop_if_cancelled()
                time.sleep(0.005)
        finally:
            stopped.release()

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run(endless, range(100), n_jobs=2)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert stopped.acquire(timeout=30)
    assert stopped.acquire(timeout=30)
    assert len(started) <= 4


@pytest.fixture(scope="module")
def cluster():
    """A scheduler and two worker processes of our own, on loopback."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **options
    ) as started:
        yield started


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


def test_the_command_line_gives_the_files_of_threads(cluster, tmp_path):
    def fit(out, *more):
        options = "--time time --event event --stability --evaluate --folds 3 --penalty lnet"
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["fit", *StudyFiles(tmp_path).flags(), *options.split(), *more, "--out", str(out)])
        return {file.name: file.read_bytes() for file in out.iterdir()}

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
