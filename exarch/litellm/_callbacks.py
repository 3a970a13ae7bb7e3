"""A program's callbacks, run by litellm's own logger. They get what they always did, less the key."""

import traceback
import uuid
from datetime import datetime
from typing import Any

import litellm
from litellm.utils import Rules, function_setup

from exarch.chat.awaiting import wait_for
from exarch.litellm._routing import ADDRESS_OPTIONS
from exarch.litellm._settings import SETTINGS

_LISTS = (
    "callbacks", "input_callback", "success_callback", "failure_callback", "_async_success_callback",
    "_async_failure_callback",
)  # fmt: skip
_OF_ONE_CALL = frozenset({"callbacks", "success_callback", "failure_callback", "logger_fn"})
_SECRET = (ADDRESS_OPTIONS - {"custom_llm_provider", "api_base"}) | {"headers", "extra_headers"}
_FOR_THE_LOGGER = ("metadata", "litellm_metadata", "logger_fn", "no-log", "api_base", "litellm_call_id", "model_info")


def are_wanted(options: dict[str, Any]) -> bool:
    return any(map(SETTINGS.get, _LISTS)) or not _OF_ONE_CALL.isdisjoint(options)


class Callbacks:
    def __init__(
        self, model: str, service: str | None, messages: Any, options: dict[str, Any], *, is_async: bool
    ) -> None:
        self._is_async, self._started = is_async, datetime.now()
        shown: dict[str, Any] = {"litellm_call_id": str(uuid.uuid4())} | {
            k: v for k, v in options.items() if k not in _SECRET
        }
        if isinstance(shown.get("metadata"), dict):
            shown["metadata"] = shown["metadata"].copy()  # the logger writes in it
        kind = "acompletion" if is_async else "completion"
        self._logger, _ = function_setup(kind, Rules(), self._started, model=model, messages=messages, **shown)
        own = {name: shown.get(name) for name in _FOR_THE_LOGGER}
        self._logger.update_environment_variables(
            model=model,
            user=shown.get("user"),
            optional_params={
                name: value for name, value in shown.items() if name in litellm.OPENAI_CHAT_COMPLETION_PARAMS
            },
            litellm_params=own | {"acompletion": is_async, "custom_llm_provider": service},
            custom_llm_provider=service,
        )
        self._logger.pre_call(input=messages, api_key="", additional_args={"api_base": shown.get("api_base", "")})

    def succeeded(self, response: Any) -> None:
        logger, hidden = self._logger, response._hidden_params
        # It would estimate a cost that is unknown.
        logger.response_cost_calculator = logger._response_cost_calculator = lambda *_, **__: hidden["response_cost"]
        logger.post_call(original_response=response.model_dump_json(warnings=False))
        facts = (response, self._started, datetime.now(), hidden.get("cache_hit") or None)
        if self._is_async:
            wait_for(logger.async_success_handler(*facts), None)
        logger.success_handler(*facts)

    def failed(self, error: Exception) -> None:
        facts = (error, "".join(traceback.format_exception(error)), self._started, datetime.now())
        self._logger.failure_handler(*facts)
        if self._is_async:
            wait_for(self._logger.async_failure_handler(*facts), None)
