import os
import queue
import threading
import weakref

import pytest

from exarch._util import threads


@pytest.fixture
def crew(monkeypatch):
    monkeypatch.setattr(threads, "_LINGER", 60)
    return threads.Crew()


def run(crew):
    done = queue.SimpleQueue()
    crew.start(lambda: done.put(threading.current_thread()))
    return done.get(timeout=30)


def test_work_in_a_row_shares_threads(crew):
    assert len({run(crew) for _ in range(500)}) < 250


def test_work_never_waits_for_other_work(crew):
    everyone = threading.Barrier(41, timeout=30)
    for _ in range(40):
        crew.start(everyone.wait)
    everyone.wait()
    assert not everyone.broken


def test_no_work_is_lost_to_a_thread_that_is_leaving(crew, monkeypatch):
    monkeypatch.setattr(threads, "_LINGER", 0)
    for thread in {run(crew) for _ in range(500)}:
        thread.join(30)
        assert not thread.is_alive()


def test_an_idle_thread_keeps_nothing_of_its_last_work(crew):
    freed = threading.Event()

    def work():
        pass

    weakref.finalize(work, freed.set)
    crew.start(work)
    del work
    assert freed.wait(30)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_forked_child_does_not_count_on_its_parents_threads(crew):
    for _ in range(20):
        run(crew)
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if run(crew) else 1)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
