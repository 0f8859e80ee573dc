"""The queue for the cores, in which visitors take turns."""

from collections.abc import Callable, Hashable, Iterable
from itertools import count
from threading import Condition

Visitors = Callable[[], Iterable[str]]  # who wants a job: it changes while the job waits


class Slots:
    """A free slot goes to the visitor who holds fewest, and then to the one served longest ago."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.per_visitor = total
        self._changed = Condition()
        self._waiting: dict[Hashable, Visitors] = {}  # oldest job first
        self._holders: dict[Hashable, str] = {}
        self._last_turn: dict[str, int] = {}
        self._turns = count()

    def acquire(self, job: Hashable, visitors: Visitors, timeout: float) -> bool:
        """Whether it is `job`'s turn. If not, it keeps its place until `release`."""
        with self._changed:
            self._waiting.setdefault(job, visitors)
            self._hand_out()
            return self._changed.wait_for(lambda: job in self._holders, timeout)

    def release(self, job: Hashable) -> None:
        """Give up a slot, or a place in the queue."""
        with self._changed:
            self._waiting.pop(job, None)
            self._holders.pop(job, None)
            self._hand_out()
            if not self._holders:
                self._last_turn.clear()

    def _held_by(self, visitor: str) -> int:
        return list(self._holders.values()).count(visitor)

    def _hand_out(self) -> None:
        while len(self._holders) < self.total:
            claims = [
                (job, visitor)
                for job, visitors in self._waiting.items()
                for visitor in visitors()
                if job not in self._holders and self._held_by(visitor) < self.per_visitor
            ]
            if not claims:
                return
            job, visitor = min(claims, key=lambda claim: self._rank(claim[1]))
            self._holders[job], self._last_turn[visitor] = visitor, next(self._turns)
            self._changed.notify_all()

    def _rank(self, visitor: str) -> tuple[int, int]:
        return self._held_by(visitor), self._last_turn.get(visitor, -1)
