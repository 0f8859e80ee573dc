"""The job machinery, without a browser or a page."""

import uuid
from functools import partial
from queue import Queue
from threading import Event

import pytest

from factorscope.runtime.progress import Cancelled, checkpoint
from factorscope_dashboard.serving import requests
from factorscope_dashboard.serving.jobs import LONG_JOBS, SHORT_JOBS, WAITING, Jobs, QueueingCache
from factorscope_dashboard.serving.memory import Memory
from factorscope_dashboard.serving.slots import Slots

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


class Tab:
    """A page that watches one stage."""

    def __init__(self, jobs, stage, **options):
        self.news = Queue()
        self.job = jobs.watch(stage.key, stage, self.news.put, **options)

    def result(self):
        while not self.job.done:
            self.news.get(timeout=PATIENCE)
        return self.job.error or self.job.value

    def wait_until_queued(self):
        while self.job.progress[0] != WAITING:
            self.news.get(timeout=PATIENCE)
        return self


@pytest.fixture
def jobs():
    yield (made := Jobs())
    made.forget("")


def test_thirty_visitors_share_one_computation(jobs):
    stage = Stage()
    tabs = [Tab(jobs, stage, visitor=str(number)) for number in range(30)]
    stage.released.set()
    assert {tab.result() for tab in tabs} == {stage.key}
    assert stage.runs == 1


def test_a_page_computes_only_where_a_drag_ends_and_cancels_no_one_elses_work(jobs, monkeypatch):
    monkeypatch.setattr(requests, "JOBS", jobs)
    page, (*passed, first, last) = requests.Requests(lambda _: None), [Stage() for _ in range(9)]

    def want(stage, held=False):
        with page.round(held=held):
            return page.ask(stage.key, stage, False, None)

    for stage in passed:
        want(stage, held=True)
    want(first)
    assert first.started.wait(PATIENCE)
    want(last)
    assert first.cancelled.wait(PATIENCE)
    other = Tab(jobs, last)
    page.cancel()
    assert want(last).state == "stopped"
    last.released.set()
    assert other.result() == last.key
    assert [stage.runs for stage in (*passed, first, last)] == [0] * 7 + [1, 1]


def test_a_job_stops_when_its_last_watcher_leaves(jobs):
    stage = Stage()
    first, last = Tab(jobs, stage), Tab(jobs, stage)
    assert stage.started.wait(PATIENCE)
    jobs.leave(first.job, first.news.put)
    assert not last.job.stop.is_set()
    jobs.leave(last.job, last.news.put)
    assert stage.cancelled.wait(PATIENCE)


@pytest.mark.parametrize("long", [True, False])
def test_what_is_on_disk_does_not_wait_for_a_slot(jobs, long):
    (cached := Stage(released=True))()
    busy = [Stage() for _ in range(LONG_JOBS if long else SHORT_JOBS)]
    for stage in busy:
        Tab(jobs, stage, long=long)
        assert stage.started.wait(PATIENCE)
    queued, other_kind = Stage(released=True), Stage(released=True)
    waiter = Tab(jobs, queued, long=long).wait_until_queued()
    assert Tab(jobs, cached, long=long).result() == cached.key
    assert Tab(jobs, other_kind, long=not long).result() == other_kind.key
    assert queued.runs == 0
    busy[0].released.set()
    assert waiter.result() == queued.key


@pytest.mark.parametrize("long", [True, False])
def test_on_a_shared_server_many_tabs_leave_a_slot_for_others(jobs, long):
    jobs.share()
    for _ in range((LONG_JOBS if long else SHORT_JOBS) - 1):
        Tab(jobs, stage := Stage(), long=long, visitor="greedy")
        assert stage.started.wait(PATIENCE)
    queued, quick = Stage(released=True), Stage(released=True)
    Tab(jobs, queued, long=long, visitor="greedy").wait_until_queued()
    assert Tab(jobs, quick, long=long, visitor="other").result() == quick.key
    assert queued.runs == 0
    # Nor does another visitor wait for it because the greedy one asked first.
    assert Tab(jobs, queued, long=long, visitor="other").result() == queued.key


@pytest.mark.parametrize(("at_once", "expected"), [(1, "ab"), (2, "abc")])
def test_asks_in_turn_start_so_many_at_once(at_once, expected):
    started = []

    def ask(name, after):
        if not after.done:
            return after.pending()
        started.append(name)
        return requests.Answer(name, "done" if name == "a" else "computing")

    asks = {name: partial(ask, name) for name in "abcde"}
    answer = requests.in_turn(asks, requests.Answer(None, "done"), at_once)
    assert ("".join(started), answer.value, answer.done) == (expected, {"a": "a"}, False)


def test_slots_go_to_visitors_in_turn():
    slots, waiting, served = Slots(1), ["a1", "a2", "a3", "b1", "b2", "c1"], []
    while waiting:
        [job] = [job for job in waiting if slots.acquire(job, partial(list, job[0]), timeout=0)]
        served.append(job)
        waiting.remove(job)
        slots.release(job)
    assert served == ["a1", "b1", "c1", "a2", "b2", "a3"]


def test_idle_time_goes_to_prefetching_until_real_work_comes(jobs):
    first, second, real = Stage(released=True), Stage(), Stage(released=True)
    jobs.prefetch(print, {first.key: first, second.key: second})
    assert second.started.wait(PATIENCE)
    assert jobs.recall(first.key).value == first.key
    assert Tab(jobs, real).result() == real.key
    assert second.cancelled.wait(PATIENCE)


def test_a_crash_is_a_sentence_and_is_not_remembered(jobs, caplog):
    work, mended = partial(open, "/a/private/path"), Stage(released=True)
    work.key = mended.key
    assert Tab(jobs, work).result() == (
        "This computation failed (FileNotFoundError): see the server's log."
    )
    assert "/a/private/path" in caplog.text
    assert Tab(jobs, mended).result() == mended.key


def test_a_broken_page_does_not_keep_the_result_from_others(jobs):
    stage = Stage()
    jobs.watch(stage.key, stage, lambda result: 1 / 0)
    tab = Tab(jobs, stage)
    stage.released.set()
    assert tab.news.get(timeout=PATIENCE)
    assert tab.result() == stage.key


def test_memory_drops_the_least_recently_used():
    memory = Memory(10)
    memory.keep("a", 1, 4), memory.keep("b", 2, 4), memory.get("a"), memory.keep("c", 3, 4)
    assert [memory.get(key) for key in "abc"] == [1, None, 3]
    assert memory.keep("c", 5, 4) == 3
    memory.keep("d", 4, 99)
    assert [memory.get(key) for key in "acd"] == [None, None, 4]
