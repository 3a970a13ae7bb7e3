"""Anthropic Messages: requests."""

from __future__ import annotations

import copy

import litellm
from litellm import anthropic_beta_headers_manager as betas
from litellm.litellm_core_utils.prompt_templates.factory import anthropic_messages_pt
from litellm.llms.anthropic.chat.transformation import AnthropicConfig

from exarch._util import jsonio
from exarch.errors import ConfigError
from exarch.types.schema import Schema, subschemas
from exarch.wire.base import STAND_IN, Ask, Envelope, Json, Wire, is_recursive, with_system_as_user

_MARK = {"type": "ephemeral"}
_UNMARKABLE = ("thinking", "redacted_thinking")
_REFUSED_AT_THE_ROOT = frozenset({"anyOf", "oneOf", "allOf", "not", "if", "$ref", "patternProperties"})
_LEAST_BUDGET = 1024
_MOST_BY_DEFAULT = 64_000  # a model's full cap can leave too little of its window for the prompt
_BINDING_BETA = "thinking-binding-controls-2026-08-01"

if betas.loaded_beta_headers_config() is None:  # or litellm downloads this table while it builds the first request
    betas._BETA_HEADERS_CONFIG = betas.GetAnthropicBetaHeadersConfig.load_local_beta_headers_config()


class AnthropicWire(Wire):
    field = "messages"
    config = AnthropicConfig()

    @property
    def path(self) -> str:
        return "/messages"

    @property
    def _is_claude(self) -> bool:
        return "claude" in self.target.model.lower()

    def envelope(self, ask: Ask) -> Envelope:
        model, options, headers = self.family, ask.options, dict[str, str]()
        output_format = self._output_format(ask)
        native = {name: options.pop(name) for name in ("top_k",) if name in options}
        options.setdefault("max_tokens", self._default_max_tokens())
        params = self.mapped(options, lambda asked: self.config.map_openai_params(asked, {}, model, False))
        offered: Json = ({"tools": ask.tools} if ask.tools else {}) | ({"web_search_options": {}} if ask.search else {})
        params |= self.config.map_openai_params(offered, {}, model, False) | native
        system = [{"role": "system", "content": ask.system}] if ask.system.strip() else []
        body = self.config.transform_request(model, system + STAND_IN, params | {"stream": True}, {}, headers)
        del body["messages"]
        body["model"] = self.target.model
        _restore_tools(body, ask.tools)
        if system:
            body["system"][-1]["cache_control"] = _MARK
        if output_format:
            body["output_config"] = {**body.get("output_config", {}), "format": output_format}
        self._fit_thinking(body, options.get("reasoning_effort"))
        if ask.replays:
            self._release_binding(body, headers)
        return Envelope(body, headers)

    def _default_max_tokens(self) -> int:
        # litellm's own default for a model that it does not know is more than most allow.
        cap = self.target.max_output or litellm.model_cost.get(self.family, {}).get("max_output_tokens")
        return min(cap, _MOST_BY_DEFAULT) if cap else 32_000 if self._is_claude else 8192

    def _output_format(self, ask: Ask) -> Json | None:
        """Native structured output. For most models litellm would force a tool call instead, or close open objects."""
        if (asked := ask.options.pop("response_format", None)) and asked.get("type") != "text":
            ask.schema = Schema.of(jsonio.dig(asked, "json_schema", "schema") or {"type": "object"})
        if not ask.schema:
            return None
        expressible = not is_recursive(ask.schema.json) and all(
            "properties" in node and not node.get("additionalProperties")
            for node in subschemas(ask.schema.json)
            if node.get("type") == "object"
        )
        if not (expressible and self._is_claude):  # other servers on this wire may ignore the format
            ask.put_schema_in_prompt()
        if not expressible:
            return None
        return dict(self.config.map_response_format_to_anthropic_output_format(copy.deepcopy(ask.response_format())))

    def _fit_thinking(self, body: Json, effort: str | None) -> None:
        if effort == "none" and not self._is_claude:  # litellm sends nothing, and these models think unless told not to
            body.setdefault("thinking", {"type": "disabled"})
        if body.get("thinking", {}).get("type") != "enabled" or effort is None:
            return
        model = self.family
        if (
            model.startswith("claude-")
            and model not in litellm.model_cost
            and not any(v in model for v in ("-3", "-4"))
        ):
            # Newer than litellm's table, so past the days of budgets.
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
            body["output_config"] = {
                **body.get("output_config", {}),
                "effort": "low" if effort == "minimal" else effort,
            }
        elif body["thinking"]["budget_tokens"] >= (cap := body["max_tokens"]):
            if cap <= _LEAST_BUDGET:
                raise ConfigError(
                    f"{model} needs max_tokens above {_LEAST_BUDGET} to think. Raise it, or drop the effort."
                )
            body["thinking"] = {**body["thinking"], "budget_tokens": max(_LEAST_BUDGET, cap // 2)}

    def _release_binding(self, body: Json, headers: dict[str, str]) -> None:
        """Claude binds thinking to all before it, and refuses the request after any change unless told to drop it."""
        if not (self._is_claude and self.config.thinks_by_default(self.family, "anthropic")):
            return
        thinking = body.get("thinking", {"type": "adaptive"})
        if thinking["type"] != "disabled":
            body["thinking"] = {**thinking, "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
            headers["anthropic-beta"] = ",".join(filter(None, (headers.get("anthropic-beta"), _BINDING_BETA)))

    def convert(self, exchange: list[Json], native: list[Json] | None) -> list[Json]:
        for message in exchange:
            if isinstance(message["content"], list):  # only four marks are allowed, and three are ours
                message["content"] = [
                    {k: v for k, v in part.items() if k != "cache_control"} for part in message["content"]
                ]
        if native:
            exchange[0]["content"] = "…"
        exchange = with_system_as_user(exchange)
        items: list[Json] = anthropic_messages_pt(model=self.family, messages=exchange, llm_provider="anthropic")
        if native:
            # litellm may respell ids, and has done the same to the results.
            ids = (block["id"] for block in items[0]["content"] if block["type"] == "tool_use")
            items[0] = {
                "role": "assistant",
                "content": [b | {"id": next(ids)} if b["type"] == "tool_use" else b for b in native],
            }
        return items

    def finish(self, items: list[Json]) -> None:
        # litellm loses a message's own mark on lists and on turns with only calls.
        # With two anchors, a tail that diverges still finds a cached prefix.
        for item in items[-2:]:
            if markable := [block for block in item["content"] if block["type"] not in _UNMARKABLE]:
                markable[-1]["cache_control"] = _MARK


def _restore_tools(body: Json, tools: list[Json]) -> None:
    """litellm drops `strict`, and whatever this wire does not take at a schema's root."""
    functions = {tool["function"]["name"]: tool["function"] for tool in tools}
    for tool in body.get("tools", ()):
        function = functions.get(tool["name"], {})
        if not _REFUSED_AT_THE_ROOT.isdisjoint(schema := function.get("parameters") or {}):
            told = f"The input must match this JSON Schema: {jsonio.encode(schema).decode()}"
            tool["description"] = f"{tool.get('description', '')}\n\n{told}".lstrip()
        elif function.get("strict"):
            tool["strict"] = True
