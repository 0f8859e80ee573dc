"""The one seam through which work goes parallel: threads by default, or a Dask cluster.

BLAS keeps to one thread while our work runs. Blocks are then summed in a fixed order, so results
do not depend on the number of workers, and concurrent jobs do not spin against each other.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event, Lock
from typing import Any, TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from factorscope.errors import InputError, require_count, require_range
from factorscope.runtime.progress import cancellable, checkpoint, progress_bar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_JOBS = 1024

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_client: ContextVar[Any] = ContextVar("client", default=None)


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy's own BLAS must be loaded to be found

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """The BLAS limit is global: the first job in sets it and the last one out restores it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_blas().limit(limits=1))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


serial_blas = _SerialBlas()


@contextmanager
def parallel(n_jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """A `with` block that chooses where work runs. The choice changes no result.

    Work that takes over a second shows its progress in a terminal or notebook.

    Parameters
    ----------
    n_jobs : int, optional
        Threads; -1 is all cores. None keeps an enclosing block's choice, or else takes all cores.
    scheduler : str, optional
        The address of a Dask scheduler.

    Examples
    --------
    >>> from factorscope import det_curve, parallel
    >>> with parallel(n_jobs=1):
    ...     det_curve([2, 3], [0, 1]).eer
    0.0
    """
    with ExitStack() as stack:
        stack.enter_context(serial_blas)
        stack.enter_context(progress_bar())
        if n_jobs is not None:
            n_jobs = require_count("The number of jobs", n_jobs, -MAX_JOBS, MAX_JOBS)
            require_range("The number of jobs", abs(n_jobs), 1, MAX_JOBS)
            stack.callback(_jobs.reset, _jobs.set(effective_n_jobs(n_jobs)))
        if scheduler is not None:
            stack.callback(_client.reset, _client.set(stack.enter_context(_connect(scheduler))))
        yield


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask: run pip install ".[dask]" in a clone.') from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error


@cache
def _all_cores() -> int:
    return int(effective_n_jobs(-1))


def thread_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on this machine's threads: in order, a few items ahead. Nested calls run inline."""
    items = list(items)
    threads = min(_jobs.get() or _all_cores(), len(items))
    with serial_blas:
        if threads <= 1:
            for item in items:
                checkpoint()
                yield work(item)
            return
        stop = Event()

        def run(item: Item) -> Result:
            _jobs.set(1)
            with cancellable(stop):
                checkpoint()
                return work(item)

        with ThreadPoolExecutor(threads, "factorscope") as pool:
            pending: deque[Future[Result]] = deque()
            try:
                for item in items:
                    pending.append(pool.submit(copy_context().run, run, item))
                    if len(pending) > 2 * threads:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                stop.set()


def distribute(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`thread_map`, or the same on the cluster if there is one.

    `work` must pickle and carry its own data: a `functools.partial` of a module's function.
    """
    client = _client.get()
    if client is None:
        yield from thread_map(work, items)
        return
    from dask.delayed import delayed

    # A task rather than scattered data, so that the scheduler can remake it if a worker dies.
    shared = client.compute(delayed(_Payload(work), traverse=False))
    futures = deque(client.submit(_run_payload, shared, _Payload(i), pure=False) for i in items)
    try:
        while futures:
            try:
                result = futures[0].result(timeout=0.5)
            except TimeoutError:
                checkpoint()
                continue
            futures.popleft()
            yield result
    finally:
        client.cancel([shared, *futures])


class _Payload:
    """Hides a value from Dask, which would search tuples and dataclasses for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _run_payload(work: _Payload, item: _Payload) -> Any:
    with parallel(1):
        return work.value(item.value)
