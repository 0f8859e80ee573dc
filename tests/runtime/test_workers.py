from threading import Event, get_ident

import pytest
from threadpoolctl import threadpool_info

from factorscope import InputError, parallel
from factorscope.runtime.progress import checkpoint
from factorscope.runtime.workers import thread_map


def test_results_keep_their_order_and_nested_maps_stay_on_their_thread():
    def work(item):
        return item, set(thread_map(lambda _: get_ident(), range(5))) == {get_ident()}

    with parallel(4):
        assert list(thread_map(work, range(50))) == [(item, True) for item in range(50)]


def test_a_failure_stops_the_other_workers():
    started = Event()

    def work(item):
        if item == 0:
            started.wait()
            raise KeyError
        started.set()
        while True:
            checkpoint()

    with parallel(2), pytest.raises(KeyError):
        list(thread_map(work, range(10)))


def test_the_users_blas_threads_are_given_back():
    def blas_threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with parallel():
        pass
    before = blas_threads()
    with parallel(), parallel(1):
        assert 1 in blas_threads()
    assert blas_threads() == before


def test_zero_jobs_are_refused():
    with pytest.raises(InputError, match="jobs"), parallel(0):
        pass
