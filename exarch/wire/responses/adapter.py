"""OpenAI Responses: requests, through litellm's bridge from Chat messages and then each host's own class."""

from functools import cached_property
from itertools import islice
from typing import Any, ClassVar

from litellm.completion_extras.litellm_responses_transformation.transformation import (
    LiteLLMResponsesTransformationHandler,
)
from litellm.llms.openai.responses.transformation import OpenAIResponsesAPIConfig
from litellm.types.router import GenericLiteLLMParams
from litellm.utils import ProviderConfigManager

from exarch._util import jsonio
from exarch.wire.adapter import Json, merge, process_key
from exarch.wire.litellm_adapter import LitellmAdapter
from exarch.wire.prompt import Prompt
from exarch.wire.schemas import OPENAI, OPENAI_BASIC, fit

_bridge = LiteLLMResponsesTransformationHandler()
_GENERIC = OpenAIResponsesAPIConfig()
# With no address, litellm would read one from the environment. Building the validator is slow, and prints warnings.
_SETTINGS = GenericLiteLLMParams.model_construct(api_base="https://api.openai.com/v1")
_ALLOWED_ON_A_PLAN = {"parallel_tool_calls", "prompt_cache_key", "reasoning_effort", "tool_choice", "response_format"}
_STATEFUL = ("background", "conversation", "previous_response_id")
_NEVER_REASON = ("gpt-3", "gpt-4", "chatgpt-4")  # they have refused a request for encrypted reasoning
_PLAN_NAMESPACE = "app"


class ResponsesAdapter(LitellmAdapter):
    url_schemes: ClassVar[tuple[str, ...]] = ("https://", "http://")
    reasoning_blocks = ()  # a turn that was cut while it reasoned goes back too, or that work is paid for again

    @cached_property
    def config(self) -> Any:
        if self.target.adapter is None or self.target.shares_a_plan:  # litellm's `chatgpt` is another backend
            return _GENERIC
        return ProviderConfigManager.get_provider_responses_api_config(self.target.adapter, self.family) or _GENERIC

    def path(self, streamed: bool) -> str:
        return "/responses"

    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        target, turns = self.target, prompt.turns()
        params = self._params(prompt)
        if jsonio.dig(params, "text", "format", "type") == "json_object" and "instructions" in params:
            # The word "JSON" must be in the input, and the instructions do not count.
            prompt.messages.insert(0, {"role": "system", "content": params.pop("instructions")})
        items, _ = _bridge.convert_chat_completion_messages_to_responses_api(
            prompt.messages,
            keep_system_order=True,
            preserve_system_instructions=False,
            keep_prompt_cache_breakpoints="prompt_cache_options" in params,
        )

        body = dict(self.config.transform_responses_api_request(self.family, items, params, _SETTINGS, {}))

        body["model"] = target.model
        if target.shares_a_plan:
            _fit_to_plan(body)
        body["input"] = _with_native_turns(body["input"], turns)
        return body

    def _params(self, prompt: Prompt) -> Json:
        target, options = self.target, prompt.options
        fitted = fit(OPENAI_BASIC if target.model.startswith("ft:") else OPENAI, prompt.schema, prompt.tools)
        for name in options:
            if name in _STATEFUL or (target.shares_a_plan and name not in _ALLOWED_ON_A_PLAN):
                raise self.unsupported(name)
        if prompt.schema:
            formats = self._takes("text")
            # llama.cpp, for one, ignores the format.
            enforces = formats and fitted.response_format and (target.is_openais_model or not target.declared)
            prompt.instruct(fitted.instruction if enforces else prompt.schema.instruction)
            if formats:
                options["response_format"] = fitted.response_format or {"type": "json_object"}
        effort = options.pop("reasoning_effort", None)
        as_given = {name: options.pop(name) for name in ("prompt_cache_options", "include") if name in options}
        if fitted.tools:
            options["tools"] = fitted.tools
        params = self.mapped(options, self._bridged) | as_given
        if "tools" in params:
            # litellm leaves nulls, and to this wire a null `strict` means that every parameter is required.
            params["tools"] = [_without_nulls(tool) for tool in params["tools"]]
        if prompt.search and "web_search_options" not in options:
            params.setdefault("tools", []).append({"type": "web_search"})
        if effort:  # without a summary there is nothing to show while it thinks
            shown = effort != "none" and target.takes("summary") and target.adapter != "perplexity"
            merge(params, {"reasoning": {"effort": effort} | ({"summary": "auto"} if shown else {})})
        if target.is_openais_model or not target.declared:
            params |= self._within_limits(params)
        if prompt.logprobs is not None:
            if target.shares_a_plan or not (target.takes("logprobs") and self._takes("top_logprobs")):
                raise self.unsupported("logprobs")
            merge(params, {"top_logprobs": prompt.logprobs})
            params["include"] = [*params.get("include", ()), "message.output_text.logprobs"]
        return params | self._own_fields(prompt, params)

    def _bridged(self, options: Json) -> Json:
        """`options` under this wire's names, less those that the host lacks."""
        params: Json = {}
        _bridge._map_optional_params_to_responses_api_request(options, params)
        return {name: value for name, value in params.items() if self._takes(name)}

    def _within_limits(self, params: Json) -> Json:
        """litellm knows the least output cap. Which models take sampling is left to the vendor, who may change it."""
        asked = {"max_output_tokens": params["max_output_tokens"]} if "max_output_tokens" in params else {}
        return self.mapped(asked, lambda each: _GENERIC.map_openai_params(each, self.family, False))

    def _own_fields(self, prompt: Prompt, params: Json) -> Json:
        target = self.target
        fields: Json = {"stream": True} if prompt.streamed else {}
        if prompt.system:
            fields["instructions"] = "\n\n".join(filter(None, (prompt.system, params.get("instructions"))))
        if self._takes("store"):
            fields["store"] = params.get("store", False)
        # With nothing stored, reasoning comes back only if it is asked for encrypted.
        if self._takes("include") and not (target.family or target.model).startswith(_NEVER_REASON):
            fields["include"] = list(dict.fromkeys(["reasoning.encrypted_content", *params.get("include", ())]))
        if target.dialect.takes_cache_key and self._takes("prompt_cache_key"):
            fields["prompt_cache_key"] = params.get("prompt_cache_key", process_key())
        return fields

    def _takes(self, field: str) -> bool:
        return field in self._supported and self.target.takes(field)

    @cached_property
    def _supported(self) -> frozenset[str]:
        return frozenset(self.config.get_supported_openai_params(self.family))


def _without_nulls(tool: Json) -> Json:
    defaults = {"strict": False, "parameters": {"type": "object", "properties": {}}} if "name" in tool else {}
    return defaults | {key: value for key, value in tool.items() if value is not None}


def _fit_to_plan(body: Json) -> None:
    tools = body.get("tools", [])
    if functions := [tool for tool in tools if tool["type"] == "function"]:
        namespace = {"type": "namespace", "name": _PLAN_NAMESPACE, "description": "The application's tools."}
        body["tools"] = [namespace | {"tools": functions}, *(tool for tool in tools if tool["type"] != "function")]
    for item in body["input"]:
        if item.get("role") == "system":
            item["role"] = "developer"
        elif item.get("type") == "function_call":
            item["namespace"] = _PLAN_NAMESPACE


def _with_native_turns(items: list[Json], turns: list[tuple[Json, list[Json] | None]]) -> list[Json]:
    """litellm's bridge would hoist a turn's reasoning, and lose its searches, phases and annotations."""
    restored, remaining, turns_left = [], iter(items), iter(turns)
    for item in remaining:
        if item.get("role") != "assistant" and item.get("type") != "function_call":
            restored.append(item)
            continue
        message, native = next(turns_left)
        calls = message.get("tool_calls", ())
        built = [item, *islice(remaining, bool(message["content"]) + len(calls) - 1)]
        restored += _replayed(native, calls) if native else built
    return restored


def _replayed(native: list[Json], calls: list[Json]) -> list[Json]:
    fitted = ({"call_id": call["id"], "name": call["function"]["name"]} for call in calls)
    items = [item | next(fitted) if item["type"] == "function_call" else item for item in native]
    for at in reversed(range(len(items))):
        if items[at]["type"] != "reasoning":
            break
        # An id ties it to the item that it led to, and there is none.
        items[at] = {name: value for name, value in items[at].items() if name != "id"}
    return items
