"""One page's stake in the shared jobs. The newest request wins: what it stops asking for, stops."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from factorscope_dashboard.cards import Answer
from factorscope_dashboard.serving.jobs import JOBS, Job, Watcher, Work


class Requests:
    def __init__(self, watcher: Watcher, visitor: str = "") -> None:
        self._watcher, self._visitor = watcher, visitor
        self._jobs: dict[Hashable, Job] = {}
        self._stopped: set[Hashable] = set()
        self._asked: dict[Hashable, tuple[Any, bool]] = {}  # key -> the job as it was then
        self._wishes: dict[Hashable, Work] = {}
        self._held = False

    @contextmanager
    def round(self, *, held: bool = False) -> Iterator[None]:
        """All that the page now wants. While a slider is `held`, nothing new starts."""
        self._asked, self._wishes, self._held = {}, {}, held
        try:
            yield
        finally:
            for key in self._jobs.keys() - self._asked.keys():
                JOBS.leave(self._jobs.pop(key), self._watcher)
            self._stopped &= self._asked.keys()
            JOBS.prefetch(self._watcher, {} if held or self._stopped else self._wishes)

    def ask(self, key: Hashable, work: Work, long: bool, after: Answer | None) -> Answer:
        job = self.find(key)
        if after and not after.done and not (job and job.done):
            return after.pending()
        if job is None and self._held:
            return Answer()
        job = self._jobs[key] = job or JOBS.watch(
            key, work, self._watcher, long=long, visitor=self._visitor
        )
        done, value = job.done, job.value  # in this order, since its thread goes on
        self._asked[key] = value, done
        if done:
            return Answer(None, "failed", job.error) if job.error else Answer(value, "done")
        return Answer(value, "stopped" if key in self._stopped else "computing")

    def find(self, key: Hashable) -> Job | None:
        return self._jobs.get(key) or JOBS.recall(key)

    def wish(self, key: Hashable, work: Work) -> None:
        self._wishes[key] = work

    def has_news(self) -> bool:
        """Whether any result has changed since it was asked for."""
        now = ((self._jobs[key], value, done) for key, (value, done) in self._asked.items())
        return any(job.value is not value or job.done != done for job, value, done in now)

    def cancel(self) -> None:
        """Leave the unfinished jobs. They go on only if another visitor wants them."""
        for key, job in self._jobs.items():
            if not job.done:
                JOBS.leave(job, self._watcher)
                self._jobs[key] = Job(key, value=job.value)
                self._stopped.add(key)

    def resume(self) -> None:
        """Ask afresh for what was cancelled or has failed."""
        self._jobs = {
            key: job
            for key, job in self._jobs.items()
            if key not in self._stopped and not job.error
        }
        self._stopped.clear()

    def status(self) -> dict[str, Any]:
        running = [
            job
            for key, job in self._jobs.items()
            if not self._asked[key][1] and key not in self._stopped
        ]
        if running:
            stage, done, total = next((j.progress for j in running if j.progress[0]), ("", 0, 0))
            return {"state": "computing", "stage": stage, "done": done, "total": total}
        if self._stopped:
            return {"state": "stopped"}
        error = next((job.error for job in self._jobs.values() if job.error), "")
        return {"state": "failed" if error else "done", "error": error}
