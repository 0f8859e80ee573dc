"""The jobs that one page is waiting for. What it stops asking for, stops."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from factorscope_dashboard.serving.jobs import JOBS, Job, Watcher, Work

State = Literal["done", "computing", "stopped", "failed"]


@dataclass(frozen=True)
class Answer:
    """A job as it stands. Until it is done, `value` is a partial result or None."""

    value: Any = None
    state: State = "computing"
    error: str = ""

    @property
    def done(self) -> bool:
        return self.state == "done"

    def pending(self) -> "Answer":
        """The answer of work that cannot begin until this is done."""
        return Answer(None, self.state, self.error)

    def when(self, *others: "Answer") -> "Answer":
        """This answer once the others are done too; until then, the first that is pending."""
        return next((other.pending() for other in others if not other.done), self)


def in_turn(asks: Mapping[Any, Callable[..., Answer]], after: Answer, at_once: int = 1) -> Answer:
    """Call each `ask(after=)` so that they run in turn. The value holds those that are done."""
    values, waiting = {}, list[Answer]()
    for name, ask in asks.items():
        answer = ask(after=after if len(waiting) < at_once else waiting[0])
        if answer.done:
            values[name] = answer.value
        else:
            waiting.append(answer)
    return replace(waiting[0], value=values or None) if waiting else Answer(values, "done")


class Requests:
    def __init__(self, watcher: Watcher, visitor: str = "") -> None:
        self._watcher, self._visitor = watcher, visitor
        self._jobs: dict[Hashable, Job] = {}
        self._stopped: set[Hashable] = set()
        self._asked: dict[Hashable, tuple[Any, bool]] = {}  # key -> its value and `done` back then
        self._prefetches: dict[Hashable, Work] = {}
        self._open = self._held = False

    @contextmanager
    def round(self, *, held: bool = False) -> Iterator[None]:
        """Jobs not asked for in this block are left. While a slider is `held`, none starts."""
        self._asked, self._prefetches = {}, {}
        self._held = held
        self._open = True
        try:
            yield
        finally:
            self._open = False
            for key in self._jobs.keys() - self._asked.keys():
                JOBS.leave(self._jobs.pop(key), self._watcher)
            self._stopped &= self._asked.keys()
            JOBS.prefetch(self._watcher, {} if held or self._stopped else self._prefetches)

    def ask(self, key: Hashable, work: Work, long: bool, after: Answer | None) -> Answer:
        if not self._open:
            raise RuntimeError("Jobs are asked for in a page's `request`, not while it draws.")
        job = self.find(key)
        if after and not after.done and not (job and job.done):
            return after.pending()
        if job is None and self._held:
            return Answer()
        job = job or JOBS.watch(key, work, self._watcher, long=long, visitor=self._visitor)
        self._jobs[key] = job
        done, value = job.done, job.value  # in this order, since its thread goes on
        self._asked[key] = value, done
        if done:
            return Answer(None, "failed", job.error) if job.error else Answer(value, "done")
        return Answer(value, "stopped" if key in self._stopped else "computing")

    def find(self, key: Hashable) -> Job | None:
        return self._jobs.get(key) or JOBS.recall(key)

    def prefetch(self, key: Hashable, work: Work) -> None:
        self._prefetches[key] = work

    def has_news(self) -> bool:
        """Whether any result has changed since it was asked for."""
        for key, (value, done) in self._asked.items():
            job = self._jobs[key]
            if job.value is not value or job.done != done:
                return True
        return False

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

    def status(self, held: bool) -> dict[str, Any]:
        running = [
            job
            for key, job in self._jobs.items()
            if not self._asked[key][1] and key not in self._stopped
        ]
        if running:
            stage, done, total = next((j.progress for j in running if j.progress[0]), ("", 0, 0))
            return {"state": "computing", "stage": stage, "done": done, "total": total}
        if held:
            return {"state": "moving"}
        if self._stopped:
            return {"state": "stopped"}
        error = next((job.error for job in self._jobs.values() if job.error), "")
        return {"state": "failed" if error else "done", "error": error}
