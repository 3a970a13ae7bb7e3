"""litellm's three ways to ask for a completion."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

import litellm

from exarch._util.interrupts import ctrl_c_raises
from exarch.chat.awaiting import awaited
from exarch.litellm._call import Call
from exarch.litellm._settings import SETTINGS
from exarch.litellm._streams import Stream
from exarch.types.cancel import Cancel


def completion(model: str, messages: Sequence[Any] = (), **options: Any) -> Any:
    """litellm's ModelResponse, or with `stream=True` its chunks. What cannot be honoured is refused by name."""
    if _is_the_programs_own(model, options):
        return litellm.main.completion(model, messages, **options)
    return _blocking(Call(model, messages, options, is_async=False), options, None)


async def acompletion(model: str, messages: Sequence[Any] = (), **options: Any) -> Any:
    """`completion`, on a worker thread. Cancelling the task closes the request."""
    if _is_the_programs_own(model, options):
        return await litellm.main.acompletion(model, messages, **options)
    call = Call(model, messages, options, is_async=True)
    if options.get("stream"):
        return await Stream(call).begin_async()
    return await awaited(lambda cancel, _: call.whole(cancel))


def batch_completion(
    model: str, messages: Iterable[Sequence[Any]] = (), *, max_workers: int | None = 100, **options: Any
) -> list[Any]:
    """For each list of messages its response, or else its exception."""
    cancel = Cancel()

    def one(conversation: Sequence[Any]) -> Any:
        try:
            if _is_the_programs_own(model, options):
                return litellm.main.completion(model, conversation, **options)
            return _blocking(Call(model, conversation, options, is_async=False), options, cancel)
        except Exception as error:
            return error

    with ThreadPoolExecutor(max_workers) as pool, ctrl_c_raises():
        try:
            return [future.result() for future in [pool.submit(copy_context().run, one, each) for each in messages]]
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            cancel.cancel()
            raise


def _blocking(call: Call, options: dict[str, Any], cancel: Cancel | None) -> Any:
    return Stream(call).begin() if options.get("stream") else call.whole(cancel)


def _is_the_programs_own(model: object, options: dict[str, Any]) -> bool:
    """A handler in `custom_provider_map` is the program's code, and sends nothing through exarch."""
    prefix = options.get("custom_llm_provider") or str(model).partition("/")[0]
    return any(entry["provider"] == prefix for entry in SETTINGS["custom_provider_map"])
