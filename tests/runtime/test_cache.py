import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from scipy import sparse

from factorscope.runtime import archive
from factorscope.runtime.cache import StageCache, content_key


@pytest.fixture
def cache(tmp_path):
    return StageCache(tmp_path)


def test_a_tree_comes_back_as_it_was(cache):
    tree = {(1, "a"): [None, 0.1, "arrêt", np.arange(3, dtype="u2"), sparse.csr_array(np.eye(2))]}
    cache.put("tree", tree)
    *plain, array, matrix = cache.get("tree")[1, "a"]
    assert plain == [None, 0.1, "arrêt"]
    assert (array.dtype, list(array)) == (np.uint16, [0, 1, 2])
    np.testing.assert_array_equal(matrix.toarray(), np.eye(2))


def test_keys_see_every_element_the_shape_and_the_settings():
    large = np.zeros(300_000)
    changed = large.copy()
    changed[123_457] = 1
    inputs = [(1, large), (1, changed), (1, large.reshape(3, -1)), (2, large)]
    assert len({content_key("stage", *arguments) for arguments in inputs}) == 4


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-40], lambda b: b"", lambda b: b[:999] + b"x" + b[1000:]]
)
def test_a_damaged_entry_is_computed_again(cache, damage):
    cache.put("key", np.zeros(1000))
    [path] = cache.folder.glob("*.npz")
    path.write_bytes(damage(path.read_bytes()))
    assert list(cache.remember_each({"key": 7}, iter)) == [7]
    assert cache.remember("key", lambda: 8) == 7


def test_a_full_disk_loses_no_result_and_leaves_no_entry(cache, monkeypatch):
    def fail(file, value):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(archive, "write", fail)
    assert cache.remember("key", lambda: 5) == 5
    assert cache.size() == 0


def test_the_least_recently_used_entries_go_first(tmp_path):
    cache = StageCache(tmp_path, max_bytes=26_000)
    for age, key in enumerate("abc"):
        cache.put(key, np.zeros(1000))
        os.utime(cache.folder / f"{key}.npz", (age, age))
    cache.get("a")
    cache.compartment("upload").put("d", np.zeros(1000))
    assert [key in cache for key in "abc"] == [True, False, True]
    assert cache.size() <= 26_000
    assert cache.folder.stat().st_mode & 0o077 == 0


def test_of_many_threads_one_computes(cache):
    calls, together = [], Barrier(8)

    def ask(_):
        together.wait()
        return cache.remember("key", lambda: calls.append(1) or np.ones(10**6)).sum()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(ask, range(8))) == {10**6}
    assert calls == [1]


def test_processes_share_a_key_and_a_killed_one_frees_it(cache, tmp_path):
    def start(computation):
        program = (
            "import os, sys, time, pathlib; from factorscope.runtime.cache import StageCache;"
            f"print(StageCache(pathlib.Path(sys.argv[1])).remember('key', lambda: {computation}))"
        )
        arguments = [sys.executable, "-uc", program, tmp_path]
        return subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True)

    with start("print('holding') or time.sleep(600)") as holder:
        assert holder.stdout.readline() == "holding\n"
        waiters = [start("os.getpid()") for _ in range(2)]
        holder.kill()
    answers = {int(waiter.communicate(timeout=60)[0]) for waiter in waiters}
    assert answers == {cache.get("key")} <= {waiter.pid for waiter in waiters}
