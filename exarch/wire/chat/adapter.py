"""OpenAI Chat Completions: requests."""

from __future__ import annotations

import re

from litellm.llms.openai.chat.gpt_transformation import OpenAIGPTConfig

from exarch.errors import ConfigError
from exarch.wire.base import STAND_IN, Ask, Envelope, Json, Wire, merge, process_key

# OpenAI's reasoning models refuse `max_tokens`, and many other servers ignore its successor.
_WANTS_COMPLETION_TOKENS = re.compile(r"o\d|gpt-(?:[5-9]|[1-9]\d(?!-turbo))")
# Or litellm strips the caller's own cache marks. The address is never used.
_A_GATEWAY = {"custom_llm_provider": "openai", "api_base": "http://gateway.invalid"}


class ChatWire(Wire):
    field = "messages"
    config = OpenAIGPTConfig()  # the vendors' own configs drop attachments and efforts for models that they do not know
    hoists_system = False
    takes_reasoning_text = True
    takes_completion_tokens = True

    @property
    def path(self) -> str:
        return "/chat/completions"

    def envelope(self, ask: Ask) -> Envelope:
        target, params = self.target, ask.options
        if ask.search:
            raise ConfigError(
                "Hosted search needs the openai-responses, anthropic or gemini wire, and this account speaks "
                "Chat Completions. Use another account, or pass a search function as a tool."
            )
        if target.dialect.effort and (effort := params.pop("reasoning_effort", None)):
            merge(params, target.dialect.effort.get(effort, {"reasoning_effort": effort}))
        if "max_tokens" in params and _WANTS_COMPLETION_TOKENS.match(target.model):
            params["max_completion_tokens"] = params.pop("max_tokens")
        if ask.tools:
            params["tools"] = ask.tools
        if ask.schema:
            if not (target.enforces_schema and target.dialect.takes_json_schema):
                ask.put_schema_in_prompt()
            params["response_format"] = (
                ask.response_format() if target.dialect.takes_json_schema else {"type": "json_object"}
            )
        if target.dialect.takes_cache_key:
            params.setdefault("prompt_cache_key", process_key())
        if target.via:
            merge(params, {"provider": {"order": list(target.via), "allow_fallbacks": False}})
        merge(params, {"stream": True, "stream_options": {"include_usage": True}})
        system = [{"role": "system", "content": ask.system}] if ask.system else []
        body = self.config.transform_request(self.family, system + STAND_IN, params, dict(_A_GATEWAY), {})
        body |= {"model": target.model, "messages": body["messages"][:-1]}
        return Envelope(body)

    def convert(self, exchange: list[Json], native: list[Json] | None) -> list[Json]:
        items: list[Json] = self.config.transform_messages(exchange, self.family)
        if items[0]["role"] == "assistant":
            turn = items[0] = dict(items[0])
            if self.target.dialect.reasoning_on_every_turn:
                turn.setdefault("reasoning_content", "")
            for block in native or ():
                for call, extra in zip(turn.get("tool_calls", ()), block.pop("tool_calls", ()), strict=False):
                    call.update(extra)
                turn.update(block)
            if turn.get("content") is None and "tool_calls" not in turn:
                turn["content"] = ""
        return items
