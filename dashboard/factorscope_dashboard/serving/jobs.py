"""Work off the event loop, shared between visitors.

There is one job per key, and it stops when nobody watches it. A job starts at once on a thread of
its own, and queues for the cores only when it first misses the stage cache. So what is cached
never waits behind what is not.
"""

import logging
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field
from threading import Event, Lock, RLock, Thread
from typing import Any

from factorscope.errors import InputError
from factorscope.runtime.cache import StageCache
from factorscope.runtime.progress import Cancelled, cancellable, checkpoint, listening
from factorscope_dashboard.serving.memory import Memory, bytes_in
from factorscope_dashboard.serving.slots import Slots

Work = Callable[[], Any]
Watcher = Callable[[bool], None]  # true for a result, false for mere progress

RESULT_BYTES, WORKSPACE_BYTES = 256 * 2**20, 512 * 2**20
LONG_JOBS, SHORT_JOBS = 2, 3  # that compute at a time, each kind in its own queue
SETTLE_SECONDS = 0.12  # lets a repeating key move on before anything is computed
WAITING = "Waiting for other work to end"

log = logging.getLogger("factorscope")
_take_slot: ContextVar[Callable[[], None] | None] = ContextVar("take_slot", default=None)
_publish: ContextVar[Callable[[Any], None]] = ContextVar("publish", default=lambda value: None)


def publish(partial_result: Any) -> None:
    """From inside a job: show its watchers the result so far, as a new object each time."""
    _publish.get()(partial_result)


def sentence_for(error: Exception) -> str:
    """What a visitor reads. The details of a fault of ours go to the log alone."""
    if isinstance(error, InputError):
        return str(error)
    log.error("A computation failed", exc_info=error)
    return f"This computation failed ({type(error).__name__}): see the server's log."


class QueueingCache(StageCache):
    """The stage cache for jobs. A slot is taken before any lock, so the two cannot deadlock."""

    def compartment(self, name: str) -> StageCache:
        part = copy(self)
        part.folder = super().compartment(name).folder
        return part

    @contextmanager
    def lock(self, key: str) -> Iterator[None]:
        if take_slot := _take_slot.get():
            take_slot()
        with super().lock(key):
            yield


@dataclass(eq=False)
class Job:
    key: Hashable
    long: bool = False
    value: Any = None  # the fullest result so far
    done: bool = False
    error: str = ""
    progress: tuple[str, int, int] = ("", 0, 0)
    watchers: dict[Watcher, str] = field(default_factory=dict)  # with the visitor of each
    stop: Event = field(default_factory=Event)

    def visitors(self) -> list[str]:
        """Those to whom `Slots` may charge this job. A prefetch goes under the empty name."""
        return list(self.watchers.values()) or [""]


class Jobs:
    def __init__(self) -> None:
        self.workspace = Memory(WORKSPACE_BYTES)  # for bulky things that several jobs read
        self._lock = RLock()
        self._running: dict[Hashable, Job] = {}
        self._finished = Memory(RESULT_BYTES)
        self._prefetches: dict[Watcher, dict[Hashable, Work]] = {}
        self._slots = {True: Slots(LONG_JOBS), False: Slots(SHORT_JOBS)}  # by `Job.long`
        self.shared = False

    def share(self) -> None:
        """From now on jobs are held to `limits`, and no visitor gets every slot."""
        self.shared = True
        for slots in self._slots.values():
            slots.per_visitor = slots.total - 1

    def recall(self, key: Hashable) -> Job | None:
        job: Job | None = self._finished.get(key)
        return job

    def watch(
        self, key: Hashable, work: Work, watcher: Watcher, *, long: bool = False, visitor: str = ""
    ) -> Job:
        """Recall, join or start a job. `watcher` is called from its threads at any news."""
        with self._lock:
            if job := self.recall(key):
                return job
            job = self._running.get(key) or self._start(Job(key, long), work)
            job.watchers[watcher] = visitor
            return job

    def leave(self, job: Job, watcher: Watcher) -> None:
        with self._lock:
            job.watchers.pop(watcher, None)
            if not job.watchers:
                self._stop(job)

    def prefetch(self, watcher: Watcher, works: dict[Hashable, Work]) -> None:
        """Replace what `watcher` would like computed while nothing else runs."""
        with self._lock:
            self._prefetches.pop(watcher, None)
            if works:
                self._prefetches[watcher] = dict(works)
            self._prefetch_if_idle()

    def forget(self, name: str) -> None:
        """Stop and drop all whose key mentions `name`, such as a deleted upload's."""
        with self._lock:
            self._finished.forget(name)
            self.workspace.forget(name)
            for works in self._prefetches.values():
                for key in [key for key in works if name in repr(key)]:
                    del works[key]
            for job in list(self._running.values()):
                if name in repr(job.key):
                    job.error = "Its data has been deleted."
                    self._stop(job)

    def _start(self, job: Job, work: Work) -> Job:
        self._running[job.key] = job
        Thread(target=self._run, args=(job, work), name="factorscope-job", daemon=True).start()
        return job

    def _stop(self, job: Job) -> None:
        job.stop.set()
        if self._running.get(job.key) is job:
            del self._running[job.key]

    def _prefetch_if_idle(self) -> None:
        for works in reversed(self._prefetches.values()):
            while works and not self._running:
                key = next(iter(works))
                work = works.pop(key)
                if not self.recall(key):
                    self._start(Job(key), work)

    def _run(self, job: Job, work: Work) -> None:
        def listen(stage: str, done: int, total: int) -> None:
            job.progress = stage, done, total
            self._notify(job, result=False)

        def show(partial_result: Any) -> None:
            job.value = partial_result
            self._notify(job)

        try:
            with cancellable(job.stop), listening(listen), self._slot_on_demand(job):
                _publish.set(show)
                job.value = work()
        except Cancelled:
            job.stop.set()
        except Exception as error:
            job.error = sentence_for(error)
        self._finish(job)

    def _finish(self, job: Job) -> None:
        size = bytes_in(job.value)
        with self._lock:
            job.done = bool(job.error) or not job.stop.is_set()
            self._stop(job)
            if job.done and not job.error:
                self._finished.keep(job.key, job, size)
            self._prefetch_if_idle()
        self._notify(job)
        job.watchers.clear()

    def _notify(self, job: Job, *, result: bool = True) -> None:
        with self._lock:
            watchers = list(job.watchers)
        for watcher in watchers:
            try:
                watcher(result)
            except Exception:  # one broken page must not stop the job, or the others' news
                log.exception("A page failed to take a job's news")

    @contextmanager
    def _slot_on_demand(self, job: Job) -> Iterator[None]:
        """In this block, the job's first `QueueingCache.lock` waits for a slot."""
        slots = self._slots[job.long]
        asking, taken = Lock(), Event()

        def take() -> None:
            with asking:  # a job's worker threads share its slot
                if taken.is_set():
                    return
                job.stop.wait(0 if job.long else SETTLE_SECONDS)
                checkpoint()
                self._stop_prefetching(but=job)
                while not slots.acquire(job, job.visitors, timeout=0.1):
                    checkpoint()
                    if job.progress[0] != WAITING:
                        job.progress = WAITING, 0, 0
                        self._notify(job, result=False)
                if job.progress[0] == WAITING:
                    job.progress = "", 0, 0
                    self._notify(job, result=False)
                taken.set()

        _take_slot.set(take)
        try:
            yield
        finally:
            slots.release(job)

    def _stop_prefetching(self, but: Job) -> None:
        with self._lock:
            for job in list(self._running.values()):
                if job is not but and not job.watchers:
                    self._stop(job)


JOBS = Jobs()
