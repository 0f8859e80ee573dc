"""A real scheduler and two worker processes, on loopback."""

import os
import signal

import numpy as np
import pytest
from distributed import LocalCluster

from factorscope import ThemeExperiment, parallel
from factorscope.runtime.cache import StageCache


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **options) as cluster:
        yield cluster


def test_results_equal_local_ones_also_when_a_worker_is_killed(
    cluster, experiment, corpus, settings, tmp_path
):
    victims = [next(iter(cluster.workers.values())).pid]

    def kill_a_worker(curve):
        while victims:
            os.kill(victims.pop(), signal.SIGKILL)

    remote = ThemeExperiment(corpus, settings, StageCache(tmp_path))
    with parallel(scheduler=cluster.scheduler_address):
        curve = remote.sweep.curve(kill_a_worker)
        table = remote.table([4], [10, 20])
    assert not victims
    assert any("payload" in name for name in cluster.scheduler.task_prefixes)
    np.testing.assert_array_equal(curve.test, experiment.sweep.curve().test)
    for cell, local in experiment.table([4], [10, 20]).items():
        np.testing.assert_array_equal(table[cell].log_probabilities, local.log_probabilities)
