"""A streamed completion, for `for` and for `async for`."""

from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any, Self

from litellm import CustomStreamWrapper

from exarch.chat.awaiting import Send, Worker
from exarch.chat.stream import interruptible
from exarch.types.cancel import Cancel

if TYPE_CHECKING:
    from exarch.litellm._call import Call


class Stream(CustomStreamWrapper):  # type: ignore[misc]
    """Of litellm's class, which programs test for, but with none of its workings."""

    def __init__(self, call: Call) -> None:
        self._call, self._cancel = call, Cancel()
        self._chunks: Generator[Any, None, Any] = interruptible(call.chunks(self._cancel))
        self._worker: Worker[None] | None = None
        self._ahead: list[Any] = []
        self.model, self.custom_llm_provider, self.chunks = call.model, call.service, list[Any]()
        self._hidden_params: dict[str, Any] = {}

    def begin(self) -> Self:
        """Read the first chunk, so that a refused request raises from the call itself."""
        self._ahead.append(next(self._chunks))
        return self

    async def begin_async(self) -> Self:
        self._ahead.append(await self._from_worker())
        return self

    @property
    def message(self) -> Any:
        """Once the stream has ended, the whole message."""
        return self._call.response and self._call.response.choices[0].message

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if self._worker:
            raise TypeError("Read this stream with `async for`.")
        self.chunks.append(chunk := self._ahead.pop() if self._ahead else next(self._chunks))
        return chunk

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        self.chunks.append(chunk := self._ahead.pop() if self._ahead else await self._from_worker())
        return chunk

    async def _from_worker(self) -> Any:
        if self._worker is None:
            chunks, own = self._chunks, self._cancel

            def work(cancel: Cancel, send: Send) -> None:
                cancel.watch(own.cancel)
                with closing(chunks):
                    for chunk in chunks:
                        send(chunk)

            self._worker = Worker(work)
        return await self._worker.__anext__()

    def close(self) -> None:
        self._ahead.clear()
        if self._worker:
            self._cancel.cancel()
        else:
            self._chunks.close()

    async def aclose(self) -> None:
        self.close()
        if self._worker:
            await self._worker.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __del__(self) -> None:
        """Dropping the generator, or the worker, closes the request."""
