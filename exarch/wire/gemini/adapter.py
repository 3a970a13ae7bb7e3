"""Gemini: requests."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import quote

import litellm
from litellm.llms.gemini.chat.transformation import GoogleAIStudioGeminiConfig
from litellm.llms.vertex_ai.common_utils import get_supports_response_schema, get_supports_system_message
from litellm.llms.vertex_ai.gemini.transformation import transform_request_body
from pydantic.alias_generators import to_camel

from exarch._util import jsonio
from exarch.wire.adapter import Json, merge
from exarch.wire.litellm_adapter import IMAGES, PDF, LitellmAdapter, blocks_by_turn, with_system_as_user
from exarch.wire.prompt import Prompt
from exarch.wire.schemas import GEMINI, fit

_PRESENT_DAY = "gemini-3.8-flash"
_OLDER = re.compile(r"gemini-[12]\.")
_NEWER = re.compile(r"gemini-(?:[4-9]|\d\d)")
# litellm drops these for some models without a word. The vendor is left to refuse them.
_PASSED_ON = {"temperature": "temperature", "top_p": "topP", "top_k": "topK"}
_CALLERS_DATA = frozenset({"args", "response", "labels"})


class GeminiAdapter(LitellmAdapter):
    config: ClassVar[Any] = GoogleAIStudioGeminiConfig()
    provider: ClassVar[str] = "gemini"
    media = IMAGES - {"image/gif"} | {"image/heic", "image/heif", PDF}
    url_schemes: ClassVar[tuple[str, ...]] = ("https://generativelanguage.googleapis.com/v1beta/files/",)

    def path(self, streamed: bool) -> str:
        model = quote(self.target.model.removeprefix("models/"), safe="")
        return f"/models/{model}:{'streamGenerateContent?alt=sse' if streamed else 'generateContent'}"

    def body(self, prompt: Prompt, headers: dict[str, str]) -> Json:
        prompt.take_response_format()
        fitted = fit(GEMINI, prompt.schema, prompt.tools)
        generation = self._generation_config(prompt)
        if prompt.schema and (fitted.tools or prompt.search) and _OLDER.match(self.family):
            prompt.instruct(prompt.schema.instruction)  # these refuse a format beside tools
        elif prompt.schema:
            prompt.instruct(fitted.instruction)
            generation["responseMimeType"] = "application/json"
            # An object with nothing said of its keys would steer the model to an empty one.
            if fitted.schema and (fitted.schema.get("properties") or fitted.schema.get("additionalProperties")):
                generation["responseJsonSchema"] = fitted.schema
            elif not fitted.instruction:
                prompt.instruct(prompt.schema.instruction)
        params, turns = self._params(prompt, fitted.tools), prompt.turns()
        _wrap_results(prompt.messages)

        messages = with_system_as_user(prompt.with_system(prompt.messages))
        built = transform_request_body(messages, self._shaped_as, params, self.provider, {}, None)

        body: Json = _in_camel_case(built)  # Google takes either spelling, but gateways drop the other
        _restore_parameters(body, fitted.tools)
        _restore_native_turns(body["contents"], iter(turns))
        merge(body, {"generationConfig": generation} if generation else {})
        return body

    @cached_property
    def _shaped_as(self) -> str:
        """For an unknown name, litellm would fold the system prompt and the schema into the user's text."""
        model = self.family
        known = get_supports_system_message(model, "gemini") and get_supports_response_schema(model, "gemini")
        return model if known else _PRESENT_DAY

    @property
    def _facts(self) -> Json:
        facts: Json = litellm.model_cost.get(f"gemini/{self.family}", {})
        return facts

    def _generation_config(self, prompt: Prompt) -> Json:
        """What goes round litellm."""
        options = prompt.options
        config = {field: options.pop(name) for name, field in _PASSED_ON.items() if name in options}
        if options.get("reasoning_effort") in ("xhigh", "max"):
            options["reasoning_effort"] = "high"
            if self._takes_xhigh:
                config["thinkingConfig"] = {"thinkingLevel": "xhigh"}
        if prompt.logprobs is not None:
            if self._facts.get("supports_logprobs") is False:
                raise self.unsupported("logprobs")
            config |= {"responseLogprobs": True} | ({"logprobs": prompt.logprobs} if prompt.logprobs else {})
        return config

    @property
    def _takes_xhigh(self) -> bool:
        return bool(self._facts.get("supports_xhigh_reasoning_effort") if self._facts else _NEWER.match(self.family))

    def _params(self, prompt: Prompt, tools: list[Json]) -> Json:
        options = prompt.options
        unmapped = {name: options.pop(name) for name in ("safety_settings",) if name in options}
        if options.pop("parallel_tool_calls", True) is not True:  # litellm takes it, and then leaves it out
            raise self.unsupported("parallel_tool_calls")
        if any(tool["function"].get("strict") for tool in prompt.tools):  # litellm drops `strict`
            options.setdefault("tool_choice", "validated")
        if tools:  # their schemas are put back whole, where litellm would cut them down to OpenAPI's subset
            options["tools"] = [
                {"type": "function", "function": {k: v for k, v in tool["function"].items() if k != "parameters"}}
                for tool in tools
            ]
        if prompt.search:
            options.setdefault("web_search_options", {})
        # Without this, litellm drops a search beside tools.
        beside = {"include_server_side_tool_invocations": True} if tools and "web_search_options" in options else {}
        model = self._shaped_as
        return unmapped | self.mapped(
            options, lambda asked: self.config.map_openai_params(asked | beside, {}, model, False)
        )


def _wrap_results(messages: list[Json]) -> None:
    """litellm parses what looks like JSON, and a NaN, a long number or a repeated key would not survive that."""
    for message in messages:
        if message["role"] == "tool":
            content = message["content"]
            if isinstance(content, str):
                message["content"] = jsonio.encode({"content": content}).decode()
            else:
                text = "".join(part["text"] for part in content if part["type"] == "text")
                wrapped = {"type": "text", "text": jsonio.encode({"content": text}).decode()}
                message["content"] = [wrapped, *(part for part in content if part["type"] != "text")]


def _in_camel_case(value: Any) -> Any:
    if isinstance(value, list):
        return [_in_camel_case(child) for child in value]
    if not isinstance(value, dict):
        return value
    return {
        to_camel(key) if "_" in key else key: child if key in _CALLERS_DATA else _in_camel_case(child)
        for key, child in value.items()
    }


def _restore_parameters(body: Json, tools: list[Json]) -> None:
    schemas = {tool["function"]["name"]: tool["function"].get("parameters") for tool in tools}
    for tool in body.get("tools", ()):
        for declaration in tool.get("functionDeclarations", ()):
            declaration.pop("parameters", None)
            if schema := schemas[declaration["name"]]:
                declaration["parametersJsonSchema"] = schema


def _restore_native_turns(contents: list[Json], turns: Iterator[tuple[Json, list[Json] | None]]) -> None:
    """A signature must go back on the part that carried it, which litellm does not keep track of."""
    calls: list[Json] = []
    for content in contents:
        if content["role"] == "model":
            content["parts"] = [
                part
                for message, native, built in blocks_by_turn(turns, content["parts"])
                for part in (_replayed(native, message, built) if native else built)
            ]
            calls = [part["functionCall"] for part in content["parts"] if "functionCall" in part]
            continue
        # litellm has put the results in their calls' order. One has an id only if its call has.
        for result in (part["functionResponse"] for part in content["parts"] if "functionResponse" in part):
            result.pop("id", None)
            if call_id := calls.pop(0).get("id"):
                result["id"] = call_id


def _replayed(native: list[Json], message: Json, built: list[Json]) -> list[Json]:
    own_first, built_first = (next((part for part in parts if "functionCall" in part), {}) for parts in (native, built))
    if placeholder := built_first.get("thoughtSignature"):  # an older model signs no call, and a newer needs litellm's
        own_first.setdefault("thoughtSignature", placeholder)
    calls = iter(message.get("tool_calls", ()))
    for part in native:
        if "functionCall" in part:
            call, own = next(calls), part["functionCall"]
            part["functionCall"] = (
                own | {"name": call["function"]["name"]} | ({"id": call["id"]} if "id" in own else {})
            )
    return [part for part in native if part.keys() != {"text"} or part["text"]]
