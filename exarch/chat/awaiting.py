"""Awaiting blocking work: it runs on a worker thread, and hands what it makes to the caller's event loop."""

import asyncio
import inspect
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from typing import Any, Self

from exarch._util.threads import Crew, in_background
from exarch.types.cancel import Cancel

Send = Callable[[Any], None]
_UNWINDING = 0.05
"""How long cancelled work gets to put its books in order. A tool that blocks may take longer, and is not waited for."""
_BURST = 0.004
"""Items that come faster than this are handed over together, since waking the loop costs far more than one of them."""
_crew = Crew()
_callers_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("callers_loop", default=None)


class _Handover[T]:
    """What passes from the thread to the loop. The loop is woken only when it has run out of items."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.items: deque[Any] = deque()
        self.done = False
        self.result: T
        self.error: BaseException | None = None
        self._waiter: asyncio.Future[None] | None = None
        self._is_gathering, self._last_wait = False, 0.0

    def run(self, work: Callable[[Cancel, Send], T], cancel: Cancel, outer: Cancel | None) -> None:
        _callers_loop.set(self.loop)
        if outer:
            outer.watch(cancel.cancel)
        try:
            self.result = work(cancel, self.send)
        except BaseException as error:
            self.error = error
        if outer:
            outer.unwatch(cancel.cancel)
        self.done = True
        self._wake()

    def send(self, item: Any) -> None:
        self.items.append(item)
        if self._waiter and not self._is_gathering:
            self._wake()

    def _wake(self) -> None:
        if waiter := self._waiter:
            self._waiter = None
            with suppress(RuntimeError):  # the loop has closed
                self.loop.call_soon_threadsafe(_resolve, waiter)

    async def news(self) -> None:
        while not (self.items or self.done):
            now = self.loop.time()
            self._is_gathering, self._last_wait = now - self._last_wait < _BURST / 2, now
            waiter = self._waiter = self.loop.create_future()
            if self._is_gathering:
                self.loop.call_later(_BURST, _resolve, waiter)
            if not (self.items or self.done):
                await waiter


def _resolve(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_result(None)


class Worker[T]:
    """Runs `work(cancel, send)` in the caller's context. Iterating gives what it sends, and then raises what it did."""

    def __init__(self, work: Callable[[Cancel, Send], T], outer: Cancel | None = None) -> None:
        # The thread holds no reference to this object, so dropping it stops the work.
        cancel = self._cancel = Cancel()
        self._handover: _Handover[T] = _Handover()
        handover = self._handover
        _crew.start(lambda: handover.run(work, cancel, outer))

    @property
    def result(self) -> T:
        return self._handover.result

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        handover = self._handover
        if not handover.items:
            try:
                await handover.news()
            except asyncio.CancelledError:
                await self.stop()
                raise
        if handover.items:
            return handover.items.popleft()
        try:
            raise handover.error or StopAsyncIteration
        finally:
            handover.error = None

    async def stop(self) -> None:
        self._cancel.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(_UNWINDING):
                while not self._handover.done:
                    self._handover.items.clear()
                    await self._handover.news()
        self._handover.items.clear()
        self._handover.error = None

    def __del__(self) -> None:
        self._cancel.cancel()


async def awaited[T](
    work: Callable[[Cancel, Send], T], on_item: Callable[[Any], object] | None = None, cancel: Cancel | None = None
) -> T:
    """What `work` returns. `on_item`, plain or async, gets what it sends meanwhile."""
    worker = Worker(work, cancel)
    async for item in worker:
        try:
            if on_item and inspect.isawaitable(pending := on_item(item)):
                await pending
        except Exception, asyncio.CancelledError:
            await worker.stop()
            raise
    return worker.result


def wait_for[T](pending: Awaitable[T], cancel: Cancel | None) -> T:
    """Block until `pending` is done. It runs on the loop that awaits this thread's work, or else on one of its own."""

    async def run() -> T:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task

        def stop() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(task.cancel)

        abandoned.watch(stop)
        try:
            return await pending
        finally:
            abandoned.unwatch(stop)

    abandoned, loop, context = Cancel(), _callers_loop.get(), copy_context()
    if loop and loop is not asyncio._get_running_loop() and loop.is_running():
        future = asyncio.run_coroutine_threadsafe(run(), loop)
    else:  # this thread may be inside a loop already
        context.run(_callers_loop.set, None)
        future = in_background(lambda: context.run(asyncio.run, run()))
    try:
        return cancel.result(future) if cancel else future.result()
    finally:
        abandoned.cancel()
