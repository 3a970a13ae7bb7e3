"""Threads and locks that survive a fork."""

import os
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Protocol

_LINGER = 1.0


class ForkAware(Protocol):
    def after_fork(self) -> None: ...


_fork_aware: weakref.WeakSet[ForkAware] = weakref.WeakSet()


def reset_after_fork(owner: ForkAware) -> None:
    """Have a forked child call `owner.after_fork()`: the parent's threads and sockets are not its own."""
    _fork_aware.add(owner)


def _reset_all() -> None:
    for owner in list(_fork_aware):
        owner.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)


class Guarded:
    """A base for objects with one lock, which a forked child gets afresh."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        reset_after_fork(self)

    def after_fork(self) -> None:
        self._lock = threading.Lock()


def in_background[T](work: Callable[[], T], *, daemon: bool = True) -> Future[T]:
    """Run `work` on its own thread. Unlike a pool's, a hung daemon never holds up the process's exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="exarch", daemon=daemon).start()
    return future


class Crew:
    """Daemon threads, as many as there is work. Each lingers a moment for more, since starting one is dear."""

    def __init__(self) -> None:
        self._idle: list[SimpleQueue[Callable[[], None]]] = []
        reset_after_fork(self)

    def after_fork(self) -> None:
        self._idle = []

    def start(self, work: Callable[[], None]) -> None:
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), name="exarch", daemon=True).start()
        inbox.put(partial(copy_context().run, work))  # so that a trace follows the work

    def _serve(self, inbox: SimpleQueue[Callable[[], None]]) -> None:
        while True:
            try:
                work = inbox.get(timeout=_LINGER)
            except Empty:
                with suppress(ValueError):  # it has just been taken, so work is on its way
                    self._idle.remove(inbox)
                    return
                continue
            work()
            del work
            self._idle.append(inbox)
