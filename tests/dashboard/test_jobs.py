"""The job machinery, without a browser."""

import uuid
from functools import partial
from queue import Queue
from threading import Event

import pytest

from factorscope.runtime.progress import Cancelled, checkpoint
from factorscope_dashboard import asking
from factorscope_dashboard.asking import Requests
from factorscope_dashboard.serving import jobs
from factorscope_dashboard.serving.jobs import Jobs, QueueingCache
from factorscope_dashboard.serving.memory import Memory

PATIENCE = 60


class Stage:
    """A cached computation that runs until it is released."""

    def __init__(self, released=False):
        self.key, self.runs = uuid.uuid4().hex, 0
        self.started, self.released, self.cancelled = Event(), Event(), Event()
        if released:
            self.released.set()

    def __call__(self):
        return QueueingCache().remember(self.key, self._compute)

    def _compute(self):
        self.runs += 1
        self.started.set()
        try:
            while not self.released.wait(0.005):
                checkpoint()
        except Cancelled:
            self.cancelled.set()
            raise
        return self.key


class Visitor:
    def __init__(self):
        self.news = Queue()
        self.requests = Requests(lambda result: self.news.put(result))

    def want(self, *stages, long=False, held=False, wishes=()):
        with self.requests.round(held=held):
            for stage in wishes:
                self.requests.wish(stage.key, stage)
            return [self.requests.ask(stage.key, stage, long, None) for stage in stages]

    def get(self, stage, **options):
        while (answer := self.want(stage, **options)[0]).state == "computing":
            self.news.get(timeout=PATIENCE)
        return answer


@pytest.fixture(autouse=True)
def fresh_jobs(monkeypatch):
    monkeypatch.setattr(asking, "JOBS", made := Jobs())
    yield made
    made.forget("")


def test_thirty_visitors_share_one_computation():
    stage, visitors = Stage(), [Visitor() for _ in range(30)]
    for visitor in visitors:
        visitor.want(stage)
    stage.released.set()
    assert {visitor.get(stage).value for visitor in visitors} == {stage.key}
    assert stage.runs == 1


def test_the_newest_request_stops_the_one_before():
    old, new, visitor = Stage(), Stage(released=True), Visitor()
    visitor.want(old)
    assert old.started.wait(PATIENCE)
    assert visitor.get(new).value == new.key
    assert old.cancelled.wait(PATIENCE)


def test_a_drag_computes_only_where_it_ends():
    stages, visitor = [Stage(released=True) for _ in range(10)], Visitor()
    for stage in stages:
        visitor.want(stage, held=True)
    assert visitor.get(stages[-1]).done
    assert [stage.runs for stage in stages] == [0] * 9 + [1]


def test_one_visitor_cannot_cancel_anothers_work():
    stage, leaver, stayer = Stage(), Visitor(), Visitor()
    leaver.want(stage), stayer.want(stage)
    assert stage.started.wait(PATIENCE)
    leaver.requests.cancel()
    assert leaver.want(stage)[0].state == "stopped"
    stage.released.set()
    assert stayer.get(stage).done
    assert stage.runs == 1


@pytest.mark.parametrize("long", [True, False])
def test_what_is_on_disk_does_not_wait_for_a_full_lane(long):
    (cached := Stage(released=True))()
    busy = [Stage() for _ in range(jobs.LONG_JOBS if long else jobs.SHORT_JOBS)]
    Visitor().want(*busy, long=long)
    assert all(stage.started.wait(PATIENCE) for stage in busy)
    queued, waiter = Stage(released=True), Visitor()
    waiter.want(queued, long=long)
    waiter.news.get(timeout=PATIENCE)
    assert waiter.requests.status()["stage"] == "Waiting for other visitors' work"
    assert Visitor().get(cached, long=long).done
    assert Visitor().get(Stage(released=True), long=not long).done
    assert queued.runs == 0
    busy[0].released.set()
    assert waiter.get(queued).done


def test_idle_time_goes_to_neighbours_until_real_work_comes():
    first, second = Stage(released=True), Stage()
    Visitor().want(wishes=[first, second])
    assert second.started.wait(PATIENCE)
    assert Visitor().want(first)[0].done
    assert Visitor().get(Stage(released=True)).done
    assert second.cancelled.wait(PATIENCE)


def test_a_crash_is_a_sentence_and_is_not_remembered(caplog):
    work, visitor = partial(open, "/a/private/path"), Visitor()
    work.key = "crash"
    assert visitor.get(work).error == (
        "This computation failed (FileNotFoundError): see the server's log."
    )
    assert "/a/private/path" in caplog.text
    mended = Stage(released=True)
    mended.key = "crash"
    visitor.requests.resume()
    assert visitor.get(mended).done


def test_memory_drops_the_least_recently_used():
    memory = Memory(10)
    memory.keep("a", 1, 4), memory.keep("b", 2, 4), memory.get("a"), memory.keep("c", 3, 4)
    assert [memory.get(key) for key in "abc"] == [1, None, 3]
    memory.keep("d", 4, 99)
    assert [memory.get(key) for key in "acd"] == [None, None, 4]
