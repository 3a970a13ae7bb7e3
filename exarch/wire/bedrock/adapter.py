"""Bedrock's Converse: requests."""

import re
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import quote

import litellm
from litellm.llms.bedrock.chat.converse_transformation import AmazonConverseConfig

from exarch._util import jsonio
from exarch.errors import ConfigError
from exarch.wire.adapter import Json, merge
from exarch.wire.bedrock import transcript
from exarch.wire.cache_marks import mark_shared_start
from exarch.wire.litellm_adapter import LitellmAdapter, with_system_as_user
from exarch.wire.prompt import Prompt, parts_of
from exarch.wire.schemas import ANTHROPIC, fit

_MODELS_OWN = "additionalModelRequestFields"
_PASSED_ON = ("guardrailConfig", "performanceConfig")
_LEAST_BUDGET = 1024
_NOVAS_RUNGS = {"minimal": "low", "xhigh": "high", "max": "high"}
_TAKE_NO_SYSTEM_PROMPT = re.compile(r"amazon\.titan|mistral\.(?:mistral-7b|mixtral)")
_NO_TOOL = {"name": "no_tool", "description": "No tool can be used now. Never call this: answer in text."}
_ANY_SCHEMA = {"type": "json_schema", "json_schema": {"schema": {"type": "object", "properties": {}}}}


class BedrockAdapter(LitellmAdapter):
    config: ClassVar[Any] = AmazonConverseConfig()
    hoists_system = False  # litellm does, and keeps their marks

    def path(self, streamed: bool) -> str:
        return f"/model/{quote(self.target.model, safe='')}/{'converse-stream' if streamed else 'converse'}"

    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        if prompt.logprobs is not None:
            raise self.unsupported("logprobs", "Converse has none.")
        if prompt.streamed:
            headers["Accept"] = "application/vnd.amazon.eventstream"
        tools, output_format = self._fit_schemas(prompt)
        if self._caches:
            mark_shared_start(prompt)
        for place, thinking in prompt.thinking_blocks.items() if self._is_claude else ():
            prompt.natives[place] = transcript.with_thinking(prompt.messages[place], thinking)
        turns, asked = prompt.turns(), dict(prompt.options)
        params = self._params(prompt, tools)

        body: Json = self.config.transform_request(self.family, self._messages(prompt), params, {}, {})

        self._check_nothing_was_dropped(body, asked)
        _restore_names(body, tools, asked.get("tool_choice"))
        transcript.correct(body, turns, keeps_own_tools=prompt.search)
        transcript.place_cache_points(body, self._caches, self._is_claude, conversation=prompt.shared is None)
        if "reasoning_effort" in asked:
            self._fit_thinking(body)
        if output_format:
            merge(body, {"outputConfig": {"textFormat": output_format}})
        return body

    @property
    def _is_claude(self) -> bool:
        return "claude" in self.family

    @cached_property
    def _caches(self) -> bool:
        """litellm would also send cache points to a model that it does not know, and most refuse them."""
        return bool(litellm.model_cost.get(self.family, {}).get("supports_prompt_caching")) and (
            self._is_claude or "nova" in self.family
        )

    @cached_property
    def _takes_schema(self) -> bool:
        """Where it does not, litellm would force a tool call, which leaves no text and no room for other tools."""
        return "outputConfig" in self.config.map_openai_params({"response_format": _ANY_SCHEMA}, {}, self.family, False)

    def _fit_schemas(self, prompt: Prompt) -> tuple[list[Json], Json | None]:
        """The tools to offer, and the format of the reply."""
        prompt.take_response_format()
        if prompt.options.get("tool_choice") == "none" or not prompt.tools:  # Converse has no such choice
            prompt.tools = []
            prompt.options.pop("tool_choice", None)
            prompt.options.pop("parallel_tool_calls", None)
        fitted = fit(ANTHROPIC, prompt.schema, prompt.tools)
        tools = fitted.tools
        # Calls in a transcript are refused with no tool on offer. litellm would turn them into text, without thinking.
        if not tools and any("tool_calls" in message for message in prompt.messages):
            tools = [{"type": "function", "function": dict(_NO_TOOL)}]
        if not prompt.schema:
            return tools, None
        if fitted.schema is None or not self._takes_schema:
            prompt.instruct(prompt.schema.instruction)
            return tools, None
        prompt.instruct(fitted.instruction)
        described = {"name": fitted.name, "schema": jsonio.encode(fitted.schema).decode()}
        return tools, {"type": "json_schema", "structure": {"jsonSchema": described}}

    def _messages(self, prompt: Prompt) -> list[Json]:
        messages = with_system_as_user(prompt.with_system(prompt.messages))
        if _TAKE_NO_SYSTEM_PROMPT.search(self.family):
            return [each | {"role": "user"} if each["role"] == "system" else each for each in messages]
        return [each | {"content": parts_of(each)} if each["role"] == "system" else each for each in messages]

    def _params(self, prompt: Prompt, tools: list[Json]) -> Json:
        options = prompt.options
        unmapped = {name: options.pop(name) for name in (*_PASSED_ON, "top_k") if name in options}
        if "reasoning_effort" in options and not self._is_claude:
            self._fit_effort(options)
        if tools:
            options["tools"] = tools
        if prompt.search:
            if "nova" not in self.family:
                raise self.unsupported("search", "On Bedrock only Nova searches.")
            options.setdefault("web_search_options", {})
        return self.mapped(options, self._map) | unmapped

    def _map(self, options: Json) -> Json:
        params: Json = self.config.map_openai_params(options, {}, self.family, False)
        return params

    def _fit_effort(self, options: Json) -> None:
        """For a model whose own field it does not know, litellm would send Claude's, or nothing."""
        effort = options.pop("reasoning_effort")
        if "nova-2" in self.family:
            if effort != "none":
                options["reasoning_effort"] = _NOVAS_RUNGS.get(effort, effort)
            return
        mapped = self._map({"reasoning_effort": effort})
        if mapped and "thinking" not in mapped and "." in self.family:
            options["reasoning_effort"] = effort
        elif effort != "none":
            remedy = f'Or give the model\'s own field: options={{"extra_body": {{"{_MODELS_OWN}": …}}}}.'
            raise self.unsupported("reasoning_effort", remedy)

    def _check_nothing_was_dropped(self, body: Json, asked: Json) -> None:
        """litellm maps these, and then leaves them out for some models."""
        own = body.get(_MODELS_OWN, {})
        if asked.get("parallel_tool_calls") is False and "tool_choice" not in own:
            raise self.unsupported("parallel_tool_calls")
        if "top_k" in asked and not own.keys() & {"top_k", "inferenceConfig"}:
            raise self.unsupported("top_k")
        if asked.get("tool_choice", "auto") != "auto" and "auto" in body["toolConfig"]["toolChoice"]:
            raise self.unsupported("tool_choice", "A model that thinks cannot be made to call a tool.")

    def _fit_thinking(self, body: Json) -> None:
        thinking, limits = jsonio.dig(body, _MODELS_OWN, "thinking"), body["inferenceConfig"]
        if not thinking or thinking["type"] != "enabled":
            return
        if transcript.resumes_a_turn_that_never_thought(body["messages"]):
            del body[_MODELS_OWN]["thinking"]
        elif thinking["budget_tokens"] >= (cap := limits["maxTokens"]):
            if cap <= _LEAST_BUDGET:
                raise ConfigError(
                    f"{self.family} needs max_tokens above {_LEAST_BUDGET} to think. Raise it, or drop the effort."
                )
            thinking["budget_tokens"] = max(_LEAST_BUDGET, cap // 2)


def _restore_names(body: Json, tools: list[Json], choice: Any) -> None:
    """litellm puts a letter before a name that starts with a digit or an underscore, which Bedrock takes as it is."""
    offered = body.get("toolConfig", {})
    specs = (tool["toolSpec"] for tool in offered.get("tools", ()) if "toolSpec" in tool)
    for spec, tool in zip(specs, tools, strict=True):
        spec["name"] = tool["function"]["name"]
    if chosen := jsonio.dig(offered, "toolChoice", "tool"):
        chosen["name"] = choice["function"]["name"]
