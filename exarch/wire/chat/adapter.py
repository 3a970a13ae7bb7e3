"""OpenAI Chat Completions: requests, through each host's own litellm class."""

import copy
import re
from functools import cached_property
from typing import Any, ClassVar

import litellm
from litellm.llms.openai.chat.gpt_transformation import OpenAIGPTConfig
from litellm.llms.openai_like.dynamic_config import create_config_class
from litellm.llms.openai_like.json_loader import JSONProviderRegistry
from litellm.utils import ProviderConfigManager

from exarch.wire.adapter import Json, UnsupportedOptionError, merge, process_key
from exarch.wire.litellm_adapter import LitellmAdapter
from exarch.wire.prompt import Prompt
from exarch.wire.schemas import OPENAI, OPENAI_BASIC, fit

_GENERIC = OpenAIGPTConfig()
_STANDARD = frozenset(_GENERIC.get_supported_openai_params("gpt-4o"))
_BY_MODEL = frozenset({"reasoning_effort", "thinking", "tool_choice", "parallel_tool_calls", "stream_options"})
"""litellm drops these for any model that its table lacks, so the server is left to judge them."""
# OpenAI's reasoning models refuse `max_tokens`, and many other servers ignore its successor.
_WANTS_COMPLETION_TOKENS = re.compile(r"o\d|gpt-(?:[5-9]|[1-9]\d(?!-turbo))")
# With no address, litellm strips the caller's cache marks, and asks Hugging Face about the model. This one is not used.
_SOME_ADDRESS = "http://gateway.invalid"
_OPENAIS_ADDRESS = "https://api.openai.com/v1"
_LITELLMS_OWN = ("extra_body", "fake_stream", "json_mode", "max_retries")


class ChatAdapter(LitellmAdapter):
    url_schemes: ClassVar[tuple[str, ...]] = ("https://", "http://")
    hoists_system = False
    takes_reasoning_text = True

    @cached_property
    def config(self) -> Any:
        name, found = self.target.adapter, None
        if name in ("cohere_chat", "clarifai"):  # their classes are for a native route, and for litellm's own names
            return _GENERIC
        if name in {provider.value for provider in litellm.LlmProviders}:
            found = ProviderConfigManager.get_provider_chat_config(self.family, litellm.LlmProviders(name))
        elif name and JSONProviderRegistry.exists(name):
            found = create_config_class(JSONProviderRegistry.get(name))()
        return found if isinstance(found, OpenAIGPTConfig) else _GENERIC  # any other class is for a native route

    def path(self, streamed: bool) -> str:
        return "/chat/completions"

    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        target = self.target
        if prompt.search:
            raise UnsupportedOptionError(
                "Hosted search needs the openai-responses, anthropic or gemini wire, and this account speaks "
                "Chat Completions. Use another account, or pass a search function as a tool.",
                "search",
            )
        params = self._params(prompt)
        for message, native in prompt.turns():
            self._replay(message, native or [])
        messages = prompt.with_system(prompt.messages)
        if target.dialect.takes_cache_key and target.takes("prompt_cache_key"):
            params.setdefault("prompt_cache_key", process_key())
        if target.via:
            merge(params, {"provider": {"order": list(target.via), "allow_fallbacks": False}})
        if prompt.streamed:
            params["stream"] = True
            if target.takes("stream_options"):
                merge(params, {"stream_options": {"include_usage": True}})
        else:
            params.pop("stream_options", None)

        address = _OPENAIS_ADDRESS if target.adapter == "openai" and not target.declared else _SOME_ADDRESS
        settings = {"custom_llm_provider": target.adapter or "openai", "api_base": address}
        body = dict(self.config.transform_request(self.family, copy.deepcopy(messages), dict(params), settings, {}))

        if self.family != target.model:  # otherwise litellm may spell out a short name, as Fireworks needs
            body["model"] = target.model
        # Some classes drop attachments for a model that they do not know, or leave them where only text is taken.
        if _attachments(body["messages"], "user") < _attachments(messages, "user", "tool"):
            body["messages"] = _GENERIC.transform_messages(messages, self.family)
        if "stream_options" not in params:
            body.pop("stream_options", None)
        return body

    def _params(self, prompt: Prompt) -> Json:
        target, options = self.target, prompt.options
        if prompt.logprobs is not None:
            options |= {"logprobs": True} | ({"top_logprobs": prompt.logprobs} if prompt.logprobs else {})
        if "max_tokens" in options and _WANTS_COMPLETION_TOKENS.match(target.family or target.model):
            options["max_completion_tokens"] = options.pop("max_tokens")
        ladder = target.dialect.effort
        effort = options.pop("reasoning_effort", None) if ladder else None
        shapes = self._tools_and_format(prompt)
        params = self._mapped_for_host(options, shapes.get("tools"))
        if ladder and effort:
            merge(params, ladder.get(effort, {"reasoning_effort": effort}))
        for name in target.dialect.refuses:
            if name in params:
                raise self.unsupported(name)
        return params | shapes

    def _mapped_for_host(self, options: Json, tools: list[Json] | None) -> Json:
        if self.config is _GENERIC:
            return options
        params, dropped = self.mapped_and_dropped(
            options | ({"tools": tools[:1]} if tools else {}),
            lambda asked: self.config.map_openai_params(asked, {}, self.family, False),
        )
        for name in dropped:
            if name in _STANDARD - _BY_MODEL and not self._is_passed_on(name):
                raise self.unsupported(name)
            params[name] = options[name]
        if "temperature" in params and params["temperature"] != options.get("temperature", params["temperature"]):
            raise self.unsupported("temperature", f"The nearest that it takes is {params['temperature']}.")
        merge(params, params.get("extra_body") or {})
        return {name: value for name, value in params.items() if name not in (*_LITELLMS_OWN, "tools")}

    def _is_passed_on(self, name: str) -> bool:
        """litellm lists `user` for OpenAI's own models alone, and leaves logprobs off some hosts that have them."""
        return name in ("user", "logprobs", "top_logprobs") and self.target.adapter != "mistral"

    def _tools_and_format(self, prompt: Prompt) -> Json:
        """These go round litellm's mapping, which would drop them for an unknown model or make a schema a tool."""
        is_basic = self.target.adapter == "cerebras" or self.target.model.startswith("ft:")
        fitted = fit(OPENAI_BASIC if is_basic else OPENAI, prompt.schema, prompt.tools)
        shapes: Json = {"tools": fitted.tools} if fitted.tools else {}
        if asked := prompt.options.pop("response_format", None):
            shapes["response_format"] = asked
        if schema := prompt.schema:
            formats = not (fitted.tools and self.target.adapter == "groq")  # it refuses any format beside tools
            native = fitted.response_format if formats and self._takes_json_schema() else None
            prompt.instruct(fitted.instruction if native and self.target.enforces_schema else schema.instruction)
            if formats:
                shapes["response_format"] = native or {"type": "json_object"}
        return shapes

    def _takes_json_schema(self) -> bool:
        target = self.target
        if target.adapter in ("dashscope", "groq"):  # only their newer models do
            facts = litellm.model_cost.get(f"{target.adapter}/{self.family}", {})
            return bool(facts.get("supports_response_schema"))
        return target.dialect.takes_json_schema

    def _replay(self, turn: Json, native: list[Json]) -> None:
        dialect = self.target.dialect
        for block in native:
            for call, extra in zip(turn.get("tool_calls", ()), block.pop("tool_calls", ()), strict=False):
                call.update(extra)
            turn.update(block)
        if dialect.reasoning_on_every_turn:
            turn.setdefault("reasoning_content", "")
        if dialect.reasoning_field != "reasoning_content":
            reasoning = turn.pop("reasoning_content", None) or turn.get("reasoning")
            turn.pop("reasoning", None)
            if dialect.reasoning_field and reasoning:
                turn[dialect.reasoning_field] = reasoning


def _attachments(messages: list[Json], *roles: str) -> int:
    contents = (message.get("content") for message in messages if message["role"] in roles)
    return sum(part["type"] != "text" for content in contents if isinstance(content, list) for part in content)
