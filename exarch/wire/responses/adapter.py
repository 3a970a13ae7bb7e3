"""OpenAI Responses: requests."""

from __future__ import annotations

import re

from litellm.completion_extras.litellm_responses_transformation.transformation import (
    LiteLLMResponsesTransformationHandler,
)
from litellm.llms.openai.responses.transformation import OpenAIResponsesAPIConfig
from litellm.types.router import GenericLiteLLMParams

from exarch.wire.base import Ask, Envelope, Json, Wire, merge, process_key

_bridge = LiteLLMResponsesTransformationHandler()
_NO_SETTINGS = GenericLiteLLMParams.model_construct()  # building its validator is slow, and prints warnings
_SAME_NAME = {
    "temperature",
    "top_p",
    "parallel_tool_calls",
    "user",
    "service_tier",
    "prompt_cache_key",
    "prompt_cache_retention",
    "safety_identifier",
    "metadata",
    "store",
}
_ALLOWED_ON_A_PLAN = {"parallel_tool_calls", "prompt_cache_key", "reasoning_effort", "tool_choice", "response_format"}
_NEVER_REASON = ("gpt-3", "gpt-4", "chatgpt-4")  # they have refused a request for encrypted reasoning
_OPENAIS = re.compile(r"(?:gpt-|o)\d")
_PLAN_NAMESPACE = "app"


class ResponsesWire(Wire):
    field = "input"
    config = OpenAIResponsesAPIConfig()

    @property
    def path(self) -> str:
        return "/responses"

    def envelope(self, ask: Ask) -> Envelope:
        # With nothing stored, reasoning comes back only if it is asked for encrypted.
        params: Json = {"stream": True, "store": False}
        if not self.target.model.startswith(_NEVER_REASON):
            params["include"] = ["reasoning.encrypted_content"]
        if self.target.declared and not _OPENAIS.match(self.family):  # llama.cpp, for one, ignores the format
            ask.put_schema_in_prompt()
        if ask.system:
            params["instructions"] = ask.system
        if self.target.dialect.takes_cache_key:
            params["prompt_cache_key"] = process_key()
        for name, value in ask.options.items():
            if self.target.shares_a_plan and name not in _ALLOWED_ON_A_PLAN:
                raise self.unsupported(name)
            merge(params, self._option(name, value))
        if ask.schema:
            merge(params, self._option("response_format", ask.response_format()))
        if tools := self._tools(ask):
            params["tools"] = tools
        body = self.config.transform_responses_api_request(self.family, [], params, _NO_SETTINGS, {})
        return Envelope(body | {"model": self.target.model})

    def _option(self, name: str, value: object) -> Json:
        if name in _SAME_NAME:
            return {name: value}
        if name == "max_tokens":
            return {"max_output_tokens": value}
        if name == "reasoning_effort":  # without a summary there is nothing to show while it thinks
            return {"reasoning": {"effort": value} | ({} if value == "none" else {"summary": "auto"})}
        if name == "verbosity":
            return {"text": {name: value}}
        if name == "tool_choice":
            return {name: _bridge._normalize_tool_choice_for_responses_api(value)}
        if name == "response_format" and (text := _bridge._transform_response_format_to_text_format(value)):
            return {"text": text}
        raise self.unsupported(name)

    def _tools(self, ask: Ask) -> list[Json]:
        # litellm leaves nulls, and to this wire a null `strict` means that every parameter is required.
        defaults = {"strict": False, "parameters": {"type": "object", "properties": {}}}
        tools = [
            defaults | {key: value for key, value in tool.items() if value is not None}
            for tool in _bridge._convert_tools_to_responses_format(ask.tools)
        ]
        if tools and self.target.shares_a_plan:
            tools = [
                {
                    "type": "namespace",
                    "name": _PLAN_NAMESPACE,
                    "description": "The application's tools.",
                    "tools": tools,
                }
            ]
        return [*tools, {"type": "web_search"}] if ask.search else tools

    def convert(self, exchange: list[Json], native: list[Json] | None) -> list[Json]:
        items: list[Json]
        items, _ = _bridge.convert_chat_completion_messages_to_responses_api(
            exchange[1:] if native else exchange, keep_system_order=True, preserve_system_instructions=False
        )
        if self.target.shares_a_plan:
            for item in items:
                if item.get("role") == "system":
                    item["role"] = "developer"
                elif item.get("type") == "function_call":
                    item["namespace"] = _PLAN_NAMESPACE
        return [*native, *items] if native else items
