"""Gemini: requests."""

from __future__ import annotations

import copy
from functools import cached_property
from urllib.parse import quote

from litellm.llms.gemini.chat.transformation import GoogleAIStudioGeminiConfig
from litellm.llms.vertex_ai.common_utils import get_supports_response_schema, get_supports_system_message
from litellm.llms.vertex_ai.gemini.transformation import transform_request_body

from exarch._util import jsonio
from exarch.types.schema import subschemas
from exarch.wire.base import IMAGES, PDF, STAND_IN, Ask, Envelope, Json, Wire, is_recursive, merge, with_system_as_user

_PRESENT_DAY = "gemini-3.8-flash"
# litellm drops these for some models without a word. The vendor is left to refuse them.
_PASSED_ON = {"temperature": "temperature", "top_p": "topP", "top_k": "topK"}
_BEYOND_OPENAPI = frozenset(
    {"oneOf", "allOf", "not", "prefixItems", "patternProperties", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
)


class GeminiWire(Wire):
    field = "contents"
    config = GoogleAIStudioGeminiConfig()
    media = IMAGES - {"image/gif"} | {"image/heic", "image/heif", PDF}

    @property
    def path(self) -> str:
        return f"/models/{quote(self.target.model.removeprefix('models/'), safe='')}:streamGenerateContent?alt=sse"

    @cached_property
    def _shaped_as(self) -> str:
        """For an unknown name, litellm would fold the system prompt and the schema into the user's text."""
        model = self.family
        known = get_supports_system_message(model, "gemini") and get_supports_response_schema(model, "gemini")
        return model if known else _PRESENT_DAY

    def envelope(self, ask: Ask) -> Envelope:
        model, options = self._shaped_as, ask.options
        sampling = {native: options.pop(name) for name, native in _PASSED_ON.items() if name in options}
        if options.get("reasoning_effort") in ("xhigh", "max"):  # this wire's ladder stops at high
            options["reasoning_effort"] = "high"
        if options.pop("parallel_tool_calls", True) is not True:  # litellm takes it, and then leaves it out
            raise self.unsupported("parallel_tool_calls")
        if any(tool["function"].get("strict") for tool in ask.tools):  # litellm drops `strict`
            options.setdefault("tool_choice", "validated")
        if ask.schema:
            options["response_format"] = copy.deepcopy(ask.response_format())
        self.mapped(copy.deepcopy(options), lambda asked: self.config.map_openai_params(asked, {}, model, False))
        if ask.tools:
            options["tools"] = copy.deepcopy(ask.tools)
        if ask.search:
            options["web_search_options"] = {}
            if ask.tools:  # or litellm drops the search
                options["include_server_side_tool_invocations"] = True
        params = self.config.map_openai_params(options, {}, model, False)
        system = [{"role": "system", "content": ask.system}] if ask.system.strip() else []
        body = dict(transform_request_body(system + STAND_IN, model, params, "gemini", {}, None))
        del body["contents"]
        _restore_parameters(body, ask.tools)
        merge(body, {"generationConfig": sampling} if sampling else {})
        return Envelope(body)

    def convert(self, exchange: list[Json], native: list[Json] | None) -> list[Json]:
        if native:
            exchange[0]["content"] = "…"
        exchange = with_system_as_user(_with_results_prepared(exchange))
        items: list[Json] = self.config.transform_messages(messages=exchange, model=self._shaped_as, litellm_params={})
        if native:
            items[0] = {"role": "model", "parts": native}
            # A result names its call only if the call had an id of Gemini's own.
            issued = {part["functionCall"].get("id") for part in native if "functionCall" in part}
            answered = (message["tool_call_id"] for message in exchange if message["role"] == "tool")
            results = (
                part["function_response"] for item in items[1:] for part in item["parts"] if "function_response" in part
            )
            for result, call_id in zip(results, answered, strict=True):
                result.pop("id", None)
                if call_id in issued:
                    result["id"] = call_id
        return items


def _with_results_prepared(exchange: list[Json]) -> list[Json]:
    """Results go in their calls' order, which is all that pairs them when calls have no ids."""
    ids = [call["id"] for call in exchange[0].get("tool_calls", ())]
    place = {call_id: at for at, call_id in enumerate(ids)}
    results = sorted(exchange[1 : 1 + len(ids)], key=lambda message: place[message["tool_call_id"]])
    for message in results:
        # litellm parses what looks like JSON, and a NaN, a long number or a repeated key would not survive that.
        if isinstance(text := message["content"], str) and "{" in text:
            message["content"] = jsonio.encode({"content": text}).decode()
    return [exchange[0], *results, *exchange[1 + len(ids) :]]


def _restore_parameters(body: Json, tools: list[Json]) -> None:
    """litellm cuts a tool's schema down to OpenAPI's subset. One that loses by it goes as JSON Schema instead."""
    schemas = {tool["function"]["name"]: tool["function"].get("parameters") or {} for tool in tools}
    for declaration in (each for tool in body.get("tools", ()) for each in tool.get("function_declarations", ())):
        schema = schemas[declaration["name"]]
        if is_recursive(schema) or any(map(_is_beyond_openapi, subschemas(schema))):
            declaration.pop("parameters", None)
            declaration["parametersJsonSchema"] = schema


def _is_beyond_openapi(node: Json) -> bool:
    allowed = node.get("enum") or [node.get("const", "")]
    return bool(
        node.keys() & _BEYOND_OPENAPI or node.get("additionalProperties") or any(type(v) is not str for v in allowed)
    )
