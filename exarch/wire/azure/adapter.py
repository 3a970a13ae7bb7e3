"""Azure: requests to a deployment, whose name says nothing of its model."""

from dataclasses import replace

from exarch.wire.adapter import Json
from exarch.wire.chat.adapter import ChatAdapter
from exarch.wire.prompt import Prompt
from exarch.wire.responses.adapter import ResponsesAdapter
from exarch.wire.target import Target

_FIRST_WITH_SCHEMAS = "2024-08-01"
_FIRST_WITH_USAGE = "2024-09-01"
"""It also brought `max_completion_tokens`."""


class AzureChatAdapter(ChatAdapter):
    def __init__(self, target: Target) -> None:
        self._version = _version(target) or "v1"  # which sorts after every date
        if self._version < _FIRST_WITH_USAGE:
            dialect = replace(target.dialect, takes_json_schema=self._version >= _FIRST_WITH_SCHEMAS)
            target = replace(target, dialect=dialect, omitted=(*target.omitted, "stream_options"))
        super().__init__(replace(target, adapter=None))  # litellm's class would judge the model by that name

    def path(self, streamed: bool) -> str:
        return _versioned(super().path(streamed), self.target)

    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        body, target = super().body(prompt, headers), self.target
        # All of OpenAI's models take the newer name, and those that reason refuse the older.
        may_be_openais = target.is_openais_model or not target.family
        if "max_tokens" in body and may_be_openais and self._version >= _FIRST_WITH_USAGE:
            body["max_completion_tokens"] = body.pop("max_tokens")
        return body


class AzureResponsesAdapter(ResponsesAdapter):
    def path(self, streamed: bool) -> str:
        return _versioned(super().path(streamed), self.target)


def _version(target: Target) -> str:
    return dict(target.place).get("api-version", "")


def _versioned(path: str, target: Target) -> str:
    return f"{path}?api-version={version}" if (version := _version(target)) else path
