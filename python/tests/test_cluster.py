"""A real scheduler and two worker processes, on loopback."""

import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster

import bregman


@pytest.fixture(scope="module")
def client():
    where = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **where)
    with cluster, Client(cluster) as client:
        yield client


def assert_same(ours, theirs):
    assert ours.arrays.keys() == theirs.arrays.keys() and repr(ours) == repr(theirs)
    assert all(
        ours.arrays[k].tobytes() == theirs.arrays[k].tobytes() for k in ours.arrays
    )


def batches_done(client):
    count = lambda dask_worker: dask_worker.state.executed_count
    return np.array(list(client.run(count).values()))


def test_resamples_have_the_local_bits(client, survey):
    options, before = {"l2": 1, "bootstrap": 60, "stability": 20}, batches_done(client)
    assert_same(
        bregman.fit(survey, client=client, **options), bregman.fit(survey, **options)
    )
    assert (batches_done(client) > before + 1).all()


def test_permutations_have_the_local_bits(client, examples):
    options = {"by": "tired", "permutations": 40, "l2": 1}
    ours = bregman.difference(examples / "survey.csv", client=client, **options)
    assert ours.table().equals(
        bregman.difference(examples / "survey.csv", **options).table()
    )


@pytest.mark.parametrize("edges_only", [False, True])
def test_ranges_of_sites_have_the_local_bits(client, edges_only):
    letters = np.random.default_rng(0).choice(list("ACDEFGHIKLMNPQRSTVWY"), (60, 20))
    rows, options = (
        ["".join(row) for row in letters],
        {"nodewise": True, "edges_only": edges_only},
    )
    assert_same(
        bregman.fit(rows, client=client, **options), bregman.fit(rows, **options)
    )


def test_a_job_with_nothing_to_spread_says_so(client, survey):
    with pytest.warns(bregman.Notice, match="not used"):
        bregman.fit(survey, l2=1, client=client)


def test_an_exception_cancels_the_batches(client, survey):
    def stop(task, done, total):
        if task == "resampling":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bregman.fit(survey, l2=1, bootstrap=10**6, client=client, progress=stop)
    assert client.submit(abs, -1).result(timeout=60) == 1


def test_a_killed_worker_changes_nothing(client, survey):
    victims, options = (
        list(client.run(os.getpid).values())[:1],
        {"l2": 1, "bootstrap": 600},
    )

    def kill(task, done, total):
        if task == "resampling" and victims and done < total:
            os.kill(victims.pop(), signal.SIGKILL)

    ours = bregman.fit(survey, client=client, progress=kill, **options)
    assert not victims
    assert_same(ours, bregman.fit(survey, **options))
